//! Operators with subgraphs.

mod append;
mod branches;
mod lift;
mod loops;
mod remarks;
mod unroll;

use OpKind::*;
use shapewright_ir::{Attr, Graph, RegionId};

pub(in crate::rewrite) use remarks::remarks;
pub(in crate::rewrite) use unroll::{INLINE_LOOP, UNROLL_LOOP};

use super::prelude::*;

pub(super) static REWRITES: &[Rewrite] = &[
    crate::rewrite::functions::INLINE_FUNCTIONS,
    Rewrite {
        name: "inline-if",
        summary: "Replaces an If by the only branch that can run",
        roots: &[If],
        apply: branches::inline_if,
    },
    Rewrite {
        name: "merge-branches",
        summary: "Takes a result that both branches compute in the same way out of an If",
        roots: &[If],
        apply: branches::merge_branches,
    },
    Rewrite {
        name: "drop-branch-results",
        summary: "Drops the results of an If that nothing uses",
        roots: &[If],
        apply: branches::drop_results,
    },
    Rewrite {
        name: "forward-carried",
        summary: "Replaces a carried value that never changes by its first value",
        roots: &[Loop, Scan],
        apply: loops::forward_carried,
    },
    Rewrite {
        name: "drop-loop-results",
        summary: "Drops the carried values and scan outputs that nothing uses",
        roots: &[Loop, Scan],
        apply: loops::drop_results,
    },
    Rewrite {
        name: "hoist-invariants",
        summary: "Computes before a loop what is the same on every turn",
        roots: &[Loop, Scan],
        apply: loops::hoist_invariants,
    },
    Rewrite {
        name: "append-to-scan-output",
        summary: "Makes a scan output of a list that a loop appends to and that is then joined",
        roots: &[Loop],
        apply: append::to_scan_output,
    },
    // These two are only listed here: the driver tries them at the start of a round.
    Rewrite { apply: |_, _| None, ..INLINE_LOOP },
    Rewrite { apply: |_, _| None, ..UNROLL_LOOP },
];

fn subgraph(graph: &Graph, node: NodeId, name: &str) -> Option<RegionId> {
    match graph[node].attribute(name)? {
        Attr::Graph(region) => Some(*region),
        _ => None,
    }
}

/// The value that `value` is a copy of. A subgraph needs a copy to give back what it does not compute.
fn original(graph: &Graph, mut value: ValueId) -> ValueId {
    while let Some(operand) = graph[value]
        .producer()
        .filter(|&node| graph[node].op == Identity)
        .and_then(|node| graph[node].input(0))
    {
        value = operand;
    }
    value
}

fn is_used(graph: &Graph, slot: Option<ValueId>) -> bool {
    slot.is_some_and(|value| !graph[value].uses().is_empty())
}

/// The items whose position passes `keep`.
fn retained<T: Copy>(items: &[T], keep: impl Fn(usize) -> bool) -> Vec<T> {
    items.iter().enumerate().filter(|(index, _)| keep(*index)).map(|(_, &item)| item).collect()
}

/// Moves the constants of `from` to a region around it.
fn move_constants(graph: &mut Graph, from: RegionId, to: RegionId) {
    for value in graph.initializers(from).collect::<Vec<_>>().into_iter().rev() {
        if graph[value].def() == shapewright_ir::Def::Constant {
            graph.move_constant(value, to);
        }
    }
}

/// Where a Loop or Scan keeps what. Its first results are the carried values, and the others scan outputs.
#[derive(Clone, Copy)]
struct Layout {
    body: RegionId,
    carried: usize,
    /// The position of the first carried value among the node's operands, and among the body's inputs.
    first_input: usize,
    /// The position of the first result among the body's outputs.
    first_output: usize,
}

impl Layout {
    /// `None` for the batched Scan of opset 8, and where an optional is carried, which a body may unwrap.
    fn of(patch: &Patch, node: NodeId) -> Option<Self> {
        let (graph, attrs) = (patch.graph(), patch.attrs(node)?);
        let (first_input, first_output, scanned) = match graph[node].op {
            Loop => (2, 1, 0),
            Scan if attrs.version >= 9 => (0, 0, attrs.get("num_scan_inputs")?),
            _ => return None,
        };
        let is_optional = |value| {
            matches!(patch.fact(value).container.as_deref(), Some(crate::fact::Container::Optional { .. }))
        };
        let (body, operands) = (subgraph(graph, node, "body")?, graph[node].inputs().len());
        let carried = operands.checked_sub(first_input + scanned)?;
        // Inference does not verify what it finds to be out of reach.
        let fits = graph[body].inputs().len() == operands
            && graph[body].ports.len() == first_output + graph[node].outputs().len()
            && carried <= graph[node].outputs().len();
        (fits && !graph[node].used_values().any(is_optional)).then_some(Self {
            body,
            carried,
            first_input,
            first_output,
        })
    }

    /// The body's input for a carried value.
    fn input(self, graph: &Graph, index: usize) -> ValueId {
        graph[self.body].inputs()[self.first_input + index]
    }

    /// The body's output for a result.
    fn output(self, graph: &Graph, index: usize) -> Option<ValueId> {
        graph[graph[self.body].terminator()].input(self.first_output + index)
    }
}
