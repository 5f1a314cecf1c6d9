//! Slices: fewer of them, with constant bounds.

use OpKind::*;
use itertools::Itertools;

use super::prelude::*;
use crate::ops::tensor::slice::{self, Bounds, Cut};

pub(super) static REWRITES: &[Rewrite] = &[
    Rewrite {
        name: "simplify-slice",
        summary: "Drops the axes that a Slice takes whole, and makes its bounds constant where that is the same at every size",
        roots: &[Slice],
        apply: simplify_slice,
    },
    Rewrite { name: "merge-slices", summary: "Makes one Slice of two", roots: &[Slice], apply: merge_slices },
    Rewrite {
        name: "gather-to-slice",
        summary: "Makes a Slice of a Gather of evenly spaced indices",
        roots: &[Gather],
        apply: gather_to_slice,
    },
    Rewrite {
        name: "slices-to-split",
        summary: "Makes one Split of Slices that partition a tensor",
        roots: &[Slice],
        apply: slices_to_split,
    },
];

/// What a Slice takes of the axes that it does not take whole.
pub(super) fn cuts(patch: &mut Patch, node: NodeId) -> Option<Vec<Cut>> {
    let mut cuts = patch.inspect(node, |_: slice::Slice, cx| slice::Slice::cuts(cx))?;
    let (d, shape) = (patch.dims(), patch.shape(patch.input(node, 0)?)?);
    cuts.iter_mut().for_each(|cut| (cut.start, cut.len) = (d.resolve(cut.start), d.resolve(cut.len)));
    cuts.retain(|cut| !(cut.step == 1 && d.is_eq(cut.len, shape[cut.axis])));
    Some(cuts)
}

/// Constant bounds that give exactly `cut` on an axis of `size`.
fn constant_bounds(patch: &Patch, cut: Cut, size: Dim) -> Option<Bounds> {
    let d = patch.dims();
    let from_back = |position: Dim| d.sub(position, size).as_const().filter(|&offset| offset < 0);
    let end = d.add(cut.start, d.mul(cut.len, cut.step));
    let starts = [cut.start.as_const(), from_back(cut.start)];
    let ends = [
        end.as_const().filter(|&end| end >= 0),
        from_back(end),
        Some(if cut.step > 0 { i64::MAX } else { i64::MIN }),
    ];
    let candidates = starts.into_iter().flatten().cartesian_product(ends.into_iter().flatten());
    let mut candidates = candidates.map(|(start, end)| Bounds {
        axis: cut.axis,
        start: start.into(),
        end: end.into(),
        step: cut.step.into(),
    });
    candidates.find(|bounds| {
        bounds.clamped(d, size).is_some_and(|own| d.is_eq(own.len, cut.len) && d.is_eq(own.start, cut.start))
    })
}

/// A Slice of `data` with these bounds, or `data` itself if there are none.
fn add_slice(patch: &mut Patch, data: ValueId, bounds: &[Bounds]) -> Option<ValueId> {
    if bounds.is_empty() {
        return Some(data);
    }
    let column = |get: fn(&Bounds) -> Dim| {
        bounds.iter().sorted_by_key(|bounds| bounds.axis).map(get).collect::<DimVec>()
    };
    let [starts, ends, axes, steps] =
        [column(|b| b.start), column(|b| b.end), column(|b| b.axis.into()), column(|b| b.step)];
    let unit_steps = steps.iter().all(|&step| step == 1);
    if patch.opset() < 10 {
        let list = |(name, list): (&str, &DimVec)| {
            Some(Attribute::new(name, list.iter().map(|dim| dim.as_const()).collect::<Option<Vec<_>>>()?))
        };
        let lists: Vec<Attribute> = [("starts", &starts), ("ends", &ends), ("axes", &axes)]
            .into_iter()
            .map(list)
            .collect::<Option<_>>()?;
        return unit_steps.then(|| patch.add(Slice, &[data], lists))?;
    }
    let lists = [&starts, &ends, &axes, &steps].into_iter().take(if unit_steps { 3 } else { 4 });
    let lists: Vec<ValueId> = lists.map(|list| patch.formula_vector(list, data)).collect::<Option<_>>()?;
    patch.add(Slice, &[&[data], &lists[..]].concat(), [])
}

/// `cuts` of `data`, if constant bounds can say them.
pub(super) fn constant_slice(patch: &mut Patch, data: ValueId, cuts: &[Cut]) -> Option<ValueId> {
    let shape = patch.shape(data)?;
    let partial = cuts.iter().filter(|cut| !(cut.step == 1 && patch.dims().is_eq(cut.len, shape[cut.axis])));
    let bounds: Vec<Bounds> =
        partial.map(|&cut| constant_bounds(patch, cut, shape[cut.axis])).collect::<Option<_>>()?;
    add_slice(patch, data, &bounds)
}

/// The bounds of a Slice without the axes that it takes whole, and as constants where they can be.
/// Says too whether that differs from what the node has.
fn least_bounds(patch: &mut Patch, node: NodeId) -> Option<(Vec<Bounds>, bool)> {
    let (own, cuts) =
        (patch.inspect(node, |_: slice::Slice, cx| slice::Slice::bounds(cx))?, cuts(patch, node)?);
    let shape = patch.shape(patch.input(node, 0)?)?;
    let least = |bounds: &Bounds| {
        let cut = *cuts.iter().find(|cut| cut.axis == bounds.axis)?;
        let (size, d) = (shape[cut.axis], patch.dims());
        if bounds.start.is_const() && bounds.end.is_const() {
            return Some(*bounds);
        }
        let to_the_end = Bounds { end: i64::MAX.into(), ..*bounds };
        let open = (cut.step > 0 && d.is_le(size, bounds.end)).then_some(to_the_end);
        Some(constant_bounds(patch, cut, size).or(open).unwrap_or(*bounds))
    };
    let least: Vec<Bounds> = own.iter().filter_map(least).collect();
    let changed = least != own || least.is_empty();
    Some((least, changed))
}

