//! Which activations are live, when nodes run one at a time in the model's order.

use rustc_hash::FxHashMap;
use shapewright_ir::{Graph, NodeId, RegionId, ValueId};

use super::Amount;

/// The buffers that are live. Each is known by the value that was first written to it.
#[derive(Default)]
pub(super) struct Memory {
    pub live: Amount,
    buffers: FxHashMap<ValueId, Amount>,
    /// The buffer of each view.
    views: FxHashMap<ValueId, ValueId>,
}

impl Memory {
    pub fn buffer(&self, value: ValueId) -> ValueId {
        self.views.get(&value).copied().unwrap_or(value)
    }

    pub fn alias(&mut self, view: ValueId, of: ValueId) {
        self.views.insert(view, self.buffer(of));
    }

    pub fn allocate(&mut self, value: ValueId, bytes: Amount, allocated: &mut Amount) {
        self.live += &bytes;
        *allocated += &bytes;
        self.buffers.insert(value, bytes);
    }

    pub fn free(&mut self, buffer: ValueId, freed: &mut Amount) {
        if let Some(bytes) = self.buffers.remove(&buffer) {
            self.live.remove(&bytes);
            *freed += &bytes;
        }
    }

    /// For each node of `region`, the buffers of that region that no later node needs.
    /// The region's outputs go with its terminator.
    pub fn deaths(&self, graph: &Graph, region: RegionId) -> FxHashMap<NodeId, Vec<ValueId>> {
        let mut last_use = FxHashMap::default();
        let nodes = || graph.nodes(region).chain([graph[region].terminator()]);
        if let Some(first) = nodes().next() {
            last_use.extend(graph[region].inputs().iter().map(|&input| (input, first)));
        }
        for node in nodes() {
            let touched = graph[node].used_values().chain(graph.captures(node)).chain(graph[node].results());
            let buffers = touched.map(|value| self.buffer(value));
            last_use
                .extend(buffers.filter(|&buffer| graph[buffer].region() == region).map(|own| (own, node)));
        }
        let mut deaths: FxHashMap<_, Vec<_>> = FxHashMap::default();
        last_use.into_iter().for_each(|(buffer, node)| deaths.entry(node).or_default().push(buffer));
        deaths
    }
}
