//! A model as text, with what inference knows of it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shapewright_dim::Dim;
use shapewright_ir::text::{self, Annotations, Listing, Style};
use shapewright_ir::{Attribute, Graph, Model, NodeId, RegionId, Size, Type, ValueId};

use crate::{Analysis, Fact};

/// Prints `model` with the types and formulas of its `analysis`. With `normalize`, nodes outside
/// functions show their attributes in explicit form.
pub fn print(model: &Model, analysis: &mut Analysis, style: Style, normalize: bool) -> Listing {
    let nodes = (normalize && analysis.is_valid()).then(|| model.graph.nodes_within(model.main));
    let attributes =
        nodes.into_iter().flatten().map(|node| (node, analysis.normalized_attributes(model, node)));
    let attributes = attributes.collect();
    text::print(model, style, &Inferred { attributes, ..Inferred::new(model, analysis) })
}

pub(crate) struct Inferred<'a> {
    graph: &'a Graph,
    analysis: &'a Analysis,
    /// The regions outside functions. Facts within one hold for a single call only.
    regions: FxHashSet<RegionId>,
    attributes: FxHashMap<NodeId, Vec<Attribute>>,
}

impl<'a> Inferred<'a> {
    pub fn new(model: &'a Model, analysis: &'a Analysis) -> Self {
        let regions = model.graph.regions_within(model.main).into_iter().collect();
        Self { graph: &model.graph, analysis, regions, attributes: FxHashMap::default() }
    }

    fn fact(&self, value: ValueId) -> Option<&Fact> {
        self.regions.contains(&self.graph[value].region()).then(|| self.analysis.fact(value))
    }
}

impl Annotations for Inferred<'_> {
    fn ty(&self, value: ValueId) -> Option<Arc<Type>> {
        let size =
            &mut |dim: Dim| dim.as_const().filter(|&size| size >= 0).map_or(Size::Unknown, Size::Fixed);
        self.fact(value)?.to_type(None, &self.analysis.dims, size).map(Arc::new)
    }

    fn comment(&self, value: ValueId) -> Option<String> {
        let (fact, d) = (self.fact(value)?, &self.analysis.dims);
        if fact.container.is_some() { Some(fact.show(d)) } else { Some(d.show_shape(fact.dims()?)) }
    }

    fn attributes(&self, node: NodeId) -> Vec<Attribute> {
        self.attributes.get(&node).cloned().unwrap_or_default()
    }
}
