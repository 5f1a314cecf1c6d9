//! Copying the contents of one region into another: the core of inlining and unrolling.

use rustc_hash::FxHashMap;

use super::{Attribute, Def, Graph, NodeId, RegionId, Slots, ValueId};

/// What stands for each value in a copy. `None` is an optional operand that is left out, and
/// values that are not listed stand for themselves.
pub type ValueMap = FxHashMap<ValueId, Option<ValueId>>;

impl Graph {
    /// Appends copies of the constants and nodes of `source`, which must be sorted, to `target`, and
    /// returns the new nodes. `map` binds the inputs of `source`, and learns every copied value.
    /// `attribute` gives each attribute's copy, or drops it.
    pub fn copy_body(
        &mut self,
        source: RegionId,
        target: RegionId,
        map: &mut ValueMap,
        attribute: &dyn Fn(&Attribute) -> Option<Attribute>,
    ) -> Vec<NodeId> {
        for value in self.initializers(source).collect::<Vec<_>>() {
            if self[value].def == Def::Constant {
                self.copy_value(value, target, map);
            }
        }
        let nodes: Vec<NodeId> = self.nodes(source).collect();
        nodes.into_iter().map(|node| self.copy_node(node, target, map, attribute)).collect()
    }

    /// The outputs of `region` as `map` has them.
    pub fn mapped_outputs(&self, region: RegionId, map: &ValueMap) -> Vec<Option<ValueId>> {
        self.outputs(region).map(|value| mapped(map, value)).collect()
    }

    fn copy_value(&mut self, value: ValueId, target: RegionId, map: &mut ValueMap) -> ValueId {
        let copy = self.add_value(target, self[value].name.clone());
        if let Some(initializer) = self[value].initializer.clone() {
            self.initialize(copy, initializer);
        }
        map.insert(value, Some(copy));
        copy
    }

    fn copy_node(
        &mut self,
        node: NodeId,
        target: RegionId,
        map: &mut ValueMap,
        attribute: &dyn Fn(&Attribute) -> Option<Attribute>,
    ) -> NodeId {
        let original = self[node].clone();
        let inputs: Slots = original.inputs.iter().map(|input| mapped(map, (*input)?)).collect();
        let copy = self.add_node(target, original.op, &inputs);
        (self[copy].op_name, self[copy].name, self[copy].extra) =
            (original.op_name, original.name, original.extra);
        for mut attr in original.attributes.iter().filter_map(attribute) {
            for region in attr.value.regions_mut() {
                *region = self.copy_region(*region, map, attribute);
            }
            self.set_attribute(copy, attr);
        }
        for output in original.outputs {
            let value = output.map(|value| self.copy_value(value, target, map));
            self.push_output(copy, value);
        }
        copy
    }

    fn copy_region(
        &mut self,
        source: RegionId,
        map: &mut ValueMap,
        attribute: &dyn Fn(&Attribute) -> Option<Attribute>,
    ) -> RegionId {
        let target = self.add_region(self[source].name.clone());
        self[target].extra = self[source].extra.clone();
        for input in self[source].inputs.clone() {
            let copy = self.copy_value(input, target, map);
            self[copy].ty = self[input].ty.clone();
            self.make_input(copy);
        }
        self.copy_body(source, target, map, attribute);
        for (value, port) in self.mapped_outputs(source, map).into_iter().zip(self[source].ports.clone()) {
            let value = value.unwrap_or_else(|| self.add_value(target, port.name.clone()));
            self.add_output(target, value, port);
        }
        target
    }
}

fn mapped(map: &ValueMap, value: ValueId) -> Option<ValueId> {
    map.get(&value).copied().unwrap_or(Some(value))
}
