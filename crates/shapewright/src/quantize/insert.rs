//! Puts QuantizeLinear and DequantizeLinear nodes into a graph.

use itertools::Itertools;
use shapewright_ir::{Array, Attribute, Graph, OpKind, Tensor, ValueId};
use smol_str::format_smolstr;

use super::grid::Grid;

/// Adds nodes and constants in the region of one value, with names made from its name.
struct Beside<'a> {
    graph: &'a mut Graph,
    value: ValueId,
}

impl Beside<'_> {
    fn constant(&mut self, role: &str, tensor: impl Into<Tensor>) -> ValueId {
        let own = &self.graph[self.value];
        let (region, name) = (own.region(), format_smolstr!("{}_{role}", own.name));
        self.graph.add_constant(region, name, tensor.into())
    }

    fn node(&mut self, role: &str, op: OpKind, inputs: &[ValueId], axis: Option<usize>) -> ValueId {
        let own = &self.graph[self.value];
        let (region, name) = (own.region(), format_smolstr!("{}_{role}", own.name));
        let node = self.graph.add_node(region, op, &inputs.iter().copied().map(Some).collect_vec());
        if let Some(axis) = axis {
            self.graph.set_attribute(node, Attribute::new("axis", axis as i64));
        }
        self.graph.add_result(node, name)
    }
}

/// What stands for the constant `value`: its `codes`, with one of `scales` for each index on `axis`.
pub fn dequantized(graph: &mut Graph, value: ValueId, codes: Tensor, scales: &[f32], axis: usize) -> ValueId {
    let mut beside = Beside { graph, value };
    // A zero point is optional, but runtimes use their integer kernels only if there is one.
    let zeros = Array::zeros(codes.elem(), &[scales.len()]);
    let inputs = [
        beside.constant("quantized", codes),
        beside.constant("scale", Array::vector(scales.to_vec())),
        beside.constant("zero_point", zeros),
    ];
    beside.node("dequantized", OpKind::DequantizeLinear, &inputs, Some(axis))
}

/// Rounds `value` to `grid` for the nodes that use it, and with `in_outputs` for the caller too.
pub fn pair(graph: &mut Graph, value: ValueId, grid: Grid, in_outputs: bool) {
    let (users, terminator) = (graph[value].uses().to_vec(), graph[graph[value].region()].terminator());
    // An input that is also an output must keep its one name.
    let in_outputs = in_outputs && graph[value].producer().is_some();
    let mut beside = Beside { graph, value };
    let scale = beside.constant("scale", Array::scalar(grid.scale));
    let zero_point =
        beside.constant("zero_point", Array::from_numbers(grid.elem, &[], vec![i64::from(grid.zero_point)]));
    let clipped = grid.floor.map_or(value, |floor| {
        let floor = beside.constant("floor", Array::scalar(floor));
        beside.node("clipped", OpKind::Clip, &[value, floor], None)
    });
    let codes = beside.node("quantized", OpKind::QuantizeLinear, &[clipped, scale, zero_point], None);
    let rounded = beside.node("dequantized", OpKind::DequantizeLinear, &[codes, scale, zero_point], None);
    for user in users.into_iter().filter(|user| in_outputs || user.node != terminator) {
        graph.set_input(user.node, user.operand as usize, Some(rounded));
    }
}
