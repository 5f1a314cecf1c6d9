//! Attention over queries, keys and values that come as operands.

use crate::ops::nn::attention::heads::{Extents, Heads, head_count, head_size, pair, require_groups};
use crate::ops::prelude::*;

/// Queries, keys and values that lie side by side in the features of the first operand.
fn packed_together(cx: &Infer, query_heads: i64, key_heads: i64) -> Result<Extents> {
    let (d, operand) = (cx.dims, cx.input(0));
    let [batch, length, width] = operand.dims()?;
    let size = head_size(cx, operand, width, d.add(query_heads, d.mul(key_heads, 2)))?;
    let heads = |count: i64| Heads { operand, batch, count: count.into(), length, size };
    Extents::of(cx, [query_heads, key_heads, key_heads].map(heads))
}

/// `MultiHeadAttention` and `DecoderMaskedMultiHeadAttention`.
pub struct MultiHeadAttention {
    pub heads: i64,
}

impl MultiHeadAttention {
    /// The sizes, with past keys counted among the keys, and the length of the present caches.
    fn extents(&self, cx: &Infer) -> Result<(Extents, Dim)> {
        let (d, query) = (cx.dims, cx.input(0));
        // `[batch, length, heads, parts, size]` holds keys and values, and perhaps queries before them.
        let interleaved = |index: usize, parts: i64| {
            let (operand, count) = (cx.input(index), Dim::from(self.heads));
            let [batch, length, _, _, size] = operand.dims()?;
            operand.require_shape(&[batch, length, count, parts.into(), size])?;
            Ok::<_, Stop>(Heads { operand, batch, count, length, size })
        };
        let separate = |index: usize| match cx.input(index) {
            operand if operand.rank()? == 4 => Heads::split(operand),
            operand => Heads::packed(cx, operand, self.heads),
        };
        let queries = || Heads::packed(cx, query, self.heads);
        let new = match (cx.optional_input(1), cx.optional_input(2)) {
            (None, _) if query.rank()? == 5 => Extents::of(cx, [interleaved(0, 3)?; 3])?,
            (None, _) => packed_together(cx, self.heads, self.heads)?,
            (Some(_), None) => Extents::of(cx, [queries()?, interleaved(1, 2)?, interleaved(1, 2)?])?,
            (Some(_), Some(_)) => Extents::of(cx, [queries()?, separate(1)?, separate(2)?])?,
        };
        let past = if cx.attrs.op == OpKind::MsMultiHeadAttention { 6 } else { 5 };
        let capacity = new.past_length(cx, past)?;
        // An operand that says how much of the cache is filled means that it is updated in place.
        let filled = cx.optional_input(past).and(cx.optional_input(past + 2));
        let keys = d.add(filled.map_or(Ok(capacity), Operand::value)?, new.keys);
        Ok((Extents { keys, ..new }, if filled.is_some() { capacity } else { keys }))
    }
}

impl Op for MultiHeadAttention {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { heads: head_count(node, "num_heads")? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (extents, present) = self.extents(cx)?;
        cx.output(0, extents.packed_result(cx.dims))?;
        extents.output_caches(cx, present)?;
        cx.output(3, extents.scores())
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        Ok(self.extents(cx)?.0.macs(cx.dims))
    }

    fn operations(&self, cx: &Infer) -> Result<Option<Dim>> {
        Ok(Some(self.extents(cx)?.0.operations(cx.dims)))
    }
}

/// `GroupQueryAttention`, and `SparseAttention`, whose cache is always of fixed length.
pub struct GroupQueryAttention {
    pub query_heads: i64,
    pub key_heads: i64,
    pub rotary: bool,
    /// The cache holds only a window of the sequence.
    pub sliding: bool,
}

const PAST: usize = 3;
const QUERY_LENGTHS: usize = 16;

impl GroupQueryAttention {
    /// The sizes without the past.
    fn new_extents(&self, cx: &Infer) -> Result<Extents> {
        let Some((key, value)) = pair(cx, 1)? else {
            return packed_together(cx, self.query_heads, self.key_heads);
        };
        let [k, v] = [key, value].map(|operand| Heads::packed(cx, operand, self.key_heads));
        let extents = Extents::of(cx, [Heads::packed(cx, cx.input(0), self.query_heads)?, k?, v?])?;
        let size = |operand: Operand, size| operand.has(size, "features per head");
        let size = cx.require_eq(size(key, extents.key_size), size(value, extents.value_size))?;
        Ok(Extents { key_size: size, value_size: size, ..extents })
    }

    fn total_length(cx: &Infer) -> Result<Dim> {
        cx.input(if cx.attrs.op == OpKind::MsSparseAttention { 7 } else { 6 }).value()
    }

