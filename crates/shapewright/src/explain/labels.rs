//! Tells in a diagnostic where each conflicting size came from.

use itertools::Itertools;
use shapewright_ir::Model;

use super::trace::Tracer;
use super::{Cause, Part, Place};
use crate::{Analysis, describe_node};

pub(crate) fn name_origins(model: &Model, analysis: &mut Analysis) {
    let graph = &model.graph;
    let (mut tracer, mut additions) = (None, Vec::new());
    for (index, diagnostic) in analysis.diagnostics().iter().enumerate() {
        for (position, label) in diagnostic.labels.iter().enumerate() {
            let operand = diagnostic.node.and_then(|node| graph[node].input(label.operand));
            let (Some(size), Some(value)) = (label.size, operand) else { continue };
            let tracer = tracer.get_or_insert_with(|| Tracer::new(model, analysis));
            let size = analysis.dims.resolve(size);
            let axes = analysis.fact(value).dims().unwrap_or(&[]).iter().positions(|&own| own == size);
            let origins = axes.map(|axis| {
                let step = tracer.origin(Place { value, part: Part::Axis(axis) });
                let step = &tracer.steps[step];
                let source = &graph[step.place.value];
                match (step.applied_by.or(step.node()), &step.cause) {
                    (Some(node), _) => Some(format!(", set by {}", describe_node(graph, node))),
                    (_, Cause::Constant) if step.place.value == value => None,
                    (_, Cause::Constant) => Some(format!(", from the constant `{}`", source.name)),
                    // A parameter of a function has another origin in each call.
                    _ if source.region() != model.main => None,
                    _ => Some(format!(", from the input `{}`", source.name)),
                }
            });
            // The label does not say which of several equal axes it is about.
            if let Ok(Some(origin)) = origins.dedup().exactly_one() {
                additions.push((index, position, origin));
            }
        }
    }
    for (index, position, origin) in additions {
        analysis.findings.diagnostics[index].labels[position].text += &origin;
    }
}
