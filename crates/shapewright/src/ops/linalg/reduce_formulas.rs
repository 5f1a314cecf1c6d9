//! Reductions of tensors whose elements are formulas, a ramp or a splat.

use super::lanes::Lanes;
use super::reduce::Reduce;
use crate::fact::{Ramp, Ratio};
use crate::limits::MAX_TRACKED_ELEMENTS;
use crate::ops::math::formulas::{self, MAX_COEFFICIENT, has_formulas};
use crate::ops::prelude::*;

/// The elements of a small tensor, lane after lane, each with its position in the tensor.
pub(super) fn gathered_formulas(x: &Fact, axes: &[usize]) -> Option<(Lanes, Vec<(usize, Ratio)>)> {
    let (elements, sizes) = (x.ratios()?, x.sizes()?);
    let lanes = Lanes::along(&sizes, axes);
    let positions = lanes.gather(&Array::new(&sizes, (0..elements.len() as u64).collect()));
    Some((lanes, positions.bits::<u64>().iter().map(|&at| (at as usize, elements[at as usize])).collect()))
}

/// The value of an integer splat, if it is small enough for its sums not to wrap.
pub(super) fn small_splat(x: &Fact) -> Option<i64> {
    let is_splat = matches!(x.contents, Contents::Splat(_)) && x.elem?.is_int();
    is_splat.then(|| x.uniform_element()?.as_const())?.filter(|value| value.unsigned_abs() <= MAX_COEFFICIENT)
}

/// States the contents of the result, as far as they follow from those of the operand.
pub(super) fn track(cx: &Infer, reduce: &Reduce, axes: &[usize]) -> Option<()> {
    let (d, x) = (cx.dims, cx.input(0).fact);
    let op = match reduce.op {
        _ if matches!(x.contents, Contents::Unknown | Contents::Const(_)) => return None,
        OpKind::ReduceSum => OpKind::Add,
        OpKind::ReduceProd => OpKind::Mul,
        OpKind::ReduceMax => OpKind::Max,
        OpKind::ReduceMin => OpKind::Min,
        _ => return None,
    };
    let shape = x.dims()?;
    let lengths = || axes.iter().map(|&axis| shape[axis]);
    // The extreme of no elements is the limit of the type.
    let picks_an_element =
        matches!(op, OpKind::Max | OpKind::Min) && lengths().all(|length| d.is_le(1, length));
    let contents = match x.contents {
        Contents::Splat(_) if picks_an_element => x.contents.clone(),
        Contents::Splat(_) if op == OpKind::Add => {
            return fill(cx, d.mul(small_splat(x)?, d.product(lengths())));
        }
        Contents::Ramp(ramp) if picks_an_element && axes.contains(&ramp.axis) => {
            let (least, greatest) = x.extremes(d)?;
            return fill(cx, if op == OpKind::Max { greatest } else { least });
        }
        Contents::Ramp(ramp) if picks_an_element => {
            let dropped = axes.iter().filter(|&&axis| !reduce.keep_dims && axis < ramp.axis).count();
            Contents::Ramp(Ramp { axis: ramp.axis - dropped, ..ramp })
        }
        _ if has_formulas(cx) => return fold(cx, op, axes),
        _ => return None,
    };
    cx.update(0, |fact| fact.contents = contents);
    Some(())
}

fn fold(cx: &Infer, op: OpKind, axes: &[usize]) -> Option<()> {
    let x = cx.input(0).fact;
    let ((lanes, elements), is_float) = (gathered_formulas(x, axes)?, x.elem?.is_float());
    let fold = |lane: &[(usize, Ratio)]| {
        let (first, rest) = lane.split_first()?;
        rest.iter()
            .try_fold(first.1, |so_far, next| formulas::combine(cx.dims, op, is_float, false, so_far, next.1))
    };
    formulas::state(cx, &lanes.split(&elements).map(fold).collect::<Option<Vec<_>>>()?)
}

/// States that every element of the result is `value`.
fn fill(cx: &Infer, value: Dim) -> Option<()> {
    let result = cx.result(0);
    if let Some(count) = result.count().filter(|&count| count <= MAX_TRACKED_ELEMENTS) {
        return formulas::state(cx, &vec![value.into(); count]);
    }
    let level = Contents::Ramp(Ramp { axis: 0, start: value, step: 0 });
    (result.elem == Some(ElemType::I64)).then(|| cx.update(0, |fact| fact.contents = level))
}
