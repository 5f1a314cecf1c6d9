//! The arithmetic around attention: rotary embeddings, and heads that are repeated or split.

use OpKind::*;

use super::layers::copy_changing;
use super::terms::{argument, either, operands};
use crate::rewrite::rules::prelude::*;

pub static REWRITES: &[Rewrite] = &[
    Rewrite {
        name: "move-signs-to-table",
        summary: "Negates part of a table that several products share, in place of part of each other operand",
        roots: &[Mul],
        apply: move_signs_to_table,
    },
    Rewrite {
        name: "share-attention-heads",
        summary: "Lets Attention share the heads of its key and value, in place of repeating them",
        roots: &[Attention],
        apply: share_attention_heads,
    },
];

/// `Concat(-a, b) * table` is `Concat(a, b) * (table * signs)`, and the latter factor is then shared.
fn move_signs_to_table(patch: &mut Patch, node: NodeId) -> Option<()> {
    let (concat, joined, table) = either(operands(patch, node)?, |joined, table| {
        Some((patch.private_producer(joined, Concat).filter(|_| joined != table)?, joined, table))
    })?;
    let (rank, elem) = (patch.rank(joined)?, patch.elem(joined).filter(|elem| elem.is_float())?);
    let columns = patch.shape(joined)?.last()?.as_size().filter(|&size| size <= 1024)?;
    let is_last = [-1, rank as i64 - 1].contains(&patch.attrs(concat)?.get("axis")?);
    if !is_last || patch.graph()[table].uses().len() < 2 || *patch.shape(table)?.last()? != columns as i64 {
        return None;
    }
    let (mut parts, mut signs) = (Vec::new(), Vec::new());
    for part in patch.graph()[concat].used_values() {
        let negated = argument(patch, part, Neg);
        signs.extend(vec![if negated.is_some() { -1.0 } else { 1.0 }; patch.shape(part)?.last()?.as_size()?]);
        parts.push(negated.unwrap_or(part));
    }
    if !signs.contains(&-1.0) {
        return None;
    }
    let signs = patch.constant(Array::from_numbers::<f64>(elem, &[columns], signs));
    let (joined, table) = (patch.concat(&parts, rank - 1)?, patch.add(Mul, &[table, signs], [])?);
    let product = patch.add(Mul, &[joined, table], [])?;
    patch.replace_root(product)
}

/// The `[batch, heads, length, size]` tensor of which `value` repeats each head in place.
fn unrepeated(patch: &Patch, value: ValueId) -> Option<ValueId> {
    let expanded = patch.input(patch.producer(value, Reshape)?, 0)?;
    let spread = patch.input(patch.producer(expanded, Expand)?, 0)?;
    let heads = patch.input(patch.producer(spread, Unsqueeze).or(patch.producer(spread, Reshape))?, 0)?;
    let (&[batch, count, length, size], &[_, _, copies, _, _]) =
        (patch.shape(heads)?, patch.shape(expanded)?)
    else {
        return None;
    };
    let has_shape =
        |value: ValueId, shape: &[Dim]| patch.shape(value).is_some_and(|own| patch.same_dims(own, shape));
    let repeats = has_shape(spread, &[batch, count, Dim::ONE, length, size])
        && has_shape(expanded, &[batch, count, copies, length, size])
        && has_shape(value, &[batch, patch.dims().mul(count, copies), length, size]);
    (repeats && patch.dims().is_le(1, copies)).then_some(heads)
}

fn share_attention_heads(patch: &mut Patch, node: NodeId) -> Option<()> {
    let (key, value) = (unrepeated(patch, patch.input(node, 1)?)?, unrepeated(patch, patch.input(node, 2)?)?);
    let slots = &patch.graph()[node];
    let has_cache = slots.input(4).is_some() || slots.results().count() > 1;
    if has_cache
        || slots.attribute("kv_num_heads").is_some()
        || patch.shape(key)?[1] != patch.shape(value)?[1]
    {
        return None;
    }
    let result = copy_changing(patch, node, &[(1, key), (2, value)])?;
    patch.replace_root(result)
}
