//! The matrix product that every evaluator shares.

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};
use shapewright_ir::tensor::Number;

use crate::ops::{Result, Stop};

/// Products with no more multiplications than this run in a plain loop, which starts no threads.
const SMALL_PRODUCT: usize = 1 << 16;

const MISFIT: Stop = Stop::Unknown("the factors of a matrix product do not fit");

/// A matrix within a slice. Values after its last element are ignored.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    values: &'a [T],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a, T> Matrix<'a, T> {
    /// Dense and row-major.
    pub fn new(values: &'a [T], rows: usize, columns: usize) -> Self {
        Self::strided(values, [rows, columns], [columns, 1])
    }

    /// The element in row `i` and column `j` is `values[i * strides[0] + j * strides[1]]`.
    pub fn strided(values: &'a [T], shape: [usize; 2], strides: [usize; 2]) -> Self {
        Self { values, shape, strides }
    }

    pub fn transposed(self) -> Self {
        let swap = |[first, second]: [usize; 2]| [second, first];
        Self::strided(self.values, swap(self.shape), swap(self.strides))
    }

    fn view(self) -> Result<ArrayView2<'a, T>> {
        ArrayView2::from_shape(self.shape.strides(self.strides), self.values).map_err(|_| MISFIT)
    }
}

/// Adds `a * b` to the dense, row-major matrix at the start of `sum`. Integers wrap.
pub fn add_product<T: Number>(a: Matrix<T>, b: Matrix<T>, sum: &mut [T]) -> Result<()> {
    let ([rows, depth], [b_rows, columns]) = (a.shape, b.shape);
    let sum = sum.get_mut(..rows.saturating_mul(columns)).filter(|_| depth == b_rows).ok_or(MISFIT)?;
    if sum.is_empty() || depth == 0 {
        return Ok(());
    }
    // Making the views checks that every element lies within its slice.
    let (a_view, b_view) = (a.view()?, b.view()?);
    if !T::ELEM.is_float() {
        add_rows(a, b, sum, |sum, x, y| {
            T::from_u64(sum.to_u64().wrapping_add(x.to_u64().wrapping_mul(y.to_u64())))
        });
    } else if sum.len().saturating_mul(depth) <= SMALL_PRODUCT {
        add_rows(a, b, sum, |sum, x, y| sum + x * y);
    } else {
        let mut sum = ArrayViewMut2::from_shape([rows, columns], sum).map_err(|_| MISFIT)?;
        general_mat_mul(T::one(), &a_view, &b_view, T::one(), &mut sum);
    }
    Ok(())
}

fn add_rows<T: Copy>(a: Matrix<T>, b: Matrix<T>, sum: &mut [T], accumulate: impl Fn(T, T, T) -> T) {
    let [depth, columns] = b.shape;
    for (row, sums) in sum.chunks_exact_mut(columns).enumerate() {
        for inner in 0..depth {
            let factor = a.values[row * a.strides[0] + inner * a.strides[1]];
            let b_row = &b.values[inner * b.strides[0]..];
            if b.strides[1] == 1 {
                sums.iter_mut().zip(b_row).for_each(|(sum, &value)| *sum = accumulate(*sum, factor, value));
            } else {
                for (column, sum) in sums.iter_mut().enumerate() {
                    *sum = accumulate(*sum, factor, b_row[column * b.strides[1]]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_library_and_the_loop_agree_on_transposed_factors() {
        let (rows, depth, columns) = (50, 40, 60);
        let integers: Vec<i64> = (0..depth * columns).map(|index| index as i64 % 13 - 6).collect();
        let floats: Vec<f32> = integers.iter().map(|&value| value as f32).collect();
        fn square<T: Number>(values: &[T], [rows, depth, columns]: [usize; 3]) -> Vec<i64> {
            let mut sum = vec![T::one(); rows * columns];
            let (a, b) = (Matrix::new(values, rows, depth), Matrix::new(values, columns, depth));
            add_product(a, b.transposed(), &mut sum).unwrap();
            sum.into_iter().map(T::to_i64).collect()
        }
        let exact = square(&integers, [rows, depth, columns]);
        assert_eq!(exact[0], 1 + integers[..depth].iter().map(|value| value * value).sum::<i64>());
        assert_eq!(square(&floats, [rows, depth, columns]), exact);
    }

    #[test]
    fn integers_wrap() {
        let mut sum = [1];
        add_product(Matrix::new(&[i64::MAX], 1, 1), Matrix::new(&[2], 1, 1), &mut sum).unwrap();
        assert_eq!(sum, [-1]);
    }

    #[test]
    fn a_short_slice_is_refused() {
        assert!(add_product(Matrix::new(&[1.0], 1, 2), Matrix::new(&[1.0; 2], 2, 1), &mut [0.0]).is_err());
    }
}
