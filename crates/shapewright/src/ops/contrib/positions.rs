//! Operators that look up or rearrange the positions of a sequence.

use crate::ops::nn::attention::heads::head_count;
use crate::ops::prelude::*;

/// Requires `table` to have a row for each of `length` positions, except where `unless` holds.
pub fn require_positions(cx: &Infer, table: Operand, length: Dim, unless: Cond) -> Result<()> {
    let (d, [rows, _]) = (cx.dims, table.dims()?);
    cx.require(d.any([unless, d.le(length, rows)]), || {
        invalid!("needs {} positions, but {} has {}", d.show(length), table.name(), d.show(rows))
            .label(table.index, format!("has {} rows", d.show(rows)))
    })
}

/// `RotaryEmbedding`.
pub struct RotaryEmbedding {
    /// The sequences of the batch lie end to end, so their lengths are not that of an axis.
    pub ragged: bool,
}

impl Op for RotaryEmbedding {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { ragged: node.flag("is_packed_batching") })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let [x, positions, cos, sin] = [0, 1, 2, 3].map(|index| cx.input(index));
        cx.output_like(0, x)?;
        let (&[batch, length, _] | &[batch, _, length, _]) = x.shape()? else {
            return Err(x.mismatch("have rank 3 or 4").into());
        };
        let table: [Dim; 2] = cos.dims()?;
        sin.require_shape(&table)?;
        if self.ragged {
            return Ok(());
        }
        require_positions(cx, cos, length, Cond::False)?;
        if positions.rank()? == 2 {
            positions.require_shape(&[batch, length])?;
            return positions.require_indices_within(table[0]);
        }
        // A lone position is that of the first token.
        let (d, first) = (cx.dims, positions.value()?);
        if !d.is_exact(first) {
            return Ok(());
        }
        require_positions(cx, cos, d.add(first, length), d.eq(x.count()?, 0))
    }
}

/// `RemovePadding` and `RestorePadding`.
pub struct Padding;

impl Op for Padding {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let d = cx.dims;
        if cx.attrs.op == OpKind::MsRestorePadding {
            let ([_, features], [batch, length]) = (cx.input(0).dims()?, cx.input(1).dims()?);
            return cx.output(0, [batch, length, features]);
        }
        let [batch, length, features] = cx.input(0).dims()?;
        let tokens = d.unknown("it is the number of tokens that are not padding");
        d.assume(&d.le(tokens, d.mul(batch, length)));
        cx.output(0, [tokens, features])?;
        cx.output(1, [batch, length])?;
        cx.output(2, [d.add(batch, 1)])?;
        cx.output(3, [Dim::ONE])
    }
}

/// `RelativePositionBias`.
pub struct PositionBias;

impl Op for PositionBias {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let [_, heads] = cx.input(0).dims()?;
        cx.output(0, [Dim::ONE, heads, cx.input(1).value()?, cx.input(2).value()?])
    }
}

/// `GatedRelativePositionBias`.
pub struct GatedPositionBias {
    pub heads: i64,
}

impl Op for GatedPositionBias {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { heads: head_count(node, "num_heads")? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        // Packed tokens come with their offsets, which have the padded shape.
        let padded = cx.optional_input(6).unwrap_or(cx.input(0)).require_min_rank(2)?;
        cx.output(0, [padded[0], self.heads.into(), padded[1], padded[1]])
    }
}
