//! The sizes of operands that are divided into heads, and the rules that all attention shares.

use crate::ops::prelude::*;

/// An attribute that counts heads.
pub fn head_count(node: &Attrs, name: &str) -> Result<i64> {
    let count: i64 = node.require(name)?;
    ensure!(count > 0, "has a `{name}` of {count}, which must be positive");
    Ok(count)
}

/// The size of each of the `count` heads that lie side by side in `width` features of `operand`.
pub fn head_size(cx: &Infer, operand: Operand, width: Dim, count: impl Into<Dim>) -> Result<Dim> {
    let (d, count) = (cx.dims, count.into());
    cx.require(d.eq(d.rem(width, count), 0), || {
        invalid!(
            "cannot divide the {} features of {} among {} heads",
            d.show(width),
            operand.name(),
            d.show(count)
        )
        .label(operand.index, format!("has {} features", d.show(width)))
    })?;
    Ok(d.floor_div(width, count))
}

/// Requires that each key head serves the same number of query heads.
pub fn require_groups(cx: &Infer, query_heads: Dim, key_heads: Dim) -> Result<()> {
    let d = cx.dims;
    if query_heads == key_heads {
        return Ok(());
    }
    let even = if key_heads == 0 { d.eq(query_heads, 0) } else { d.eq(d.rem(query_heads, key_heads), 0) };
    cx.require(d.any([even, d.eq(query_heads, 0)]), || {
        invalid!(
            "cannot share {} key heads evenly among {} query heads",
            d.show(key_heads),
            d.show(query_heads)
        )
    })
}

/// Queries, keys or values.
#[derive(Clone, Copy)]
pub struct Heads<'a> {
    pub operand: Operand<'a>,
    pub batch: Dim,
    pub count: Dim,
    pub length: Dim,
    pub size: Dim,
}

impl<'a> Heads<'a> {
    /// From `[batch, count, length, size]`.
    pub fn split(operand: Operand<'a>) -> Result<Self> {
        let [batch, count, length, size] = operand.dims()?;
        Ok(Self { operand, batch, count, length, size })
    }

    /// From `[batch, length, count * size]`.
    pub fn packed(cx: &Infer, operand: Operand<'a>, count: i64) -> Result<Self> {
        let [batch, length, width] = operand.dims()?;
        Ok(Self { operand, batch, count: count.into(), length, size: head_size(cx, operand, width, count)? })
    }
}

/// The sizes of one attention.
#[derive(Clone, Copy)]
pub struct Extents {
    pub batch: Dim,
    pub query_heads: Dim,
    pub key_heads: Dim,
    pub queries: Dim,
    pub keys: Dim,
    pub key_size: Dim,
    pub value_size: Dim,
}

impl Extents {
    /// Checks queries, keys and values against each other.
    pub fn of(cx: &Infer, [q, k, v]: [Heads; 3]) -> Result<Self> {
        let same = |a: Heads, b: Heads, size: fn(Heads) -> Dim, what| {
            cx.require_eq(a.operand.has(size(a), what), b.operand.has(size(b), what))
        };
        same(q, v, |heads| heads.batch, "sequences")?;
        let key_heads = same(k, v, |heads| heads.count, "heads")?;
        require_groups(cx, q.count, key_heads)?;
        Ok(Self {
            batch: same(q, k, |heads| heads.batch, "sequences")?,
            query_heads: q.count,
            key_heads,
            queries: q.length,
            keys: same(k, v, |heads| heads.length, "positions")?,
            key_size: same(q, k, |heads| heads.size, "features per head")?,
            value_size: v.size,
        })
    }

    /// The shapes of the keys and of the values, at `length` positions.
    pub fn caches(self, length: Dim) -> [[Dim; 4]; 2] {
        [self.key_size, self.value_size].map(|size| [self.batch, self.key_heads, length, size])
    }

    /// Checks the past keys at `index` and the past values after them, and gives their length.
    pub fn past_length(self, cx: &Infer, index: usize) -> Result<Dim> {
        let Some((keys, values)) = pair(cx, index)? else { return Ok(Dim::ZERO) };
        let length = Heads::split(keys)?.length;
        let [key_shape, value_shape] = self.caches(length);
        keys.require_shape(&key_shape)?;
        values.require_shape(&value_shape)?;
        Ok(length)
    }

    /// States the present keys and values, which are the second and third results.
    pub fn output_caches(self, cx: &Infer, length: Dim) -> Result<()> {
        let [keys, values] = self.caches(length);
        cx.output(1, keys)?;
        cx.output(2, values)
    }

    pub fn scores(self) -> [Dim; 4] {
        [self.batch, self.query_heads, self.queries, self.keys]
    }

    pub fn split_result(self) -> [Dim; 4] {
        [self.batch, self.query_heads, self.queries, self.value_size]
    }

    pub fn packed_result(self, d: &Dims) -> [Dim; 3] {
        [self.batch, self.queries, d.mul(self.query_heads, self.value_size)]
    }

    /// Every query meets every key and value: masks and windows are not deducted.
    pub fn macs(self, d: &Dims) -> Dim {
        d.mul(d.product(self.scores()), d.add(self.key_size, self.value_size))
    }

    /// Each score is scaled, and takes the five operations of a softmax.
    pub fn operations(self, d: &Dims) -> Dim {
        d.mul(d.product(self.scores()), 6)
    }
}

/// The operand at `index` and the next, which come together or not at all.
pub fn pair<'a>(cx: &'a Infer, index: usize) -> Result<Option<(Operand<'a>, Operand<'a>)>> {
    let (first, second) = (cx.optional_input(index), cx.optional_input(index + 1));
    ensure!(
        first.is_some() == second.is_some(),
        "needs both {} and {}, or neither",
        cx.input(index).name(),
        cx.input(index + 1).name()
    );
    Ok(first.zip(second))
}

/// `array` as `[batch, count, length, size]`, if it is `[batch, length, count * size]`.
pub fn split_heads(array: &Array, count: usize) -> Array {
    match *array.shape() {
        [batch, length, width] => {
            array.reshaped(&[batch, length, count, width / count]).transposed(&[0, 2, 1, 3])
        }
        _ => array.clone(),
    }
}

/// The way back from [`split_heads`], to a result of `shape`.
pub fn join_heads(array: Array, shape: &[usize]) -> Array {
    if shape.len() == 3 { array.transposed(&[0, 2, 1, 3]).reshaped(shape) } else { array }
}
