use super::{Array, ElemType, Sizes, Tensor, layout};
use crate::{Error, Extra, Result};

/// A constant that lists only its elements other than zero.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseTensor {
    pub shape: Sizes,
    pub values: Tensor,
    /// Flat positions `[count]`, or coordinates `[count, rank]`.
    pub indices: Tensor,
    pub extra: Extra,
}

impl SparseTensor {
    /// The flat position of each value. Fails if the parts do not fit together.
    pub fn positions(&self) -> Result<Vec<usize>> {
        let fail = |what: &str| Error::invalid(format!("a sparse tensor has {what}"));
        let total = layout::count(&self.shape).ok_or_else(|| fail("more elements than can be counted"))?;
        let sizes = match (self.values.shape(), self.indices.shape()) {
            ([0], _) => return Ok(Vec::new()),
            _ if !self.indices.elem().is_signed_int() => return Err(fail("indices that are not integers")),
            ([count], [listed]) if count == listed => &[total][..],
            ([count], [listed, rank]) if count == listed && *rank == self.shape.len().max(1) => {
                &self.shape[..]
            }
            _ => return Err(fail("indices that do not match its values")),
        };
        let flatten = |index: &[i64]| {
            index.iter().zip(sizes).try_fold(0usize, |flat, (&position, &size)| {
                let position = usize::try_from(position).ok().filter(|&position| position < size)?;
                flat.checked_mul(size)?.checked_add(position)
            })
        };
        let indices = self.indices.array()?;
        let positions: Option<_> = indices.to::<i64>().chunks(sizes.len().max(1)).map(flatten).collect();
        positions.ok_or_else(|| fail("an index out of range"))
    }

    pub fn elem(&self) -> ElemType {
        self.values.elem()
    }

    /// The dense form, built when its values are asked for.
    pub fn to_dense(&self) -> Tensor {
        let sparse = self.clone();
        Tensor::deferred(self.elem(), &self.shape, move || {
            let positions = sparse.positions()?;
            let mut dense = Array::zeros(sparse.elem(), &sparse.shape);
            dense.put(&sparse.values.array()?, 1, &mut positions.into_iter().zip(0..));
            Ok(dense)
        })
    }
}
