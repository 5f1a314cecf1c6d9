//! Running a region: inference at [`Effort::Run`](super::Effort::Run), where every result must
//! become a constant, and is dropped after its last use.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use shapewright_ir::{NodeId, RegionId, ValueId};

use super::{Engine, Frame};
use crate::ops::{Rule, invalid, reserve};
use crate::{Diagnostic, Fact};

/// A node, and the values of its region that nothing needs after it.
pub(super) struct Step {
    node: NodeId,
    captures: Vec<ValueId>,
    last_uses: Vec<ValueId>,
}

impl Engine<'_> {
    /// Evaluates the nodes of `region`, and shows `observe` each result. Stops at the first error.
    pub fn execute(
        &self,
        region: RegionId,
        frame: &Frame,
        observe: &mut dyn FnMut(ValueId, &Fact),
    ) -> Vec<Fact> {
        let graph = self.graph();
        for step in self.steps(region).iter() {
            // A loop would otherwise read its weights from the file on every turn.
            step.captures.iter().for_each(|&value| self.load(value));
            let reported = self.findings().diagnostics.len();
            self.node(step.node, frame);
            for value in graph[step.node].results() {
                if self.findings().diagnostics[reported..].iter().any(Diagnostic::is_error) {
                    break;
                }
                if !self.is_evaluated(value) {
                    let problem = invalid!("cannot be evaluated: {}", self.why_not_evaluated(step.node));
                    self.failed(step.node, problem);
                    break;
                }
                observe(value, &self.fact(value));
            }
            if self.findings().diagnostics[reported..].iter().any(Diagnostic::is_error) {
                return vec![Fact::UNKNOWN; graph[region].ports.len()];
            }
            step.last_uses.iter().for_each(|value| self.findings().facts[value.index()] = Fact::UNKNOWN);
        }
        graph.outputs(region).map(|value| self.fact(value)).collect()
    }

    fn load(&self, value: ValueId) {
        let fact = &mut self.findings().facts[value.index()];
        if let Some(Ok(array)) = fact.as_const().map(|tensor| tensor.array()) {
            *fact = Fact::constant(array);
        }
    }

    /// Whether `value` is a constant, once a splat has been written out.
    fn is_evaluated(&self, value: ValueId) -> bool {
        let fact = &mut self.findings().facts[value.index()];
        if !fact.is_const()
            && fact.count().is_some_and(|count| reserve::<u64>(count).is_ok())
            && let Some(array) = fact.small_array(usize::MAX)
        {
            *fact = Fact::constant(array);
        }
        fact.is_const()
    }

    fn why_not_evaluated(&self, node: NodeId) -> &'static str {
        match Rule::of(self.graph()[node].op) {
            _ if self.findings().unknown_nodes.contains(&node) => "the operator is not known",
            Some(rule) if !rule.evaluates => "the operator has no evaluator",
            _ => self.findings().stops.get(&node).copied().unwrap_or("its results are too large"),
        }
    }

    fn steps(&self, region: RegionId) -> Rc<[Step]> {
        let graph = self.graph();
        let plan = || {
            let mut needed: FxHashSet<ValueId> = graph.outputs(region).collect();
            let step = |node: NodeId| {
                let captures = graph.captures(node);
                let touched =
                    graph[node].used_values().chain(graph[node].results()).chain(captures.iter().copied());
                let last_uses = touched
                    .filter(|&value| graph[value].region() == region && needed.insert(value))
                    .collect();
                Step { node, captures, last_uses }
            };
            let backwards: Vec<Step> = graph.nodes(region).rev().map(step).collect();
            backwards.into_iter().rev().collect()
        };
        self.plans.borrow_mut().entry(region).or_insert_with(plan).clone()
    }
}