fn simplify_slice(patch: &mut Patch, node: NodeId) -> Option<()> {
    let (bounds, _) = least_bounds(patch, node).filter(|(_, changed)| *changed)?;
    let slice = add_slice(patch, patch.input(node, 0)?, &bounds)?;
    patch.replace_root(slice)
}

fn merge_slices(patch: &mut Patch, node: NodeId) -> Option<()> {
    let middle = patch.input(node, 0)?;
    let first = patch.producer(middle, Slice)?;
    let (data, inner, outer) =
        (patch.input(first, 0)?, least_bounds(patch, first)?.0, least_bounds(patch, node)?.0);
    let (inner_cuts, outer_cuts) = (cuts(patch, first)?, cuts(patch, node)?);
    let (d, shape) = (patch.dims(), patch.shape(data)?);
    let mut merged = inner;
    for (bounds, cut) in outer.into_iter().zip(outer_cuts) {
        match merged
            .iter()
            .position(|other| other.axis == bounds.axis)
            .zip(inner_cuts.iter().find(|other| other.axis == cut.axis))
        {
            None => merged.push(bounds),
            Some((position, earlier)) => {
                let start = d.add(earlier.start, d.mul(cut.start, earlier.step));
                merged[position] = constant_bounds(
                    patch,
                    Cut { start, step: earlier.step.checked_mul(cut.step)?, ..cut },
                    shape[cut.axis],
                )?;
            }
        }
    }
    // Computed bounds for several axes need a Concat each, so only one Slice's worth is accepted.
    let computed = |get: fn(&Bounds) -> Dim| usize::from(merged.iter().any(|bounds| !get(bounds).is_const()));
    if computed(|bounds| bounds.start) + computed(|bounds| bounds.end) > usize::from(patch.is_private(middle))
    {
        return None;
    }
    let slice = add_slice(patch, data, &merged)?;
    patch.replace_root(slice)
}

fn gather_to_slice(patch: &mut Patch, node: NodeId) -> Option<()> {
    let [data, indices] = patch.inputs(node)?;
    let (&[len], shape) = (patch.shape(indices)?, patch.shape(data)?) else { return None };
    let (ramp, axis) = (patch.fact(indices).ramp()?, patch.axis(node, shape.len())?);
    let d = patch.dims();
    // Indices that run from negative to positive wrap around.
    if ramp.step < 1 || !d.is_le(0, ramp.start) {
        return None;
    }
    let cut = Cut { axis, start: ramp.start, step: ramp.step, len };
    let end = d.add(ramp.start, d.mul(len, ramp.step));
    let computed = Bounds { axis, start: ramp.start, end, step: ramp.step.into() };
    let bounds = constant_bounds(patch, cut, shape[axis])
        .or((patch.is_private(indices) && ramp.start.is_const()).then_some(computed))?;
    let slice = add_slice(patch, data, &[bounds])?;
    patch.replace_root(slice)
}

fn slices_to_split(patch: &mut Patch, node: NodeId) -> Option<()> {
    const MAX_PARTS: usize = 64;
    let data = patch.input(node, 0)?;
    let users = patch.graph()[data]
        .uses()
        .iter()
        .take(4 * MAX_PARTS)
        .filter(|user| user.operand == 0)
        .map(|user| user.node);
    let is_sibling = |&other: &NodeId| {
        patch.op(other) == Slice
            && patch.graph()[other].region() == patch.region()
            && patch.is_understood(other)
    };
    let siblings = users.filter(is_sibling).sorted().collect_vec();
    let &[own @ Cut { step: 1, .. }] =
        &Some(node).filter(|_| siblings.len() > 1).and_then(|node| cuts(patch, node))?[..]
    else {
        return None;
    };
    let on_axis = |other: NodeId| match cuts(patch, other)?[..] {
        [cut @ Cut { step: 1, .. }] if cut.axis == own.axis && cut.len != 0 => Some((other, cut)),
        _ => None,
    };
    let mut pieces = siblings.into_iter().filter_map(on_axis).collect_vec();

    let (d, size) = (patch.dims(), patch.shape(data)?[own.axis]);
    let (mut parts, mut covered) = (Vec::new(), Dim::ZERO);
    while !d.is_eq(covered, size) {
        let (slice, cut) = pieces.remove(pieces.iter().position(|(_, cut)| d.is_eq(cut.start, covered))?);
        covered = d.add(covered, cut.len);
        parts.push((slice, cut.len));
    }
    if parts.len() < 2 || !parts.iter().any(|part| part.0 == node) {
        return None;
    }
    let axis = [Attribute::new("axis", own.axis as i64)];
    let split = match parts.iter().map(|part| part.1.as_const()).collect::<Option<Vec<i64>>>() {
        Some(lengths) => patch.add_with_list(Split, data, "split", &lengths, &axis, parts.len()),
        None if parts.iter().map(|part| part.1).all_equal() => {
            let count = (patch.opset() >= 18).then(|| Attribute::new("num_outputs", parts.len() as i64));
            patch.add_node(Split, &[Some(data)], axis.into_iter().chain(count), parts.len())
        }
        None => None,
    }?;
    parts.iter().enumerate().try_for_each(|(index, part)| {
        patch.replace(patch.output(part.0)?, patch.graph()[split].output(index)?)
    })
}