    /// ONNX Runtime appends to a cache that is full, and writes into one that has room. The total
    /// length tells which it is, whether or not past and present share their memory.
    fn present_length(&self, cx: &Infer, new: Extents, past: Dim, total: Dim) -> Result<Dim> {
        let d = cx.dims;
        if self.sliding || cx.attrs.op == OpKind::MsSparseAttention {
            return Ok(past);
        }
        if cx.optional_input(QUERY_LENGTHS).is_none() && d.is_exact(total) {
            cx.require(d.any([d.eq(total, d.add(past, new.keys)), d.le(total, past)]), || {
                let (total, past, new) = (d.show(total), d.show(past), d.show(new.keys));
                invalid!("has a total length of {total}, which neither adds {new} to a cache of {past} nor fits in it")
                    .label(6, format!("is {total}"))
            })?;
        }
        Ok(d.max(past, total))
    }
}

impl Op for GroupQueryAttention {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self {
            query_heads: head_count(node, "num_heads")?,
            key_heads: head_count(node, "kv_num_heads")?,
            rotary: node.flag("do_rotary"),
            sliding: node.flag("sliding_window_cache"),
        })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let d = cx.dims;
        let (new, total) = (self.new_extents(cx)?, Self::total_length(cx)?);
        cx.output(0, new.packed_result(d))?;
        cx.output(3, Extents { keys: total, ..new }.scores())?;
        let cos = cx.optional_input(if cx.attrs.op == OpKind::MsSparseAttention { 9 } else { 7 });
        if let Some(cos) =
            cos.filter(|_| self.rotary && d.is_exact(total) && cx.optional_input(QUERY_LENGTHS).is_none())
        {
            super::require_positions(cx, cos, total, Cond::False)?;
        }
        // A quantised cache may hold two features in each element.
        let stored = |cache: Operand| match cx.attrs.given("kv_cache_bit_width") {
            Some(_) => Ok(Heads::split(cache)?.size),
            None => Ok::<_, Stop>(new.key_size),
        };
        let cache = match cx.optional_input(PAST) {
            Some(keys) => Extents { key_size: stored(keys)?, value_size: stored(cx.input(PAST + 1))?, ..new },
            None if cx.attrs.get::<&str>("k_quant_type").is_some_and(|kind| kind != "NONE") => {
                return Err(Stop::Unknown("its cache is quantised, and it has no past to show how"));
            }
            None => {
                let elem = cx.input(0).elem()?;
                [1, 2].into_iter().for_each(|index| cx.set_elem(index, elem));
                new
            }
        };
        let past = cache.past_length(cx, PAST)?;
        cache.output_caches(cx, self.present_length(cx, new, past, total)?)
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        Ok(Extents { keys: Self::total_length(cx)?, ..self.new_extents(cx)? }.macs(cx.dims))
    }

    fn operations(&self, cx: &Infer) -> Result<Option<Dim>> {
        Ok(Some(Extents { keys: Self::total_length(cx)?, ..self.new_extents(cx)? }.operations(cx.dims)))
    }
}

/// `PagedAttention` and `PackedMultiHeadAttention`: the tokens of all sequences share one axis.
pub struct RaggedAttention {
    pub query_heads: i64,
    pub key_heads: i64,
}

impl Op for RaggedAttention {
    fn parse(node: &Attrs) -> Result<Self> {
        let key_heads = if node.op == OpKind::MsPagedAttention { "kv_num_heads" } else { "num_heads" };
        Ok(Self { query_heads: head_count(node, "num_heads")?, key_heads: head_count(node, key_heads)? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (d, query) = (cx.dims, cx.input(0));
        require_groups(cx, self.query_heads.into(), self.key_heads.into())?;
        cx.output_like(1, cx.input(PAST))?;
        cx.output_like(2, cx.input(PAST + 1))?;
        let size_in = |operand: Operand, heads: Dim| head_size(cx, operand, operand.dims::<2>()?[1], heads);
        let tokens = query.require_min_rank(2)?[0];
        let size = match (cx.attrs.get::<i64>("v_head_size"), cx.optional_input(1), cx.optional_input(2)) {
            (Some(size @ 1..), ..) => size.into(),
            (_, _, Some(value)) => size_in(value, self.key_heads.into())?,
            (_, Some(_), None) => size_in(query, self.query_heads.into())?,
            _ if query.rank()? == 4 => query.dims::<4>()?[3],
            _ => size_in(query, d.add(self.query_heads, d.mul(self.key_heads, 2)))?,
        };
        cx.output(0, [tokens, d.mul(size, self.query_heads)])
    }

    fn macs(&self, _: &Infer) -> Result<Dim> {
        Err(super::RAGGED)
    }
}
