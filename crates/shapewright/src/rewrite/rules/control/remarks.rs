//! Why control flow has stayed.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use shapewright_ir::{Def, Model, NodeId, OpKind, ValueId};

use super::unroll::MAX_UNROLLED_NODES;
use crate::rewrite::duplicates::may_be_random;
use crate::{Analysis, describe_node};

/// One remark for each reason. Loops are mentioned only if they were to be unrolled.
pub(in crate::rewrite) fn remarks(model: &Model, analysis: &Analysis, unroll: usize) -> Vec<String> {
    let graph = &model.graph;
    let mut by_reason: IndexMap<String, Vec<NodeId>> = IndexMap::new();
    for node in graph.nodes_within(model.main) {
        let reason = match (graph[node].op, graph[node].input(0)) {
            (OpKind::If, Some(cond)) => why_if_stays(model, analysis, cond),
            (OpKind::Loop | OpKind::Scan, _) if unroll > 0 => why_loop_stays(analysis, node, unroll),
            _ => continue,
        };
        by_reason.entry(reason).or_default().push(node);
    }
    let remark = |(reason, nodes): (String, Vec<NodeId>)| match nodes.len() {
        1 => format!("{} stays: {reason}", describe_node(graph, nodes[0])),
        count => format!("{} stays, as do {} more: {reason}", describe_node(graph, nodes[0]), count - 1),
    };
    by_reason.into_iter().map(remark).collect()
}

fn why_loop_stays(analysis: &Analysis, node: NodeId, unroll: usize) -> String {
    let d = &analysis.dims;
    match (analysis.fixed_turns(node), analysis.turns(node).filter(|&turns| d.is_exact(turns))) {
        (Some(turns), _) if turns > unroll => format!("it has {turns} turns, and --unroll allows {unroll}"),
        (Some(_), _) => {
            format!("its body cannot be copied, or unrolling would make over {MAX_UNROLLED_NODES} nodes")
        }
        (None, Some(turns)) => {
            format!("its trip count `{}` depends on sizes; fix them with --dim", d.show(turns))
        }
        (None, None) => "its trip count is not known beforehand".into(),
    }
}

fn why_if_stays(model: &Model, analysis: &Analysis, cond: ValueId) -> String {
    let d = &analysis.dims;
    match analysis.fact(cond).uniform_element().filter(|&truth| d.is_exact(truth)) {
        Some(truth) if truth.is_const() => "its condition is known, but it was not rewritten".into(),
        Some(truth) => {
            format!("its condition `{}` depends on sizes; fix them with --dim", d.show_cond(&d.truthy(truth)))
        }
        None => format!("its condition depends on {}", origin(model, analysis, cond)),
    }
}

/// The nearest thing behind `value` that is known only when the model runs.
fn origin(model: &Model, analysis: &Analysis, value: ValueId) -> String {
    /// Looking further back for each If would take quadratic time.
    const MAX_VISITED: usize = 4096;
    let (graph, d) = (&model.graph, &analysis.dims);
    let (mut found, mut seen) = (vec![value], FxHashSet::from_iter([value]));
    for next in 0..MAX_VISITED {
        let Some(&value) = found.get(next) else { break };
        let fact = analysis.fact(value);
        if fact.is_const() || fact.elements().is_some_and(|all| all.iter().all(|&one| d.is_exact(one))) {
            continue;
        }
        match graph[value].def() {
            Def::Input if graph[value].region() == model.main => {
                return format!("the data of `{}`", graph[value].name);
            }
            Def::Input => return format!("`{}`, which changes from turn to turn", graph[value].name),
            Def::Node(node, _) if may_be_random(graph[node].op) && graph[node].op != OpKind::Dropout => {
                return format!("the random {}", describe_node(graph, node));
            }
            Def::Node(node, _) if matches!(graph[node].op, OpKind::Shape | OpKind::Size) => {
                let names = graph[node].used_values().map(|operand| &graph[operand].name).join("");
                return format!("the shape of `{names}`, which is not known beforehand");
            }
            Def::Node(node, _) => {
                let sources = graph[node].used_values().chain(graph.captures(node));
                found.extend(sources.filter(|&source| seen.insert(source)));
            }
            _ => {}
        }
    }
    format!("the data of `{}`", graph[value].name)
}
