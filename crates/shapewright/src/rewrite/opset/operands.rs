//! Attributes that became operands, and operands that became optional.

use itertools::Itertools;
use shapewright_ir::OpKind::*;
use shapewright_ir::{Array, ElemType};

use super::site::{Outcome, Site, need};
use super::{Change, addition, change};

const LATER_REDUCTIONS: &[shapewright_ir::OpKind] = &[
    ReduceL1,
    ReduceL2,
    ReduceLogSum,
    ReduceLogSumExp,
    ReduceMax,
    ReduceMean,
    ReduceMin,
    ReduceProd,
    ReduceSumSquare,
];

pub(super) const CHANGES: &[Change] = &[
    change(&[Slice], 10, raise_slice, lower_slice),
    change(&[TopK], 10, raise_top_k, lower_top_k),
    change(&[Clip], 11, raise_clip, lower_clip),
    change(&[Pad], 11, raise_pad, lower_pad),
    addition(&[Slice], 11, lower_slice_axes),
    addition(&[Gemm], 11, add_zero_bias),
    addition(&[Constant], 11, spell_as_tensor),
    addition(&[Constant], 12, spell_as_tensor),
    change(&[Squeeze, Unsqueeze], 13, |s| to_operand(s, "axes", 1), |s| to_attribute(s, "axes", 1)),
    change(&[Split], 13, |s| to_operand(s, "split", 1), |s| to_attribute(s, "split", 1)),
    change(&[ReduceSum], 13, |s| to_operand(s, "axes", 1), lower_reduction),
    change(LATER_REDUCTIONS, 18, |s| to_operand(s, "axes", 1), lower_reduction),
    change(&[Split], 18, raise_split, lower_split),
    addition(&[Pad], 18, lower_pad_axes),
    addition(&[OptionalHasElement, OptionalGetElement], 18, lower_optional),
    change(&[DFT], 20, raise_dft, lower_dft),
];

/// An empty list means what an absent one does, unless it is required.
fn to_operand(s: &Site, name: &str, index: usize) -> Outcome {
    let is_required = s.schema.attribute(name).is_some_and(|formal| formal.required);
    if let Some(list) = s.attrs().get::<&[i64]>(name).filter(|list| is_required || !list.is_empty()) {
        s.set_operand(index, s.ints(list));
    }
    s.unset(name);
    Ok(())
}

fn to_attribute(s: &Site, name: &str, index: usize) -> Outcome {
    let list = s.list(index)?;
    let formal = s.node.op.schema(s.next).and_then(|older| older.attribute(name));
    if !list.is_empty() || formal.is_some_and(|formal| formal.required) {
        s.set(name, list);
    }
    s.set_operand(index, None);
    Ok(())
}

fn only_integer(s: &Site, index: usize) -> Outcome<i64> {
    s.list(index)?.into_iter().exactly_one().map_err(|_| "an operand is not a single number".into())
}

const SLICE_LISTS: [(&str, usize); 3] = [("starts", 1), ("ends", 2), ("axes", 3)];

fn raise_slice(s: &Site) -> Outcome {
    SLICE_LISTS.into_iter().try_for_each(|(name, index)| to_operand(s, name, index))
}

fn lower_slice(s: &Site) -> Outcome {
    need(s.list(4)?.iter().all(|&step| step == 1), "its steps need opset 10")?;
    s.set_operand(4, None);
    SLICE_LISTS.into_iter().try_for_each(|(name, index)| to_attribute(s, name, index))
}

fn lower_slice_axes(s: &Site) -> Outcome {
    let axes = s.list(3)?;
    if axes.iter().any(|&axis| axis < 0) {
        let axes: Vec<i64> = axes.into_iter().map(|axis| s.position(axis)).try_collect()?;
        s.set_operand(3, s.constant(Array::vector(axes).converted(s.elem(3)?)));
    }
    Ok(())
}

fn raise_top_k(s: &Site) -> Outcome {
    s.set_operand(1, s.ints(&[s.attr("k")?]));
    s.unset("k");
    Ok(())
}

fn lower_top_k(s: &Site) -> Outcome {
    s.set("k", only_integer(s, 1)?);
    s.keep_operands(1);
    Ok(())
}

const BOUNDS: [(&str, usize); 2] = [("min", 1), ("max", 2)];

fn raise_clip(s: &Site) -> Outcome {
    let elem = s.elem(0)?;
    for (name, index) in BOUNDS {
        // The default is the limit of float32, and becomes that of the operand's type.
        if s.attrs().given(name).is_some() || elem == ElemType::F64 {
            s.set_operand(index, s.scalar(elem, s.attr::<f32>(name)?));
        }
        s.unset(name);
    }
    Ok(())
}

/// A constant operand that a float attribute can hold.
fn exact_float(s: &Site, index: usize) -> Outcome<f32> {
    let value = s.array(index)?.to::<f64>().first().copied().unwrap_or(0.0);
    need(f64::from(value as f32) == value || value.is_nan(), "its constant does not fit a float attribute")?;
    Ok(value as f32)
}

fn lower_clip(s: &Site) -> Outcome {
    let is_double = s.elem(0)? == ElemType::F64;
    let fits = |index| if s.lacks(index) { !is_double } else { exact_float(s, index).is_ok() };
    // ONNX Runtime refuses attributes that cross.
    let crosses = matches!((exact_float(s, 1), exact_float(s, 2)), (Ok(min), Ok(max)) if min > max);
    if crosses || !(fits(1) && fits(2)) {
        let bound = |data, op, index| s.node.input(index).map_or(data, |limit| s.op(op, &[data, limit]));
        return s.replace(&[bound(bound(s.input(0)?, Max, 1), Min, 2)]);
    }
    for (name, index) in BOUNDS.into_iter().filter(|bound| !s.lacks(bound.1)) {
        s.set(name, exact_float(s, index)?);
    }
    s.keep_operands(1);
    Ok(())
}

