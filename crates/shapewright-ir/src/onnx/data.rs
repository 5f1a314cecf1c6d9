//! The values that a model takes and gives, and their protobuf messages.

use bytes::Bytes;

use super::wire::fields;
use super::write::tensor_to_bytes;
use super::{Encoder, tensor_from_bytes};
use crate::{Array, ElemType, Error, Result, Type, TypeKind};

/// A value of any of the standard's types.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Tensor(Array),
    Sequence(Vec<Data>),
    Optional(Option<Box<Data>>),
    /// A map to scalars, as two vectors of one length.
    Map {
        keys: Array,
        values: Array,
    },
}

impl Data {
    /// Reads a `TensorProto`, `SequenceProto`, `OptionalProto` or `MapProto`. A message does not say
    /// which it is, so `ty` does.
    pub fn from_bytes(message: &Bytes, ty: &Type) -> Result<Self> {
        let children = |ty: &Type| -> Result<Vec<Self>> {
            let mut children = Vec::new();
            for field in fields(message) {
                let field = field?;
                match field.number() {
                    number if number == field_of(&ty.kind) => {
                        children.push(Self::from_bytes(&message.slice_ref(field.bytes()?), ty)?);
                    }
                    1 | 2 => {}
                    _ => {
                        return Err(Error::invalid("it holds another kind of value than the model declares"));
                    }
                }
            }
            Ok(children)
        };
        Ok(match &ty.kind {
            TypeKind::Tensor { .. } | TypeKind::Other => {
                Self::Tensor(tensor_from_bytes(message.clone())?.1.array()?)
            }
            TypeKind::Sequence(item) => Self::Sequence(children(item)?),
            TypeKind::Optional(item) => Self::Optional(children(item)?.pop().map(Box::new)),
            TypeKind::Map(key, value) => read_map(message, *key, value)?,
        })
    }

    /// The message that [`Data::from_bytes`] reads.
    pub fn to_bytes(&self, name: &str) -> Vec<u8> {
        let mut out = Encoder::default();
        out.optional_str(1, name);
        let children = match self {
            Self::Tensor(array) => return tensor_to_bytes(array, name),
            Self::Sequence(items) => &items[..],
            Self::Optional(item) => item.as_deref().map_or(&[][..], std::slice::from_ref),
            Self::Map { keys, values } => {
                out.int(2, keys.elem().code());
                match keys.elem() {
                    ElemType::String => keys.strings().iter().for_each(|key| out.bytes(4, key)),
                    _ => keys.to::<i64>().iter().for_each(|&key| out.int(3, key)),
                }
                let scalars = (0..values.len()).map(|index| Self::Tensor(values.take(&[], 1, &[index])));
                out.bytes(5, Self::Sequence(scalars.collect()).to_bytes(""));
                return out.into_bytes();
            }
        };
        // Each kind's code in `elem_type` is 2 less than its field.
        let field = |child: &Self| match child {
            Self::Tensor(_) => 3,
            Self::Sequence(_) => 5,
            Self::Map { .. } => 6,
            Self::Optional(_) => 7,
        };
        out.int(2, children.first().map_or(1, |child| i64::from(field(child)) - 2));
        children.iter().for_each(|child| out.bytes(field(child), child.to_bytes("")));
        out.into_bytes()
    }

    /// Every tensor in it, with its path: `name`, `name/0`, `name/0/keys`.
    pub fn tensors(&self, name: &str) -> Vec<(String, &Array)> {
        match self {
            Self::Tensor(array) => vec![(name.into(), array)],
            Self::Sequence(items) => items
                .iter()
                .enumerate()
                .flat_map(|(index, item)| item.tensors(&format!("{name}/{index}")))
                .collect(),
            Self::Optional(item) => item.iter().flat_map(|item| item.tensors(name)).collect(),
            Self::Map { keys, values } => {
                vec![(format!("{name}/keys"), keys), (format!("{name}/values"), values)]
            }
        }
    }
}

/// `float32[2, 3]`, `sequence of 4`.
impl std::fmt::Display for Data {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Tensor(array) => write!(out, "{}{:?}", array.elem(), array.shape()),
            Self::Sequence(items) => write!(out, "sequence of {}", items.len()),
            Self::Optional(Some(item)) => write!(out, "optional {item}"),
            Self::Optional(None) => write!(out, "empty optional"),
            Self::Map { keys, values } => {
                write!(out, "map of {} from {} to {}", keys.len(), keys.elem(), values.elem())
            }
        }
    }
}

/// The field of a sequence or an optional that holds values of this kind.
fn field_of(kind: &TypeKind) -> u32 {
    match kind {
        TypeKind::Tensor { .. } | TypeKind::Other => 3,
        TypeKind::Sequence(_) => 5,
        TypeKind::Map(..) => 6,
        TypeKind::Optional(_) => 7,
    }
}

fn read_map(message: &Bytes, key: ElemType, value: &Type) -> Result<Data> {
    let elem = value.elem().ok_or_else(|| Error::invalid("only maps to scalars are supported"))?;
    let (mut numbers, mut words, mut values) = (Vec::new(), Vec::new(), vec![Array::zeros(elem, &[0])]);
    for field in fields(message) {
        let field = field?;
        match field.number() {
            3 => field.ints(&mut numbers)?,
            4 => words.push(message.slice_ref(field.bytes()?)),
            5 => {
                let list = TypeKind::Sequence(value.clone().into()).into();
                for (_, scalar) in Data::from_bytes(&message.slice_ref(field.bytes()?), &list)?.tensors("") {
                    if scalar.len() != 1 || scalar.elem() != elem {
                        return Err(Error::invalid(format!("the values of the map are not {elem} scalars")));
                    }
                    values.push(scalar.reshaped(&[1]));
                }
            }
            _ => {}
        }
    }
    let keys = match key {
        ElemType::String => Array::from_strings(&[words.len()], words),
        _ => Array::from_numbers(key, &[numbers.len()], numbers),
    };
    let values =
        Array::concat(&values.iter().collect::<Vec<_>>(), 0).filter(|values| values.len() == keys.len());
    Ok(Data::Map {
        keys,
        values: values.ok_or_else(|| Error::invalid("the map needs one value for each key"))?,
    })
}
