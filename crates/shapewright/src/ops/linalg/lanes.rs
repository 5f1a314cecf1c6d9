//! The elements that an operator combines along some axes, laid out as contiguous runs.

use crate::ops::prelude::*;

/// An array's axes in an order that puts the chosen ones last. A lane is one run along those.
pub struct Lanes {
    order: Sizes,
    /// The sizes of the other axes.
    outer: Sizes,
    pub length: usize,
}

impl Lanes {
    /// `axes` are distinct positions in `shape`.
    pub fn along(shape: &[usize], axes: &[usize]) -> Self {
        let others: Sizes = (0..shape.len()).filter(|axis| !axes.contains(axis)).collect();
        let sizes = |axes: &[usize]| axes.iter().map(|&axis| shape[axis]).collect::<Sizes>();
        Self {
            order: others.iter().chain(axes).copied().collect(),
            outer: sizes(&others),
            length: layout::product(&sizes(axes)),
        }
    }

    /// The elements of `x`, lane after lane.
    pub fn gather(&self, x: &Array) -> Array {
        if self.order.is_sorted() { x.clone() } else { x.transposed(&self.order) }
    }

    /// The inverse of [`Lanes::gather`].
    pub fn scatter(&self, gathered: Array) -> Array {
        if self.order.is_sorted() {
            return gathered;
        }
        let mut back: Sizes = (0..self.order.len()).collect();
        back.sort_by_key(|&position| self.order[position]);
        gathered.transposed(&back)
    }

    /// Each lane of the gathered `values`, even if the lanes are empty.
    pub fn split<'a, T>(&self, values: &'a [T]) -> impl Iterator<Item = &'a [T]> {
        (0..layout::product(&self.outer)).map(move |lane| &values[lane * self.length..][..self.length])
    }

    /// `x` after `change` has been applied to each lane.
    pub fn map<T: Number>(&self, x: &Array, change: impl FnMut(&mut [T])) -> Array {
        let gathered = self.gather(x);
        let mut values = gathered.to::<T>().into_owned();
        values.chunks_exact_mut(self.length.max(1)).for_each(change);
        self.scatter(Array::from_numbers(x.elem(), gathered.shape(), values))
    }
}

/// The sum of `term` over `lane`, in double precision.
pub fn total<T: Number>(lane: &[T], term: impl Fn(f64) -> f64) -> f64 {
    // Separate sums let the additions overlap.
    let mut sums = [0.0; 4];
    let (groups, rest) = lane.as_chunks::<4>();
    for group in groups {
        (0..4).for_each(|index| sums[index] += term(group[index].to_f64()));
    }
    rest.iter().map(|value| term(value.to_f64())).chain(sums).sum()
}

/// `log(sum(exp(lane)))`, without overflow.
pub fn log_sum_exp<T: Number>(lane: &[T]) -> f64 {
    let peak = lane.iter().map(|value| value.to_f64()).fold(f64::NEG_INFINITY, f64::max);
    let shift = if peak.is_finite() { peak } else { 0.0 };
    shift + total(lane, |value| (value - shift).exp()).ln()
}

/// The position of the first of the greatest or the least elements, with `last` of the last.
pub fn extreme_position<T: Number>(lane: &[T], greatest: bool, last: bool) -> usize {
    (1..lane.len()).fold(0, |best, next| {
        let (low, high) = if greatest { (lane[best], lane[next]) } else { (lane[next], lane[best]) };
        if low < high || (last && low == high) { next } else { best }
    })
}

/// Where NaN ranks is up to the runtime, and may even depend on its position.
pub fn expect_ordered<T: Number>(cx: &Eval, values: &[T]) -> Result<()> {
    if values.iter().any(|value| value.to_f64().is_nan()) {
        cx.runtime_decides("runtimes differ in how they rank NaN")?;
    }
    Ok(())
}
