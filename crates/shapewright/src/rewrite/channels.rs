//! Moves the channels of inputs and outputs to the back or to the front, on request.
//!
//! Each gets a Transpose, which the rewrites then merge with the model's own.

use std::sync::Arc;

use itertools::Itertools;
use shapewright_ir::{Attribute, Graph, Model, NodeId, OpKind, RegionId, Type, TypeKind, ValueId};
use smol_str::format_smolstr;

use super::SimplifyOptions;
use crate::Analysis;
use crate::infer::{UsageError, listing};

/// Applies `nhwc` and `nchw`. Says whether the model has changed.
pub(super) fn adjust(
    model: &mut Model,
    analysis: &Analysis,
    options: &SimplifyOptions,
) -> Result<bool, UsageError> {
    if let Some(name) = options.nhwc.iter().find(|name| options.nchw.contains(name)) {
        return Err(UsageError(format!("`{name}` cannot have its channels both first and last")));
    }
    if !options.nhwc.is_empty() || !options.nchw.is_empty() {
        super::interface::require_rewritable(model, "its layout")?;
    }
    let wanted =
        options.nhwc.iter().map(|name| (name, true)).chain(options.nchw.iter().map(|name| (name, false)));
    let ends: Vec<End> =
        wanted.unique().map(|(name, to_last)| End::find(model, analysis, name, to_last)).try_collect()?;
    ends.iter().for_each(|end| end.transpose(&mut model.graph, model.main));
    Ok(!ends.is_empty())
}

/// An input, or the outputs of one name.
struct End {
    input: Option<ValueId>,
    ports: Vec<usize>,
    rank: usize,
    to_last: bool,
}

impl End {
    fn find(model: &Model, analysis: &Analysis, name: &str, to_last: bool) -> Result<Self, UsageError> {
        let (graph, main) = (&model.graph, &model.graph[model.main]);
        let input = main.inputs().iter().copied().find(|&input| graph[input].name == name);
        let ports = main.ports.iter().positions(|port| port.name == name).collect_vec();
        let refuse =
            |reason: &str| Err(UsageError(format!("cannot move the channels of `{name}`: {reason}")));
        let value = match (input, ports.first().and_then(|&port| graph.outputs(model.main).nth(port))) {
            (Some(_), Some(_)) => return refuse("it is both an input and an output"),
            (Some(input), _) if graph[input].initializer.is_some() => {
                return refuse("it has a default value");
            }
            (Some(value), _) | (_, Some(value)) => value,
            (None, None) => {
                let inputs = main.inputs().iter().filter(|&&input| graph[input].initializer.is_none());
                let inputs = listing("inputs", inputs.map(|&input| &graph[input].name));
                let outputs = listing("outputs", main.ports.iter().map(|port| &port.name));
                return Err(UsageError(format!("there is no input or output `{name}`; {inputs}; {outputs}")));
            }
        };
        let fact = analysis.fact(value);
        match fact.rank() {
            _ if model.opsets.schema(OpKind::Transpose).is_none() => {
                refuse("the model has no standard operators")
            }
            Some(rank @ 3..) => Ok(Self { input, ports, rank, to_last }),
            _ => refuse(&format!(
                "it is {}, and needs a batch axis, a channel axis and at least one more",
                fact.show(&analysis.dims)
            )),
        }
    }

    fn transpose(&self, graph: &mut Graph, main: RegionId) {
        let [forth, back] = [self.to_last, !self.to_last].map(|to_last| {
            let mut perm = (0..self.rank).collect_vec();
            if to_last {
                perm[1..].rotate_left(1)
            } else {
                perm[1..].rotate_right(1)
            }
            perm
        });
        if let Some(input) = self.input {
            let (node, old) = add_transpose(graph, main, &back);
            graph.replace_uses(input, old);
            graph.push_input(node, Some(input));
            graph[input].ty = graph[input].ty.as_deref().map(|ty| transposed(ty, &forth));
        }
        let terminator = graph[main].terminator();
        let Some(old) = self.ports.first().and_then(|&port| graph[terminator].input(port)) else { return };
        let (node, new) = add_transpose(graph, main, &forth);
        graph.push_input(node, Some(old));
        for &port in &self.ports {
            graph.set_input(terminator, port, Some(new));
            let port = &mut graph[main].ports[port];
            port.ty = port.ty.as_deref().map(|ty| transposed(ty, &forth));
        }
    }
}

/// A Transpose that has no operand yet, and its result.
fn add_transpose(graph: &mut Graph, main: RegionId, perm: &[usize]) -> (NodeId, ValueId) {
    let node = graph.add_node(main, OpKind::Transpose, &[]);
    graph.set_attribute(node, Attribute::new("perm", perm.iter().map(|&axis| axis as i64).collect_vec()));
    (node, graph.add_result(node, format_smolstr!("Transpose_{}", graph.value_capacity())))
}

/// A declared shape of another rank was stale, and is dropped.
fn transposed(ty: &Type, perm: &[usize]) -> Arc<Type> {
    let mut ty = ty.clone();
    if let TypeKind::Tensor { shape, .. } = &mut ty.kind {
        let old = shape.take().filter(|old| old.len() == perm.len());
        *shape = old.map(|old| perm.iter().map(|&axis| old[axis].clone()).collect());
    }
    Arc::new(ty)
}
