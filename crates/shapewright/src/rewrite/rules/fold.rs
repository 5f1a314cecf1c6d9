//! Replaces what can be computed now by constants, within the budget.

use shapewright_ir::{Attr, Def, Error, Model, Port};

use super::prelude::*;
use crate::infer::{Effort, Frame};
use crate::ops::{Flow, Rule};
use crate::rewrite::round::Trait;
use crate::{Analysis, describe_node};

/// A fold reads and makes no tensor with more elements than this, unless it is deferred.
const MAX_FOLDED_ELEMENTS: usize = 1 << 22;

/// Larger results of simple operators are computed only as they are written.
const DEFERRED_BYTES: usize = 64 << 10;

/// The most bytes of results that are held only so that their users can be folded.
const MAX_PASSING_BYTES: usize = 16 << 20;

/// The most evaluations that reading a deferred constant may take.
const MAX_DEFERRED_WORK: usize = 8;

/// Up to this many elements, a constant is no weight and may be stored in a wider type.
const MAX_WIDENED_ELEMENTS: usize = 16;

pub(in crate::rewrite) const FOLD_KNOWN: Rewrite = Rewrite {
    name: "fold-known",
    summary: "Makes a constant of a value that inference has worked out, such as a fixed size",
    roots: &[],
    apply: fold_known,
};

/// The driver applies these two to the whole graph at once.
pub(in crate::rewrite) const MERGE_CONSTANTS: Rewrite = Rewrite {
    name: "merge-constants",
    summary: "Stores equal weights once",
    roots: &[OpKind::Return],
    apply: |_, _| None,
};

pub(in crate::rewrite) const REBUILD_SHAPES: Rewrite = Rewrite {
    name: "rebuild-shapes",
    summary: "Replaces shape arithmetic by one cheapest computation of each formula",
    roots: &[OpKind::Return],
    apply: |_, _| None,
};

pub(super) static REWRITES: &[Rewrite] = &[
    FOLD_KNOWN,
    Rewrite {
        name: "fold-constants",
        summary: "Evaluates a node whose operands are constants",
        roots: &[],
        apply: fold_constants,
    },
    MERGE_CONSTANTS,
    REBUILD_SHAPES,
];

fn fold_known(patch: &mut Patch, node: NodeId) -> Option<()> {
    let known = |result: ValueId| {
        let fact = patch.fact(result);
        match &fact.contents {
            Contents::Const(tensor) => Some((result, tensor.clone())),
            _ if fact.count() == Some(0) => Some((result, Array::zeros(fact.elem?, &fact.sizes()?).into())),
            Contents::Splat(_) => {
                Some((result, fact.small_array(crate::rewrite::budget::SINGLE_GROWTH)?.into()))
            }
            _ => None,
        }
    };
    let constants: Vec<(ValueId, Tensor)> = used_results(patch, node).filter_map(known).collect();
    if constants.is_empty() || is_quantized_weight(patch, node) {
        return None;
    }
    let is_dense_constant = patch.op(node) == OpKind::Constant
        && !matches!(patch.graph()[node].attributes.first()?.value, Attr::Sparse(_));
    if !is_dense_constant && patch.op(node) != OpKind::Identity {
        spend(patch, node, constants.iter().map(|(_, tensor)| tensor.stored_bytes()).sum())?;
    } else if let Some(operand) = patch.input(node, 0) {
        return (patch.graph()[operand].def() == Def::Constant).then(|| patch.replace_root(operand))?;
    }
    substitute(patch, constants)
}

fn fold_constants(patch: &mut Patch, node: NodeId) -> Option<()> {
    let graph = patch.graph();
    let is_known = |value: ValueId| {
        patch.fact(value).is_const()
            || (matches!(patch.fact(value).contents, Contents::Splat(_))
                && patch.fact(value).count().is_some())
    };
    if !graph[node].used_values().all(is_known)
        || graph[node].op == OpKind::Constant
        || !Rule::of(graph[node].op)?.evaluates
    {
        return None;
    }
    if is_quantized_weight(patch, node)
        || (graph[node].has_regions() && !graph.captures(node).into_iter().all(is_known))
    {
        return None;
    }
    // A placeholder cannot be evaluated, and would lose its formulas in the attempt.
    let is_placeholder = |inner: NodeId| graph[inner].results().any(|result| patch.is_formula(result));
    if graph[node].regions().any(|region| graph.nodes_within(region).any(is_placeholder)) {
        return None;
    }
    let size = |result: ValueId| patch.elem(result)?.stored_bytes(patch.fact(result).count()?);
    let bytes = used_results(patch, node)
        .try_fold(0usize, |total, result| total.checked_add(size(result)?))
        .filter(|&bytes| bytes > 0);
    let mut is_stored = true;
    if let Some(bytes) = bytes {
        is_stored = spend(patch, node, bytes).is_some();
        if !is_stored {
            keep_in_passing(patch, node, bytes)?;
        } else if bytes >= DEFERRED_BYTES && defer(patch, node).is_some() {
            return Some(());
        }
    }

    let reported = patch.analysis.findings.diagnostics.len();
    let facts =
        patch.analysis.with_engine(patch.model, Effort::Fold(MAX_FOLDED_ELEMENTS), |engine, frame| {
            engine.results(node, &Frame { learns: false, certain: false, ..*frame })
        });
    patch.analysis.findings.diagnostics.truncate(reported);
    let mut constants = Vec::new();
    for (slot, fact) in patch.graph()[node].outputs().to_vec().into_iter().zip(facts) {
        match (slot, fact.as_const()) {
            (Some(result), Some(tensor)) if is_stored && !patch.graph()[result].uses().is_empty() => {
                constants.push((result, tensor.clone()))
            }
            // A container or a large tensor stays, but what is made of it can then be folded.
            (Some(result), _) if fact.is_const() && !patch.fact(result).is_const() => {
                patch.set_fact(result, fact);
                patch.graph()[result].uses().to_vec().into_iter().for_each(|user| patch.revisit(user.node));
            }
            _ => {}
        }
    }
    if bytes.is_none() && !constants.is_empty() {
        spend(patch, node, constants.iter().map(|(_, tensor)| tensor.stored_bytes()).sum())?;
        patch.ask_for_another_round();
    }
    substitute(patch, constants)
}

