//! How many elements and bytes a value has.

use itertools::Itertools;
use shapewright_dim::{Dim, Dims};
use shapewright_ir::ElemType;

use crate::Fact;
use crate::fact::{Container, VARIES};

/// A count, or the reason why it is unknown.
pub(super) type Count = Result<Dim, &'static str>;

pub(super) fn elements(fact: &Fact, d: &Dims) -> Count {
    sum_over_tensors(fact, d, &|_, count| Ok(count))
}

pub(super) fn bytes(fact: &Fact, d: &Dims) -> Count {
    sum_over_tensors(fact, d, &|elem, count| match elem.map(ElemType::bits) {
        None => Err("an element type is unknown"),
        Some(0) => Err("strings have no fixed size"),
        Some(bits) if bits % 8 == 0 => Ok(d.mul(count, bits / 8)),
        Some(bits) => Ok(d.ceil_div(d.mul(count, bits), 8)),
    })
}

/// Adds up what `measure` makes of the type and the number of elements of each tensor in `fact`.
fn sum_over_tensors(fact: &Fact, d: &Dims, measure: &dyn Fn(Option<ElemType>, Dim) -> Count) -> Count {
    let inner = |item| sum_over_tensors(item, d, measure);
    match (fact.container.as_deref(), fact.dims()) {
        (None, None) => Err("a shape is unknown"),
        (None, Some(shape)) if shape.contains(&VARIES.into()) => {
            Err("the items of a sequence differ in size")
        }
        (None, Some(shape)) => measure(fact.elem, d.product(shape.iter().copied())),
        (Some(Container::Sequence { items: Some(items), .. }), _) => {
            items.iter().map(inner).process_results(|counts| d.sum(counts))
        }
        (Some(Container::Sequence { item, len, .. }), _) => Ok(d.mul(*len, inner(item)?)),
        (Some(Container::Optional { present: Some(false), .. }), _) => Ok(Dim::ZERO),
        (Some(Container::Optional { item, .. }), _) => inner(item),
        (Some(Container::Map { .. }), _) => Err("maps have no fixed size"),
    }
}
