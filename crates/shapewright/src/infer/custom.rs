//! Shape rules that a caller supplies for operators of its own.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shapewright_dim::Dims;
use shapewright_ir::schema::canonical_domain;
use shapewright_ir::{Attr, Attribute, Model, Name, Node, NodeId};

use super::engine::{Engine, Frame, Results};
use crate::limits::MAX_RANK;
use crate::{Diagnostic, Fact};

/// What a shape rule is told about a node.
pub struct CustomNode<'a> {
    /// Makes formulas, and unknowns for the sizes that depend on data.
    pub dims: &'a Dims,
    /// `None` where an operand is left out. Each tensor has an element type and a rank.
    pub inputs: &'a [Option<Fact>],
    pub attributes: &'a [Attribute],
    /// How many results the node has.
    pub outputs: usize,
}

impl CustomNode<'_> {
    pub fn attribute(&self, name: &str) -> Option<&Attr> {
        self.attributes.iter().find(|attribute| attribute.name == name).map(|attribute| &attribute.value)
    }
}

type ShapeRule = dyn Fn(&CustomNode) -> Result<Vec<Fact>, String> + Send + Sync;

/// Shape rules for operators that are not known. Their nodes are still neither run nor rewritten.
#[derive(Clone, Default)]
pub struct ShapeRules(FxHashMap<(Name, Name), Arc<ShapeRule>>);

impl ShapeRules {
    /// `rule` gives the type and shape of each result, or says why the node is invalid. It is trusted,
    /// and may be called many times for one node.
    pub fn add(
        &mut self,
        domain: &str,
        op_type: &str,
        rule: impl Fn(&CustomNode) -> Result<Vec<Fact>, String> + Send + Sync + 'static,
    ) {
        self.0.insert((canonical_domain(domain).into(), op_type.into()), Arc::new(rule));
    }

    /// Makes the rules hold in every later analysis of `model` and of its copies.
    pub fn attach(&self, model: &mut Model) {
        model.attachment = (!self.0.is_empty()).then(|| Arc::new(self.clone()) as _);
    }

    pub(super) fn find<'a>(model: &'a Model, node: &Node) -> Option<&'a ShapeRule> {
        let rules = model.attachment.as_ref()?.downcast_ref::<Self>()?;
        rules.0.get(&(canonical_domain(node.domain()).into(), node.op_type().into())).map(|rule| &**rule)
    }
}

impl Engine<'_> {
    /// What the caller's rule says of `node`. `None` if there is none, or too little to tell it.
    pub(super) fn custom_results(&self, node: NodeId, frame: &Frame) -> Option<Results> {
        let slots = &self.graph()[node];
        let rule = ShapeRules::find(self.model, slots)?;
        let passed = slots.inputs().iter().map(|slot| slot.filter(|&value| !self.is_omitted_argument(value)));
        let inputs: Vec<_> = passed.map(|slot| slot.map(|value| self.fact(value))).collect();
        let is_known =
            |fact: &Fact| fact.container.is_some() || (fact.elem.is_some() && fact.shape.is_some());
        if !inputs.iter().flatten().all(is_known) {
            return None;
        }
        let (attributes, outputs) = (&self.bound_attributes(node, frame), slots.outputs().len());
        let stated = rule(&CustomNode { dims: self.dims, inputs: &inputs, attributes, outputs });
        let is_impossible = |fact: &&Fact| {
            fact.dims().is_some_and(|shape| {
                shape.len() > MAX_RANK || shape.iter().any(|&size| self.dims.range(size).max < 0)
            })
        };
        let problem = match stated {
            Err(reason) => {
                let problem = Diagnostic::error(format!("is refused by its shape rule: {reason}"));
                Diagnostic { when_run: true, ..problem }
            }
            Ok(facts) if facts.len() < outputs => {
                Diagnostic::error(format!("has {outputs} results, but its shape rule gives {}", facts.len()))
            }
            Ok(facts) => match facts.iter().find(is_impossible) {
                Some(fact) => {
                    let shown = fact.show(self.dims);
                    Diagnostic {
                        when_run: true,
                        ..Diagnostic::error(format!("would give {shown} by its shape rule"))
                    }
                }
                None => {
                    self.findings().untouchable.insert(node);
                    self.findings().stops.insert(node, "the operator has only a shape rule");
                    // A rule may pass an operand's fact on, and does not mean its values by that.
                    return Some(facts[..outputs].iter().map(Fact::without_contents).collect());
                }
            },
        };
        Some(self.failed(node, problem))
    }
}
