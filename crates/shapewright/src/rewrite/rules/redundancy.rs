//! Nodes that compute what is there already.

use OpKind::*;

use super::prelude::*;

pub(in crate::rewrite) const MERGE_DUPLICATES: Rewrite = Rewrite {
    name: "merge-duplicates",
    summary: "Computes a common subexpression once",
    roots: &[],
    apply: merge_duplicates,
};

pub(super) static REWRITES: &[Rewrite] = &[
    Rewrite {
        name: "remove-no-op",
        summary: "Removes a node that gives its operand back, such as a Reshape to the same shape",
        roots: &[
            Identity, Reshape, Flatten, Squeeze, Unsqueeze, Expand, Tile, Cast, CastLike, Dropout, Concat,
            Split, Sum, Mean, Max, Min,
        ],
        apply: remove_no_op,
    },
    MERGE_DUPLICATES,
];

fn remove_no_op(patch: &mut Patch, node: NodeId) -> Option<()> {
    let (data, result) = (patch.input(node, 0)?, patch.output(node)?);
    let slots = &patch.graph()[node];
    let is_no_op = match slots.op {
        Identity => !patch.graph().needs_copy(data, result),
        Cast | CastLike => patch.elem(data)? == patch.elem(result)?,
        Concat | Sum | Mean | Max | Min => slots.inputs().len() == 1,
        Split => slots.outputs().len() == 1,
        Dropout => {
            let mask_is_used = slots.output(1).is_some_and(|mask| !patch.graph()[mask].uses().is_empty());
            let trains = slots.input(2).is_some_and(|mode| patch.number(mode) != Some(0.0));
            !mask_is_used && !trains && patch.attrs(node)?.get("is_test").unwrap_or(true)
        }
        _ => patch.same_shape(data, result),
    };
    is_no_op.then(|| patch.replace(result, data))?
}

fn merge_duplicates(patch: &mut Patch, node: NodeId) -> Option<()> {
    let twin =
        patch.round.duplicates.twin(&patch.model.graph, node).filter(|&twin| patch.is_understood(twin))?;
    let pairs: Vec<_> = patch.graph()[node].results().zip(patch.graph()[twin].results()).collect();
    if patch.op(node) == Identity && pairs.iter().any(|&(own, theirs)| patch.graph().needs_copy(theirs, own))
    {
        return None;
    }
    pairs.into_iter().try_for_each(|(own, theirs)| patch.replace(own, theirs))
}
