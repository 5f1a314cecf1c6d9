use super::lanes::Lanes;
use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__Det.html>
pub struct Det;

impl Op for Det {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let x = cx.input(0);
        let shape = x.require_min_rank(2)?;
        let (batch, matrix) = shape.split_at(shape.len() - 2);
        cx.require(cx.dims.eq(matrix[0], matrix[1]), || x.mismatch("hold square matrices"))?;
        cx.output(0, batch)
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let x = cx.array(0)?;
        let size = x.shape()[x.rank() - 1];
        // The work is cubic.
        cx.afford(&[x.len(), size.div_ceil(64)])?;
        let matrices = Lanes::along(x.shape(), &[x.rank() - 2, x.rank() - 1]);
        cx.finish(matrices.split(&x.to::<f64>()).map(|matrix| determinant(matrix, size)).collect())
    }
}

/// Gaussian elimination with partial pivoting.
fn determinant(matrix: &[f64], size: usize) -> f64 {
    let mut rows: Vec<Vec<f64>> = matrix.chunks(size.max(1)).map(<[f64]>::to_vec).collect();
    let mut result = 1.0;
    for column in (0..size).rev() {
        let magnitude = |row: usize| rows[row][column].abs();
        let best = (0..=column).max_by(|&a, &b| magnitude(a).total_cmp(&magnitude(b))).unwrap_or(column);
        let pivot = rows.swap_remove(best);
        if pivot[column] == 0.0 {
            return 0.0;
        }
        result *= if best == column { pivot[column] } else { -pivot[column] };
        for row in &mut rows {
            let factor = row[column] / pivot[column];
            row[..column].iter_mut().zip(&pivot).for_each(|(value, &above)| *value -= factor * above);
        }
    }
    result
}
