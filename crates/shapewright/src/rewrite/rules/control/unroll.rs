//! Replaces a Loop or Scan by one copy of its body for each turn.
//!
//! The copies have no facts, and a body cannot be copied once it holds placeholders. So the driver
//! tries these rewrites ahead of the others, and ends the round if one applies.

use itertools::Itertools;
use shapewright_ir::graph::ValueMap;
use shapewright_ir::{Graph, RegionId};

use super::{Layout, is_used, move_constants};
use crate::rewrite::rules::prelude::*;

/// The most nodes that all unrolling together may make.
pub(super) const MAX_UNROLLED_NODES: usize = 100_000;

pub(in crate::rewrite) const INLINE_LOOP: Rewrite = Rewrite {
    name: "inline-loop",
    summary: "Removes a loop that has no turn, or one",
    roots: &[OpKind::Loop, OpKind::Scan],
    apply: |patch, node| unroll(patch, node, patch.analysis.fixed_turns(node).filter(|&turns| turns <= 1)?),
};

pub(in crate::rewrite) const UNROLL_LOOP: Rewrite = Rewrite {
    name: "unroll-loop",
    summary: "Repeats the body of a loop for each of its turns, with --unroll",
    roots: &[OpKind::Loop, OpKind::Scan],
    apply: |patch, node| {
        let turns =
            patch.analysis.fixed_turns(node).filter(|turns| (2..=patch.progress.unroll).contains(turns))?;
        let size = unrolled_size(patch.graph(), Layout::of(patch, node)?.body, turns);
        let total = patch.progress.unrolled.checked_add(size).filter(|&total| total <= MAX_UNROLLED_NODES)?;
        unroll(patch, node, turns)?;
        patch.progress.unrolled = total;
        Some(())
    },
};

fn unrolled_size(graph: &Graph, body: RegionId, turns: usize) -> usize {
    turns.saturating_mul(
        graph.nodes_within(body).count() + graph[body].inputs().len() + graph[body].ports.len(),
    )
}

/// The axis and the direction of a scanned operand or a scan output.
fn course(patch: &Patch, node: NodeId, side: &str, index: usize) -> Option<(i64, bool)> {
    let attrs = patch.attrs(node)?;
    let entry = |name: &str| {
        attrs.get::<Vec<i64>>(&format!("scan_{side}_{name}")).map_or(Some(0), |list| list.get(index).copied())
    };
    Some((entry("axes")?, entry("directions")? == 1))
}

/// What the body takes on `turn`.
fn inputs_on_turn(
    patch: &mut Patch,
    node: NodeId,
    layout: Layout,
    carried: &[ValueId],
    turn: usize,
    turns: usize,
) -> Option<Vec<ValueId>> {
    let mut inputs = Vec::new();
    if let &[number, cond] = &patch.graph()[layout.body].inputs()[..layout.first_input] {
        inputs.push(patch.constant(Array::new(&patch.fact(number).sizes()?, vec![turn as i64])));
        let sizes = match patch.fact(cond).sizes() {
            None if !is_used(patch.graph(), Some(cond)) => Default::default(),
            sizes => sizes.filter(|sizes| sizes.iter().all(|&size| size == 1))?,
        };
        inputs.push(patch.constant(Array::from_bools(&sizes, [true])));
    }
    inputs.extend(carried);
    let scanned = patch.graph()[node].inputs()[inputs.len()..].to_vec();
    for (index, whole) in scanned.into_iter().enumerate() {
        let (axis, reversed) = course(patch, node, "input", index)?;
        let position = if reversed { turns - 1 - turn } else { turn };
        let position = patch.constant(Array::new(&[], vec![position as i64]));
        inputs.push(patch.add(OpKind::Gather, &[whole?, position], [Attribute::new("axis", axis)])?);
    }
    Some(inputs)
}

/// Copies the body once, and gives the values of the node's results.
fn copy_turn(patch: &mut Patch, node: NodeId, layout: Layout, inputs: Vec<ValueId>) -> Option<Vec<ValueId>> {
    let (region, graph) = (patch.region(), &mut patch.model.graph);
    let mut map: ValueMap =
        graph[layout.body].inputs().iter().copied().zip(inputs.into_iter().map(Some)).collect();
    let copies = graph.copy_body(layout.body, region, &mut map, &|attribute| Some(attribute.clone()));
    copies.iter().for_each(|&copy| graph[copy].position = graph[node].position);
    patch.added.extend(copies);
    graph.mapped_outputs(layout.body, &map).into_iter().skip(layout.first_output).collect()
}

fn unroll(patch: &mut Patch, node: NodeId, turns: usize) -> Option<()> {
    let (layout, slots, region) = (Layout::of(patch, node)?, patch.graph()[node].clone(), patch.region());
    if turns > 0 {
        // The types that are declared for the results of an unknown operator would be lost.
        let graph = patch.graph();
        graph.nodes_within(layout.body).all(|inner| graph[inner].op != OpKind::Custom).then_some(())?;
        // All turns share the weights. Moving them changes nothing if the patch is dropped.
        let graph = &mut patch.model.graph;
        graph.sort(layout.body);
        graph.regions_within(layout.body).into_iter().for_each(|inner| move_constants(graph, inner, region));
    }
    let initial = &slots.inputs()[layout.first_input..][..layout.carried];
    let mut carried: Vec<ValueId> = initial.iter().copied().collect::<Option<_>>()?;
    let mut scans = vec![Vec::new(); slots.outputs().len() - layout.carried];
    for turn in 0..turns {
        let inputs = inputs_on_turn(patch, node, layout, &carried, turn, turns)?;
        carried = copy_turn(patch, node, layout, inputs)?;
        scans.iter_mut().zip(carried.split_off(layout.carried)).for_each(|(parts, part)| parts.push(part));
    }

    let used =
        slots.outputs().iter().map(|&slot| slot.filter(|_| is_used(patch.graph(), slot))).collect_vec();
    for (&result, last) in used.iter().zip(carried) {
        result.into_iter().try_for_each(|result| patch.replace(result, last))?;
    }
    for (index, parts) in scans.into_iter().enumerate().filter(|_| turns > 0) {
        let Some(result) = used[layout.carried + index] else { continue };
        let (axis, reversed) = course(patch, node, "output", index)?;
        let mut rows = Vec::new();
        for part in parts {
            let row = patch.add_with_list(OpKind::Unsqueeze, part, "axes", &[axis], &[], 1)?;
            rows.push(patch.output(row)?);
        }
        if reversed {
            rows.reverse();
        }
        let stacked = patch.add(OpKind::Concat, &rows, [Attribute::new("axis", axis)])?;
        patch.replace(result, stacked)?;
    }
    Some(())
}
