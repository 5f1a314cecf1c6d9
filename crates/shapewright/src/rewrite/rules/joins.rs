//! Concat and Pad: fewer of them, and none that is taken apart again.

use OpKind::*;
use itertools::Itertools;

use super::prelude::*;
use super::slices::{constant_slice, cuts};
use super::views::result_shape;
use crate::ops::tensor::pad::{self, PadMode};
use crate::ops::tensor::slice::Cut;

/// Searching a wider Concat for each of its users would be quadratic.
const MAX_SEARCHED_PARTS: usize = 256;

pub(super) static REWRITES: &[Rewrite] = &[
    Rewrite {
        name: "merge-concats",
        summary: "Flattens nested Concats, drops empty parts, and rejoins the parts of a Split",
        roots: &[Concat],
        apply: merge_concats,
    },
    Rewrite {
        name: "read-through-concat",
        summary: "Takes a Slice or a Gather that lies within one part of a Concat from that part",
        roots: &[Slice, Gather],
        apply: read_through_concat,
    },
    Rewrite {
        name: "merge-pads",
        summary: "Makes one Pad of two, and removes a Pad of nothing",
        roots: &[Pad],
        apply: merge_pads,
    },
];

fn merge_concats(patch: &mut Patch, node: NodeId) -> Option<()> {
    let rank = patch.rank(patch.output(node)?)?;
    let (axis, own) = (patch.axis(node, rank)?, patch.graph()[node].used_values().collect_vec());
    let mut parts = Vec::with_capacity(own.len());
    let mut rest = &own[..];
    while let Some((&part, after)) = rest.split_first() {
        let along = |other: &NodeId| patch.axis(*other, rank) == Some(axis);
        let split = patch.producer(part, Split).filter(along).map(|split| &patch.graph()[split]);
        if let Some(split) = split.filter(|split| {
            rest.iter().copied().map(Some).take(split.outputs().len()).eq(split.outputs().iter().copied())
        }) {
            parts.push(split.input(0)?);
            rest = &rest[split.outputs().len()..];
            continue;
        }
        match patch.producer(part, Concat).filter(along) {
            Some(inner)
                if patch.is_private(part)
                    && patch.graph()[part].uses().len() == 1
                    && patch.graph()[inner].inputs().len() <= MAX_SEARCHED_PARTS =>
            {
                parts.extend(patch.graph()[inner].used_values());
            }
            _ if patch.shape(part).is_some_and(|shape| shape[axis] == 0) => {}
            _ => parts.push(part),
        }
        rest = after;
    }
    let joined = (parts != own && !parts.is_empty()).then(|| patch.concat(&parts, axis))??;
    patch.replace_root(joined)
}

fn read_through_concat(patch: &mut Patch, node: NodeId) -> Option<()> {
    let data = patch.input(node, 0)?;
    let concat = patch
        .producer(data, Concat)
        .filter(|&concat| patch.graph()[concat].inputs().len() <= MAX_SEARCHED_PARTS)?;
    let rank = patch.rank(data)?;
    let axis = patch.axis(concat, rank)?;
    let mut cuts = if patch.op(node) == Slice {
        cuts(patch, node)?
    } else {
        let indices = patch.fact(patch.input(node, 1)?);
        let index = indices.uniform_element().filter(|_| indices.count() == Some(1))?.as_const()?;
        let own = patch.axis(node, rank)?;
        let start = if index < 0 { patch.dims().add(patch.shape(data)?[own], index) } else { index.into() };
        vec![Cut { axis: own, start, step: 1, len: Dim::ONE }]
    };
    let cut = cuts.iter_mut().find(|cut| cut.axis == axis && cut.step == 1)?;
    let (d, mut found) = (patch.dims(), None);
    for part in patch.graph()[concat].used_values() {
        let size = patch.shape(part)?[axis];
        if d.is_le(0, cut.start) && d.is_le(d.add(cut.start, cut.len), size) {
            found = Some((part, size));
            break;
        }
        cut.start = d.sub(cut.start, size);
    }
    let (part, size) = found?;
    let read = match patch.op(node) {
        Slice => constant_slice(patch, part, &cuts),
        _ if size == 1 => patch.constant_view(part, &result_shape(patch, node)?),
        _ => {
            let shape = patch.fact(patch.input(node, 1)?).sizes()?;
            let index = patch.constant(Array::new(&shape, vec![cut.start.as_const()?]));
            patch.copy(node, &[Some(part), Some(index)])
        }
    }?;
    patch.replace_root(read)
}

/// The amounts of a Pad, and its value if it is of the constant mode.
fn padding(patch: &mut Patch, node: NodeId) -> Option<(Vec<[Dim; 2]>, Option<Array>)> {
    patch.inspect(node, |op: pad::Pad, cx| {
        Ok((pad::Pad::pads(cx)?, pad::Pad::value(cx).ok().filter(|_| op.mode == PadMode::Constant)))
    })
}

fn merge_pads(patch: &mut Patch, node: NodeId) -> Option<()> {
    let (data, (outer, value)) = (patch.input(node, 0)?, padding(patch, node)?);
    if outer.iter().flatten().all(|&pad| pad == 0) {
        return patch.replace_root(data);
    }
    let first = patch.private_producer(data, Pad)?;
    let (inner, _) = padding(patch, first).filter(|(_, other)| value.is_some() && *other == value)?;
    // What one crops, the other cannot bring back.
    let sum = |side: usize| {
        inner.iter().zip(&outer).map(move |(a, b)| {
            a[side].as_size()?.checked_add(b[side].as_size()?).and_then(|sum| i64::try_from(sum).ok())
        })
    };
    let pads: Vec<i64> = sum(0).chain(sum(1)).collect::<Option<_>>()?;
    let source = patch.input(first, 0)?;
    let merged = if patch.opset() >= 11 {
        let pads = patch.ints(&pads);
        let inputs =
            [Some(source), Some(pads)].into_iter().chain(patch.input(node, 2).map(Some)).collect_vec();
        patch.copy(node, &inputs)
    } else {
        patch.copy_with(node, &[Some(source)], [Attribute::new("pads", pads)])
    }?;
    patch.replace_root(merged)
}
