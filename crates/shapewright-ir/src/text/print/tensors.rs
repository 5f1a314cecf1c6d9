//! The values of tensors.

use itertools::Itertools;

use super::attributes::Entries;
use super::types::{self, TypeText};
use super::{Printer, Style};
use crate::text::escape::{Hex, Quoted};
use crate::text::{elem_name, extra, float};
use crate::{Array, ElemType, Error, Initializer, SparseTensor, Tensor};

/// A reader is shown the values of tensors with at most this many elements.
const SHOWN: usize = 64;

/// Larger tensors are not read to see whether one value fills them, and are never written as numbers.
const EXAMINED: usize = 4096;

impl Printer<'_, '_> {
    pub(super) fn initializer(&mut self, initializer: &Initializer) -> String {
        match initializer {
            Initializer::Dense(tensor) => self.tensor(tensor),
            Initializer::Sparse(tensor) => self.sparse(tensor),
        }
    }

    pub(super) fn tensor(&mut self, tensor: &Tensor) -> String {
        let ty = types::fixed(tensor.elem(), tensor.shape());
        let values = format!("{} : {}", self.values(tensor), TypeText { ty: Some(&ty), named: false });
        let mut notes = Entries::default();
        if let Some(info) = tensor.info().filter(|_| self.style == Style::Complete) {
            notes.text("onnx.name", &info.name);
            notes.extend(extra::TENSOR.entries(&info.extra));
        }
        if notes.is_empty() {
            return values;
        }
        notes.push("value", values);
        format!("#onnx.tensor<{notes}>")
    }

    pub(super) fn sparse(&mut self, tensor: &SparseTensor) -> String {
        let mut parts = Entries::default();
        parts.push("shape", format_args!("{:?}", tensor.shape));
        parts.push("indices", self.tensor(&tensor.indices));
        parts.push("values", self.tensor(&tensor.values));
        parts.extend(self.notes(&extra::SPARSE, &tensor.extra));
        format!("#onnx.sparse<{parts}>")
    }

    fn values(&mut self, tensor: &Tensor) -> String {
        const ELIDED: &str = "dense_resource<__elided__>";
        let is_complete = self.style == Style::Complete;
        if let Some(data) = self.data.as_mut().filter(|_| tensor.defect().is_none())
            && let Some((offset, _)) = data.take(tensor)
        {
            return format!("#onnx.external<{}, {offset}>", Quoted(data.location));
        }
        if !is_complete && tensor.len() > EXAMINED {
            return ELIDED.into();
        }
        let array = match tensor.array() {
            Ok(array) => array,
            Err(error) => {
                self.unreadable
                    .get_or_insert(Error::invalid(format!("the model cannot be written: {error}")));
                return ELIDED.into();
            }
        };
        let (elem, uniform) = (array.elem(), array.uniform().filter(|_| array.len() > 8 || array.len() == 1));
        // MLIR has no literals for the dialect's own number types, and only two booleans.
        let lacks_literals =
            (elem != ElemType::String && elem_name(elem).starts_with('!') && self.style != Style::Brief)
                || (elem == ElemType::Bool && array.bits::<u8>().iter().any(|&byte| byte > 1));
        if !is_complete && array.len() > SHOWN && (uniform.is_none() || lacks_literals) {
            ELIDED.into()
        } else if lacks_literals || (array.len() > EXAMINED && elem != ElemType::String) {
            format!("#onnx.raw<{}>", Hex(&array.packed()))
        } else if array.is_empty() {
            "dense<>".into()
        } else {
            format!("dense<{}>", elements(uniform.as_ref().unwrap_or(&array)))
        }
    }
}

/// The values as nested lists, as `dense<…>` holds them.
pub fn elements(array: &Array) -> String {
    if array.is_empty() {
        return "[]".into();
    }
    let mut items: Vec<String> = if array.elem() == ElemType::String {
        array.strings().iter().map(|text| Quoted(text).to_string()).collect()
    } else {
        let part = float::part_type(array.elem());
        let numbers = array.bits::<u8>().chunks(part.bits().div_ceil(8)).map(|bytes| number(part, bytes));
        if part == array.elem() {
            numbers.collect()
        } else {
            numbers.tuples().map(|(re, im)| format!("({re}, {im})")).collect()
        }
    };
    for &size in array.shape().iter().rev() {
        items = items.chunks(size).map(|row| format!("[{}]", row.join(", "))).collect();
    }
    items.concat()
}

fn number(elem: ElemType, bytes: &[u8]) -> String {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let unused = 64 - elem.bits();
    match elem {
        ElemType::Bool => (bits != 0).to_string(),
        _ if elem.is_signed_int() => ((bits << unused) as i64 >> unused).to_string(),
        _ if elem.is_int() => bits.to_string(),
        _ => float::literal(elem, bits),
    }
}
