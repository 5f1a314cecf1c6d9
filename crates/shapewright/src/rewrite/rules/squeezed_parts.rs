//! Splits whose parts are squeezed.

use OpKind::*;

use super::prelude::*;
use super::views::permutation;
use crate::ops::tensor::views::Squeeze as Squeezing;

pub(super) static REWRITES: &[Rewrite] = &[
    Rewrite {
        name: "squeeze-before-split",
        summary: "Squeezes once before a Split the axes that most of its parts lose",
        roots: &[Squeeze],
        apply: squeeze_before_split,
    },
    Rewrite {
        name: "split-merged-axis",
        summary: "Splits a merged axis, in place of taking a transposed axis apart and squeezing it",
        roots: &[Squeeze],
        apply: split_merged_axis,
    },
];

/// The result and sorted axes of the Squeeze that is the only user of `part`.
fn squeezed(patch: &mut Patch, part: ValueId) -> Option<(ValueId, Vec<usize>)> {
    let user = patch
        .sole_user(part)
        .filter(|&user| patch.op(user) == Squeeze && patch.input(user, 0) == Some(part))?;
    let mut axes = patch.inspect(user, |_: Squeezing, cx| Squeezing::axes(cx))?;
    axes.sort_unstable();
    Some((patch.output(user)?, axes))
}

/// The Split that `squeeze` takes a part of, unless it has so many that a look from each would be slow.
fn split_before(patch: &Patch, squeeze: NodeId) -> Option<NodeId> {
    const MAX_PARTS: usize = 256;
    let split = patch.graph()[patch.input(squeeze, 0)?].producer()?;
    let slots = &patch.graph()[split];
    (slots.op == Split
        && slots.outputs().len() <= MAX_PARTS
        && slots.region() == patch.region()
        && patch.is_understood(split))
    .then_some(split)
}

fn parts(patch: &Patch, split: NodeId) -> Option<Vec<ValueId>> {
    patch.graph()[split].outputs().iter().copied().collect()
}

fn add_split(patch: &mut Patch, data: ValueId, axis: usize, lengths: &[i64]) -> Option<Vec<ValueId>> {
    let axis = Attribute::new("axis", axis as i64);
    let split = patch.add_with_list(Split, data, "split", lengths, &[axis], lengths.len())?;
    parts(patch, split)
}

fn squeeze_before_split(patch: &mut Patch, root: NodeId) -> Option<()> {
    let node = split_before(patch, root)?;
    let (data, old) = (patch.input(node, 0)?, parts(patch, node)?);
    let (shape, axis) = (DimVec::from_slice(patch.shape(data)?), patch.axis(node, patch.rank(data)?)?);
    let users: Vec<_> = old.iter().map(|&part| squeezed(patch, part)).collect();
    let axes = users.iter().flatten().next()?.1.clone();
    let results: Vec<_> =
        users.into_iter().map(|user| user.filter(|user| user.1 == axes).map(|user| user.0)).collect();
    // Each of the others gets its axes back.
    let gains = 2 * results.iter().flatten().count() > old.len() + 1;
    if !gains || axes.is_empty() || axes.iter().any(|&own| own == axis || shape[own] != 1) {
        return None;
    }
    let lengths: Vec<i64> =
        old.iter().map(|&part| patch.shape(part)?[axis].as_const()).collect::<Option<_>>()?;
    let whole = patch.add_with_axes(Squeeze, data, &axes, &[])?;
    let new = add_split(patch, whole, axis - axes.iter().filter(|&&own| own < axis).count(), &lengths)?;
    for ((old, result), new) in old.into_iter().zip(results).zip(new) {
        let new = if result.is_some() { new } else { patch.add_with_axes(Unsqueeze, new, &axes, &[])? };
        patch.replace(result.unwrap_or(old), new)?;
    }
    Some(())
}

/// A query, a key and a value are often taken from `[batch, length, 3, heads, size]` with its third
/// axis moved to the front. They are as well the thirds of an axis of `3 * heads`.
fn split_merged_axis(patch: &mut Patch, root: NodeId) -> Option<()> {
    let node = split_before(patch, root)?;
    let transpose = patch.private_producer(patch.input(node, 0)?, Transpose)?;
    let (data, perm) = (patch.input(transpose, 0)?, permutation(patch, transpose)?);
    let (source, axis) =
        (patch.input(patch.private_producer(data, Reshape)?, 0)?, patch.axis(node, perm.len())?);
    let (outer, mut shape) = (perm[axis], DimVec::from_slice(patch.shape(data)?));
    let length = shape.get(outer + 1)?.as_const().filter(|&length| length > 0)?;
    let parts = parts(patch, node)?;
    let result = |part: ValueId| squeezed(patch, part).filter(|user| user.1 == [axis]).map(|user| user.0);
    let old: Vec<ValueId> = parts.into_iter().map(result).collect::<Option<_>>()?;
    if shape.remove(outer) != old.len() as i64 {
        return None;
    }
    shape[outer] = length.checked_mul(old.len() as i64)?.into();
    let perm: Vec<usize> =
        perm.iter().filter(|&&from| from != outer).map(|&from| from - usize::from(from > outer)).collect();
    let merged = patch.view(source, &shape)?;
    let whole = patch.transpose(merged, &perm)?;
    let new =
        add_split(patch, whole, perm.iter().position(|&from| from == outer)?, &vec![length; old.len()])?;
    old.into_iter().zip(new).try_for_each(|(old, new)| patch.replace(old, new))
}
