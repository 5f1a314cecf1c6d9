//! Walks back from a size to the place where it first appears.

use rustc_hash::FxHashMap;
use shapewright_dim::{Atom, SymbolKind};
use shapewright_ir::{Def, Model, Name, NodeId, OpKind, ValueId};

use super::sources::Facts;
use super::{Cause, Part, Place, Step};
use crate::Analysis;
use crate::infer::named_inputs;
use crate::limits::MAX_EXPLAINED_STEPS;

pub(super) struct Tracer<'a> {
    facts: Facts<'a>,
    inputs: FxHashMap<ValueId, Vec<Option<Name>>>,
    pub steps: Vec<Step>,
    /// The step of each axis that has been passed, so that no path is walked twice.
    passed: FxHashMap<Place, usize>,
    known: FxHashMap<(Place, Option<NodeId>), usize>,
}

impl<'a> Tracer<'a> {
    pub fn new(model: &'a Model, analysis: &'a Analysis) -> Self {
        let (steps, passed, known) = Default::default();
        let inputs = named_inputs(model).into_iter().collect();
        Self { facts: Facts { graph: &model.graph, analysis }, inputs, steps, passed, known }
    }

    /// The position of the step in which the size at `place` arises. Its sources are not traced yet.
    pub fn origin(&mut self, mut place: Place) -> usize {
        let (mut path, mut applied_by) = (Vec::new(), None);
        // The graph of an invalid model may have a cycle.
        for _ in 0..self.facts.graph.value_capacity() {
            if !matches!(place.part, Part::Element(_)) {
                if let Some(&step) = self.passed.get(&place) {
                    self.passed.extend(path.into_iter().map(|place| (place, step)));
                    return step;
                }
                applied_by = None;
                path.push(place);
            }
            let Some(earlier) = self.facts.carrier(place) else { break };
            if let (Part::Axis(_), Part::Element(_)) = (place.part, earlier.part) {
                applied_by = self.facts.graph[place.value].producer();
            }
            place = earlier;
        }
        let step = *self.known.entry((place, applied_by)).or_insert(self.steps.len());
        if step == self.steps.len() {
            let (size, cause) = (self.facts.size(place), self.cause(place));
            self.steps.push(Step { place, size, cause, applied_by, sources: Vec::new() });
        }
        self.passed.extend(path.into_iter().map(|place| (place, step)));
        step
    }

    /// Traces the sources of every step, and theirs in turn.
    pub fn finish(mut self) -> Vec<Step> {
        let mut next = 0;
        while next < self.steps.len().min(MAX_EXPLAINED_STEPS) {
            for source in self.facts.sources(self.steps[next].place) {
                let step = self.origin(source);
                if step != next && !self.steps[next].sources.contains(&step) {
                    self.steps[next].sources.push(step);
                }
            }
            next += 1;
        }
        self.steps
    }

    fn cause(&self, place: Place) -> Cause {
        let Facts { graph, analysis } = self.facts;
        let (value, d) = (&graph[place.value], &analysis.dims);
        let node = value.producer().or(graph[value.region()].owner());
        let Some(size) = self.facts.size(place) else {
            return Cause::Unknown(node, self.why_no_shape(place.value));
        };
        match (value.def(), node, d.as_atom(size)) {
            (Def::Constant, ..) => Cause::Constant,
            (_, Some(node), _) if graph[node].op == OpKind::Constant => Cause::Constant,
            (_, Some(node), Some(Atom::Symbol(symbol))) => match d.symbol_kind(symbol) {
                SymbolKind::Unknown { reason, .. } => Cause::Unknown(Some(node), reason),
                SymbolKind::Input => Cause::Node(node),
            },
            (_, Some(node), _) => Cause::Node(node),
            (_, None, _) => Cause::Input(match (place.part, self.inputs.get(&place.value)) {
                (Part::Axis(axis), Some(names)) => names.get(axis).cloned().flatten().map(String::from),
                _ => None,
            }),
        }
    }

    fn why_no_shape(&self, value: ValueId) -> &'static str {
        let Facts { graph, analysis } = self.facts;
        let findings = &analysis.findings;
        let owner = graph[graph[value].region()].owner();
        match graph[value].producer() {
            Some(node) if findings.unknown_nodes.contains(&node) => "the operator is not known",
            Some(node) if findings.diagnostics.iter().any(|it| it.is_error() && it.node == Some(node)) => {
                "the node is invalid"
            }
            Some(node) if findings.stops.contains_key(&node) => findings.stops[&node],
            Some(node) if graph[node].has_regions() => "its subgraphs do not give one rank",
            _ if self.inputs.contains_key(&value) => "the input declares no shape",
            _ if owner.is_some() && analysis.fact(value).elem.is_none() => "its subgraph is not entered",
            _ => "its rank does not follow from what is known",
        }
    }
}