/// Allows a result that is too large to store to be held in memory, if it may lead to a small one.
fn keep_in_passing(patch: &mut Patch, node: NodeId, bytes: usize) -> Option<()> {
    let (graph, result) = (patch.graph(), patch.output(node)?);
    let may_fold = |user: &shapewright_ir::Use| {
        let is_fixed = |value: ValueId| {
            patch.fact(value).count().is_some()
                && !graph[value].producer().is_some_and(|source| patch.round.has(source, Trait::Varies))
        };
        graph[user.node].op != OpKind::Return
            && graph[user.node].used_values().all(|value| is_fixed(value) && graph[value].def() != Def::Input)
    };
    let held = patch.round.passing_bytes.saturating_add(bytes);
    let is_worth_it = !patch.fact(result).is_const()
        && graph[result].uses().iter().all(may_fold)
        && held <= MAX_PASSING_BYTES;
    is_worth_it.then(|| patch.round.passing_bytes = held)
}

fn used_results<'a>(patch: &'a Patch, node: NodeId) -> impl Iterator<Item = ValueId> + 'a {
    patch.graph()[node].results().filter(|&result| !patch.graph()[result].uses().is_empty())
}

fn spend(patch: &mut Patch, node: NodeId, bytes: usize) -> Option<()> {
    let operands: Vec<ValueId> = patch.graph()[node].used_values().collect();
    patch.spend(bytes, operands)
}

fn substitute(patch: &mut Patch, constants: Vec<(ValueId, Tensor)>) -> Option<()> {
    constants.into_iter().try_for_each(|(result, tensor)| {
        let constant = patch.constant(tensor);
        patch.replace(result, constant)
    })
}

/// Whether `node` unpacks a weight that is stored small. Runtimes also read such nodes as the sign
/// to use their quantised kernels.
fn is_quantized_weight(patch: &Patch, node: NodeId) -> bool {
    let widens = || {
        let (from, to) = (patch.fact(patch.input(node, 0)?), patch.elem(patch.output(node)?)?);
        Some(
            to.is_float()
                && from.elem? != ElemType::Bool
                && from.elem?.bits() < to.bits()
                && from.as_const()?.len() > MAX_WIDENED_ELEMENTS,
        )
    };
    let unpacks = match patch.op(node) {
        OpKind::DequantizeLinear | OpKind::MsDequantizeLinear | OpKind::DequantizePacked | OpKind::Unpack => {
            true
        }
        OpKind::Cast | OpKind::CastLike => widens() == Some(true),
        _ => false,
    };
    unpacks && patch.round.has(node, Trait::FeedsComputation)
}

/// Folds a node that cannot fail into a constant that is computed when it is written.
fn defer(patch: &mut Patch, node: NodeId) -> Option<()> {
    let slots = patch.graph()[node].clone();
    let &[Some(result)] = slots.outputs() else { return None };
    let on_floats =
        slots.used_values().chain([result]).all(|value| patch.elem(value).is_some_and(ElemType::is_float));
    let cannot_fail = match patch.analysis.inspect(patch.model, node, |op, cx| Ok(op.flow(cx)))? {
        Flow::Elementwise => on_floats,
        _ => matches!(slots.op, OpKind::Transpose | OpKind::Concat | OpKind::Slice),
    };
    let work =
        1 + slots.used_values().filter_map(|value| patch.round.deferred_work.get(&value)).sum::<usize>();
    if !cannot_fail || work > MAX_DEFERRED_WORK {
        return None;
    }

    // The node alone, as a model of its own that outlives this one's graph.
    let mut model = Model::new(patch.model.ir_version, patch.model.opsets.clone());
    let (graph, main) = (&mut model.graph, model.main);
    let copy = graph.add_node(main, slots.op, &[]);
    for &slot in slots.inputs() {
        let constant = match slot {
            Some(value) => Some(graph.add_constant(main, "".into(), patch.tensor(value)?.clone())),
            None => None,
        };
        graph.push_input(copy, constant);
    }
    graph[copy].attributes = slots.attributes;
    let output = graph.add_result(copy, "".into());
    graph.add_output(main, output, Port::default());

    let subject = describe_node(patch.graph(), node);
    let tensor = Tensor::deferred(patch.elem(result)?, &patch.fact(result).sizes()?, move || {
        let facts = Analysis::default()
            .with_engine(&model, Effort::Fold(usize::MAX), |engine, frame| engine.region(main, &[], frame));
        facts
            .first()
            .and_then(Fact::as_const)
            .ok_or_else(|| Error::Invalid(format!("{subject} cannot be folded")))?
            .array()
    });
    let constant = patch.constant(tensor);
    patch.round.deferred_work.insert(constant, work);
    patch.replace(result, constant)
}
