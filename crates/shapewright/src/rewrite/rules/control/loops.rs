//! Takes out of a Loop or Scan what does not need its turns.

use OpKind::*;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use shapewright_ir::{Attr, Graph};

use super::lift::{Lifted, may_lift, stored};
use super::{Layout, is_used, original, retained};
use crate::ops::Flow;
use crate::rewrite::rules::prelude::*;

pub(super) fn forward_carried(patch: &mut Patch, node: NodeId) -> Option<()> {
    let layout = Layout::of(patch, node)?;
    for index in 0..layout.carried {
        let graph = patch.graph();
        let (first, input) = (patch.input(node, layout.first_input + index)?, layout.input(graph, index));
        let next = original(graph, layout.output(graph, index)?);
        if next == input || next == original(graph, first) {
            let used =
                [Some(input), graph[node].outputs()[index]].map(|slot| slot.filter(|_| is_used(graph, slot)));
            used.into_iter().flatten().try_for_each(|value| patch.replace(value, first))?;
        }
    }
    Some(())
}

/// For each result, whether it is used, or feeds the loop's condition or a result that is.
fn live_results(graph: &Graph, node: NodeId, layout: Layout) -> Vec<bool> {
    let mut live = graph[node].outputs().iter().map(|&result| is_used(graph, result)).collect_vec();
    if !live[..layout.carried].contains(&false) {
        return live;
    }
    let carried: FxHashMap<ValueId, usize> =
        (0..layout.carried).map(|index| (layout.input(graph, index), index)).collect();
    let mut pending = graph.outputs(layout.body).take(layout.first_output).collect_vec();
    pending.extend(live.iter().positions(|&live| live).filter_map(|index| layout.output(graph, index)));
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if let Some(&index) = carried.get(&value).filter(|&&index| !live[index]) {
            live[index] = true;
            pending.extend(layout.output(graph, index));
        } else if let Some(source) = graph[value].producer()
            && graph[source].region() == layout.body
            && seen.insert(source)
        {
            pending.extend(graph[source].used_values().chain(graph.captures(source)));
        }
    }
    live
}

pub(super) fn drop_results(patch: &mut Patch, node: NodeId) -> Option<()> {
    let (layout, slots) = (Layout::of(patch, node)?, patch.graph()[node].clone());
    let live = live_results(patch.graph(), node, layout);
    let keeps_input = |position: usize| {
        position.checked_sub(layout.first_input).is_none_or(|index| index >= layout.carried || live[index])
    };
    let operands = retained(slots.inputs(), keeps_input);
    (live.contains(&true) && live.contains(&false) && operands.len() >= patch.attrs(node)?.schema.min_inputs)
        .then_some(())?;

    let graph = &mut patch.edit().graph;
    let released = graph.outputs(layout.body).chain(slots.used_values()).collect_vec();
    let mut positions = 0..;
    graph.retain_inputs(layout.body, |_, _| positions.next().is_some_and(keeps_input));
    graph.retain_outputs(layout.body, |position| {
        position.checked_sub(layout.first_output).is_none_or(|index| live[index])
    });
    graph.set_inputs(node, &operands);
    graph.set_outputs(node, &retained(slots.outputs(), |index| live[index]));
    graph[node].attributes.retain_mut(|attribute| match &mut attribute.value {
        Attr::Ints(list) if attribute.name.starts_with("scan_output_") => {
            *list = retained(list, |index| live.get(layout.carried + index) == Some(&true));
            !list.is_empty()
        }
        _ => true,
    });
    patch.release(released);
    Some(())
}

/// Whether `node` runs on any operands with these facts.
fn cannot_fail(patch: &mut Patch, node: NodeId, operands: &[ValueId]) -> Option<bool> {
    let is_float = |value: &ValueId| patch.elem(*value).is_some_and(ElemType::is_float);
    let shaped = || operands.iter().filter(|&&value| patch.rank(value) != Some(0));
    let is_safe = match patch.op(node) {
        Shape | Size => return Some(true),
        Transpose | Unsqueeze => {
            return Some(
                patch.rank(operands[0]).is_some()
                    && operands[1..].iter().all(|&axes| patch.fact(axes).is_const()),
            );
        }
        Div | Mod | Pow => operands.iter().all(is_float),
        _ => operands.iter().all(|&value| patch.elem(value).is_some_and(|elem| elem != ElemType::String)),
    };
    let fits = shaped().tuple_windows().all(|(&a, &b)| patch.same_shape(a, b));
    let flow = patch.analysis.inspect(patch.model, node, |op, cx| Ok(op.flow(cx)))?;
    Some(is_safe && fits && matches!(flow, Flow::Elementwise))
}

pub(super) fn hoist_invariants(patch: &mut Patch, node: NodeId) -> Option<()> {
    let layout = Layout::of(patch, node)?;
    let has_turn = patch.analysis.turns(node).is_some_and(|turns| patch.dims().is_le(1, turns));
    let mut lifted = Lifted::default();
    for inner in patch.graph().nodes(layout.body).collect_vec() {
        let slots = &patch.graph()[inner];
        let Some(operands) =
            slots.used_values().map(|value| lifted.find(patch, value)).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        // What unpacks a weight stays by its user, where runtimes look for it.
        let stays = matches!(slots.op, Identity | DequantizeLinear | MsDequantizeLinear)
            || operands.iter().all(|&value| stored(patch, value).is_some());
        if !stays
            && may_lift(patch, inner)
            && (has_turn || cannot_fail(patch, inner, &operands) == Some(true))
        {
            lifted.node(patch, inner)?;
            for result in patch.graph()[inner].results().collect_vec() {
                patch.replace(result, *lifted.0.get(&result)?)?;
            }
        }
    }
    Some(())
}
