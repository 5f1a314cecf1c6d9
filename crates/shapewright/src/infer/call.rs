//! Calls to local functions, and the subgraphs of control-flow operators.

use shapewright_dim::Cond;
use shapewright_ir::{Attribute, Function, NodeId, RegionId, ValueId};

use super::Requirement;
use super::engine::{Engine, Frame, Results};
use crate::diagnostic::describe_node;
use crate::limits::MAX_NESTING;
use crate::ops::{Infer, Result, ensure, invalid};
use crate::{Diagnostic, Fact, Severity};

/// What came of walking a region that may or may not run.
pub(crate) struct Trial {
    pub outputs: Vec<Fact>,
    /// What it needs if it runs.
    pub requirements: Vec<Requirement>,
    /// Everything that it reported. Nothing of this has been passed on yet.
    pub diagnostics: Vec<Diagnostic>,
}

impl Trial {
    /// Whether it cannot run to its end.
    pub fn fails(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

impl Engine<'_> {
    pub(super) fn callee(&self, node: NodeId) -> Option<&Function> {
        let functions = &self.model.functions;
        let by_name = self
            .functions
            .get_or_init(|| functions.iter().map(|function| function.name.clone()).zip(0..).collect());
        if by_name.is_empty() { None } else { functions.get(*by_name.get(&self.graph()[node].callee())?) }
    }

    /// Whether `value` is a parameter that the current call leaves out.
    pub(super) fn is_omitted_argument(&self, value: ValueId) -> bool {
        let omitted = &self.findings().omitted_arguments;
        !omitted.is_empty() && omitted.contains(&value)
    }

    pub(super) fn call(
        &self,
        node: NodeId,
        function: &Function,
        attributes: &[Attribute],
        frame: &Frame,
    ) -> Results {
        let (graph, body) = (self.graph(), function.body);
        let (arguments, parameters) = (graph[node].inputs(), graph[body].inputs());
        for (what, given, most) in [
            ("operands", arguments.len(), parameters.len()),
            ("results", graph[node].outputs().len(), graph[body].ports.len()),
        ] {
            if given > most {
                return self.failed(node, invalid!("has {given} {what}, but its function has {most}"));
            }
        }
        if frame.depth >= 2 * MAX_NESTING {
            return self
                .failed(node, invalid!("is nested more than {} calls and graphs deep", 2 * MAX_NESTING));
        }
        let argument =
            |index: usize| graph[node].input(index).filter(|&value| !self.is_omitted_argument(value));
        let inputs: Vec<Fact> = (0..parameters.len())
            .map(|index| argument(index).map_or(Fact::UNKNOWN, |value| self.fact(value)))
            .collect();
        let omitted: Vec<ValueId> = (0..parameters.len())
            .filter(|&index| argument(index).is_none())
            .map(|index| parameters[index])
            .collect();
        let outer = self.findings().omitted_arguments.len();
        let reported = self.findings().diagnostics.len();
        self.findings().omitted_arguments.extend(omitted);
        let inner = Frame {
            opsets: &function.opsets,
            call: Some((function, attributes)),
            depth: frame.depth + 1,
            ..*frame
        };
        let mut outputs = self.region(body, &inputs, &inner);
        self.findings().omitted_arguments.truncate(outer);
        for error in
            self.findings().diagnostics[reported..].iter_mut().filter(|diagnostic| diagnostic.is_error())
        {
            error.notes.push(format!("in the function that {} calls", describe_node(graph, node)));
        }
        outputs.truncate(graph[node].outputs().len());
        outputs.into()
    }
}

impl Infer<'_> {
    /// The subgraph in the attribute `name`, which must have this many inputs and outputs.
    pub(crate) fn subgraph(&self, name: &str, inputs: usize, outputs: usize) -> Result<RegionId> {
        let region: RegionId = self.attrs.require(name)?;
        let body = &self.engine.graph()[region];
        ensure!(
            body.inputs().len() == inputs,
            "needs {inputs} inputs in `{name}`, but it has {}",
            body.inputs().len()
        );
        ensure!(
            body.ports.len() == outputs,
            "needs {outputs} outputs in `{name}`, but it has {}",
            body.ports.len()
        );
        Ok(region)
    }

    /// Infers a subgraph that runs whenever this node does.
    pub(crate) fn enter(&self, region: RegionId, inputs: &[Fact]) -> Vec<Fact> {
        self.walk(region, inputs, self.frame.certain)
    }

    fn walk(&self, region: RegionId, inputs: &[Fact], certain: bool) -> Vec<Fact> {
        // Even in a run, a rule may first walk a subgraph without values, for its shapes.
        let lacks_values = self.is_running() && !inputs.iter().all(Fact::is_const);
        let effort = if lacks_values { super::Effort::Infer } else { self.frame.effort };
        let frame = Frame { certain, effort, depth: self.frame.depth + 1, ..*self.frame };
        let outputs = self.engine.region(region, inputs, &frame);
        self.dims.set_origin(Some(self.node.index() as u32));
        outputs
    }

    /// Infers a subgraph that runs only where `premise` holds, and perhaps not even there.
    /// Nothing that is learnt inside is known afterwards.
    pub(crate) fn try_out(&self, region: RegionId, inputs: &[Fact], premise: &Cond) -> Trial {
        let findings = || self.engine.findings();
        let required = findings().requirements.len();
        let reported = findings().diagnostics.len();
        let scope = self.dims.open_scope();
        self.dims.assume(premise);
        let outputs = self.walk(region, inputs, false);
        self.dims.close_scope(scope);
        let requirements = findings().requirements.split_off(required);
        Trial { outputs, requirements, diagnostics: findings().diagnostics.split_off(reported) }
    }

    /// Reports what a trial found. If the model may do without the subgraph, an error that only
    /// arises when a node runs is a warning.
    pub(crate) fn pass_on(&self, diagnostics: Vec<Diagnostic>, avoidable: bool) {
        for diagnostic in diagnostics {
            self.engine.report(if avoidable && diagnostic.when_run && diagnostic.is_error() {
                let note = format!(
                    "this matters only if {} runs that subgraph",
                    describe_node(self.engine.graph(), self.node)
                );
                Diagnostic { severity: Severity::Warning, ..diagnostic.note(note) }
            } else {
                diagnostic
            });
        }
    }
}