fn raise_pad(s: &Site) -> Outcome {
    let value: f32 = s.attr("value")?;
    if value.to_bits() != 0 {
        s.set_operand(2, s.scalar(s.elem(0)?, value));
    }
    s.unset("value");
    to_operand(s, "pads", 1)
}

fn lower_pad(s: &Site) -> Outcome {
    if !s.lacks(2) {
        s.set("value", exact_float(s, 2)?);
    }
    s.set_operand(2, None);
    to_attribute(s, "pads", 1)
}

fn lower_pad_axes(s: &Site) -> Outcome {
    if s.node.input(3).is_some() {
        let rank = s.rank(0)?;
        let begins: Vec<i64> = s.list(3)?.into_iter().map(|axis| s.position(axis)).try_collect()?;
        let places = begins.iter().copied().chain(begins.iter().map(|axis| axis + rank)).collect_vec();
        let none = s.ints(&vec![0; 2 * rank as usize]);
        s.set_operand(1, s.op(ScatterElements, &[none, s.ints(&places), s.input(1)?]));
        s.set_operand(3, None);
    }
    Ok(())
}

fn add_zero_bias(s: &Site) -> Outcome {
    if s.node.input(2).is_none() {
        s.set_operand(2, s.constant(Array::zeros(s.elem(0)?, &[1])));
        s.set("beta", 0.0_f32);
    }
    Ok(())
}

fn spell_as_tensor(s: &Site) -> Outcome {
    if s.attrs().given("value").is_some() || (s.next == 11 && s.attrs().given("sparse_value").is_some()) {
        return Ok(());
    }
    let attrs = s.attrs();
    let strings = |shape: &[usize], texts: &[bytes::Bytes]| Array::from_strings(shape, texts.to_vec());
    let array = (attrs.get::<i64>("value_int").map(Array::scalar))
        .or_else(|| attrs.get::<f32>("value_float").map(Array::scalar))
        .or_else(|| attrs.get::<Vec<i64>>("value_ints").map(Array::vector))
        .or_else(|| attrs.get::<&[f32]>("value_floats").map(|values| Array::vector(values.to_vec())))
        .or_else(|| attrs.get("value_string").map(|text| strings(&[], std::slice::from_ref(text))))
        .or_else(|| attrs.get("value_strings").map(|texts: &[_]| strings(&[texts.len()], texts)));
    let tensor: shapewright_ir::Tensor = array.ok_or("its sparse value needs opset 11")?.into();
    s.node.attributes.iter().for_each(|given| s.unset(&given.name));
    s.set("value", tensor);
    Ok(())
}

fn lower_reduction(s: &Site) -> Outcome {
    s.unset("noop_with_empty_axes");
    if !(s.flag("noop_with_empty_axes") && s.lacks(1)) {
        return to_attribute(s, "axes", 1);
    }
    // Each element is reduced alone, which for some reductions is not the identity.
    s.set_operand(0, s.with_axes(Unsqueeze, s.input(0)?, &[0]));
    s.keep_operands(1);
    s.set("axes", vec![0_i64]);
    s.set("keepdims", 0);
    Ok(())
}

fn raise_split(s: &Site) -> Outcome {
    if s.lacks(1) {
        s.keep_operands(1);
        s.set("num_outputs", s.node.outputs().len() as i64);
    }
    Ok(())
}

/// With `num_outputs` the last part may be smaller.
fn lower_split(s: &Site) -> Outcome {
    let Some(parts) = s.attrs().get::<i64>("num_outputs").filter(|&parts| parts > 0) else { return Ok(()) };
    s.unset("num_outputs");
    let (d, axis) = (s.dims(), s.attr("axis")?);
    if s.size(0, axis).is_some_and(|size| d.is_eq(d.mul(d.floor_div(size, parts), parts), size)) {
        return Ok(());
    }
    let size = s.sizes_of(s.input(0)?, &[axis]);
    let full = s.op(Div, &[s.op(Add, &[size, s.ints(&[parts - 1])]), s.ints(&[parts])]);
    let mut sizes = vec![full; s.node.outputs().len().saturating_sub(1)];
    sizes.push(s.op(Sub, &[size, s.op(Mul, &[full, s.ints(&[parts - 1])])]));
    s.set_operand(1, s.concat(&sizes, 0));
    Ok(())
}

/// From opset 18 on, the operand need not be an optional.
fn lower_optional(s: &Site) -> Outcome {
    let (operand, fact) = (s.node.input(0), s.fact(0));
    let is_plain = match fact.container.as_deref() {
        Some(container) => !matches!(container, crate::fact::Container::Optional { .. }),
        None => fact.elem.is_some(),
    };
    match (s.node.op, operand) {
        (_, Some(_)) if !is_plain => Ok(()),
        (OptionalGetElement, _) => s.replace(&[s.input(0)?]),
        _ => s.replace(&[s.constant(Array::from_bools(&[], [operand.is_some()]))]),
    }
}

/// The default axis went from 1 to -2.
fn raise_dft(s: &Site) -> Outcome {
    s.set_operand(2, s.int(s.attr("axis")?));
    s.unset("axis");
    Ok(())
}

fn lower_dft(s: &Site) -> Outcome {
    let axis = if s.lacks(2) { -2 } else { only_integer(s, 2)? };
    s.set("axis", s.position(axis).unwrap_or(axis));
    s.set_operand(2, None);
    Ok(())
}
