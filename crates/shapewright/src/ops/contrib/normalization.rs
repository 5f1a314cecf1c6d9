//! Normalisations fused with what comes before them.

use crate::ops::prelude::*;

/// `SkipLayerNormalization` and `SkipSimplifiedLayerNormalization`.
pub struct SkipNormalization;

impl Op for SkipNormalization {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (x, skip) = (cx.input(0), cx.input(1));
        let (leading, rows, features) = match x.shape()? {
            [leading @ .., rows, features] if leading.len() <= 1 => (leading, *rows, *features),
            _ => return Err(x.mismatch("have rank 2 or 3").into()),
        };
        // ONNX Runtime cycles through the batch of `skip`, whatever its size.
        match skip.fact.dims() {
            Some(&[batch, _, _]) if !leading.is_empty() => skip.require_shape(&[batch, rows, features])?,
            _ => skip.require_shape(&[rows, features])?,
        }
        (2..5).try_for_each(|index| cx.input(index).require_shape(&[features]))?;
        let statistics = [leading, &[rows, Dim::ONE]].concat();
        cx.output_like(0, x)?;
        cx.output(1, &statistics)?;
        cx.output(2, &statistics)?;
        cx.output_like(3, x)
    }
}

/// `EmbedLayerNormalization` and `QEmbedLayerNormalization`.
pub struct EmbedNormalization;

const SEGMENT_IDS: usize = 1;
const WORDS: usize = 2;
const POSITIONS: usize = 3;
const SEGMENTS: usize = 4;
const GAMMA: usize = 5;
const BETA: usize = 6;
const MASK: usize = 7;
const POSITION_IDS: usize = 8;

impl Op for EmbedNormalization {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let ([batch, length], [_, features]) = (cx.input(0).dims()?, cx.input(WORDS).dims()?);
        cx.input(SEGMENT_IDS).require_shape(&[batch, length])?;
        cx.input(MASK).require_shape(&[batch, length])?;
        cx.input(GAMMA).require_shape(&[features])?;
        cx.input(BETA).require_shape(&[features])?;
        let position_ids =
            cx.optional_input(POSITION_IDS).filter(|_| cx.attrs.op == OpKind::MsEmbedLayerNormalization);
        let lookups = [
            (WORDS, cx.optional_input(0)),
            (POSITIONS, position_ids),
            (SEGMENTS, cx.optional_input(SEGMENT_IDS)),
        ];
        for (table, ids) in lookups {
            let Some(table) = cx.optional_input(table) else { continue };
            let [rows, _] = table.dims()?;
            table.require_shape(&[rows, features])?;
            ids.map_or(Ok(()), |ids| ids.require_indices_within(rows))?;
        }
        if position_ids.is_none() {
            super::require_positions(cx, cx.input(POSITIONS), length, cx.dims.eq(batch, 0))?;
        }
        cx.output(0, [batch, length, features])?;
        cx.output(1, [batch])?;
        cx.output(2, [batch, length, features])
    }
}

/// `GroupNorm` and `SkipGroupNorm`.
pub struct GroupNorm {
    pub groups: i64,
    pub channels_last: bool,
}

impl Op for GroupNorm {
    fn parse(node: &Attrs) -> Result<Self> {
        let groups = node.require("groups")?;
        ensure!(groups > 0, "has {groups} `groups`, but needs at least one");
        Ok(Self { groups, channels_last: node.flag("channels_last") })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (d, shape) = (cx.dims, cx.input(0).require_rank(4)?);
        let channels = shape[if self.channels_last { 3 } else { 1 }];
        cx.require(d.eq(d.rem(channels, self.groups), 0), || {
            invalid!("cannot divide {} channels into {} groups", d.show(channels), self.groups)
                .label(0, format!("has {} channels", d.show(channels)))
        })?;
        [1, 2, 4].into_iter().try_for_each(|index| cx.input(index).require_shape(&[channels]))?;
        cx.output(0, &shape)?;
        cx.output(1, &shape)
    }
}
