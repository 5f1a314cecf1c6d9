//! Attention that makes its queries, keys and values from one operand.

use crate::ops::nn::attention::heads::{Extents, head_count, head_size};
use crate::ops::prelude::*;

/// `Attention`, `QAttention`, `DecoderMaskedSelfAttention` and `PackedAttention`.
pub struct SelfAttention {
    pub heads: i64,
    /// The widths of queries, keys and values, unless each is a third of the weights.
    pub widths: Option<[i64; 3]>,
    pub shares_buffer: bool,
}

/// Where an operator has its optional operands.
struct Slots {
    mask: usize,
    past: usize,
    filled: usize,
}

impl SelfAttention {
    fn slots(cx: &Infer) -> Slots {
        match cx.attrs.op {
            OpKind::MsQAttention => Slots { mask: 5, past: 8, filled: usize::MAX },
            _ => Slots { mask: 3, past: 4, filled: 6 },
        }
    }

    /// Checks the projection of `features`, and gives the sizes of a key head and a value head.
    fn head_sizes(&self, cx: &Infer, features: Dim) -> Result<[Dim; 2]> {
        let (d, weights) = (cx.dims, cx.input(1));
        let [rows, columns] = weights.dims()?;
        cx.require_eq(cx.input(0).has(features, "features"), weights.has(rows, "rows"))?;
        cx.input(2).require_shape(&[columns])?;
        let Some(widths) = self.widths else {
            return Ok([head_size(cx, weights, columns, d.mul(self.heads, 3))?; 2]);
        };
        weights.require_shape(&[rows, d.sum(widths.map(Dim::from))])?;
        Ok([widths[1], widths[2]].map(|width| (width / self.heads).into()))
    }

    /// The sizes, with past keys counted among the keys, and the length of the present cache.
    fn extents(&self, cx: &Infer) -> Result<(Extents, Dim)> {
        let (d, slots, heads) = (cx.dims, Self::slots(cx), Dim::from(self.heads));
        let [batch, queries, features] = cx.input(0).dims()?;
        let [key_size, value_size] = self.head_sizes(cx, features)?;
        let (mut keys, mut present) = (queries, queries);
        if let Some(past) = cx.optional_input(slots.past) {
            let [_, _, _, length, _] = past.dims()?;
            past.require_shape(&[2.into(), batch, heads, length, key_size])?;
            let filled = cx.optional_input(slots.filled).filter(|_| self.shares_buffer);
            keys = d.add(filled.map_or(Ok(length), Operand::value)?, queries);
            present = if filled.is_some() { length } else { keys };
        }
        Ok((
            Extents { batch, query_heads: heads, key_heads: heads, queries, keys, key_size, value_size },
            present,
        ))
    }
}

fn check_mask(cx: &Infer, mask: Operand, Extents { batch, queries, keys, .. }: Extents) -> Result<()> {
    let d = cx.dims;
    match mask.fact.dims() {
        Some(&[length]) => {
            let lengths = [batch, d.mul(batch, 2), d.add(d.mul(batch, 3), 2)];
            cx.require(d.any(lengths.map(|allowed| d.eq(length, allowed))), || {
                let [a, b, c] = lengths.map(|allowed| d.show(allowed));
                mask.mismatch(format_args!("have {a}, {b} or {c} elements"))
            })
        }
        Some([_, _]) => mask.require_broadcasts_to(&[batch, keys]),
        Some([_, _, _]) => mask.require_shape(&[batch, queries, keys]),
        _ => Ok(()),
    }
}

impl Op for SelfAttention {
    fn parse(node: &Attrs) -> Result<Self> {
        let heads = head_count(node, "num_heads")?;
        let widths = match node.get::<&[i64]>("qkv_hidden_sizes").unwrap_or_default() {
            [] => None,
            &[q, k, v] if q == k && [k, v].iter().all(|&width| width > 0 && width % heads == 0) => {
                Some([q, k, v])
            }
            other => {
                let need = format!("three positive multiples of {heads}, the first two equal");
                return Err(invalid!("needs {need}, in `qkv_hidden_sizes`, but has {other:?}").into());
            }
        };
        Ok(Self { heads, widths, shares_buffer: node.flag("past_present_share_buffer") })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        if cx.attrs.op == OpKind::MsPackedAttention {
            let [tokens, features] = cx.input(0).dims()?;
            return cx.output(0, [tokens, cx.dims.mul(self.head_sizes(cx, features)?[1], self.heads)]);
        }
        let (extents, present) = self.extents(cx)?;
        if let Some(mask) = cx.optional_input(Self::slots(cx).mask).filter(|_| !self.shares_buffer) {
            check_mask(cx, mask, extents)?;
        }
        cx.output(0, extents.packed_result(cx.dims))?;
        cx.output(1, [2.into(), extents.batch, extents.key_heads, present, extents.key_size])
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        if cx.attrs.op == OpKind::MsPackedAttention {
            return Err(super::RAGGED);
        }
        let (d, (extents, _)) = (cx.dims, self.extents(cx)?);
        Ok(d.add(d.product([extents.batch, extents.queries, cx.input(1).count()?]), extents.macs(d)))
    }
}
