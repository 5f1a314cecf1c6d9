//! Preprocessors of numeric features.

use super::{list, require_vector, rows, rows_and_features};
use crate::ops::prelude::*;

/// The number of features that per-feature parameters are counted against.
fn feature_count<T: Copy>(shape: &[T]) -> T {
    shape[1.min(shape.len() - 1)]
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_ArrayFeatureExtractor.html>
pub struct ArrayFeatureExtractor;

impl Op for ArrayFeatureExtractor {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (shape, indices) = (cx.input(0).require_min_rank(1)?, cx.input(1));
        let (rows, features) = shape.split_at(shape.len() - 1);
        indices.require_indices_within(features[0])?;
        let count = indices.count().unwrap_or_else(|_| cx.dims.unknown("the rank of an operand is unknown"));
        // A vector is one row, as it is to the models.
        cx.output(0, [if rows.is_empty() { &[Dim::ONE] } else { rows }, &[count]].concat())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (x, indices) = (cx.array(0)?, cx.array(1)?.to::<i64>());
        let features = x.shape()[x.rank() - 1];
        if let Some(index) = indices.iter().find(|&&index| index as usize >= features) {
            return Err(
                invalid!("has the index {index}, which is out of range for {features} features").into()
            );
        }
        let starts = itertools::iproduct!((0..x.len()).step_by(features.max(1)), indices.iter());
        let starts: Vec<usize> = starts.map(|(row, &index)| row + index as usize).collect();
        Ok(x.take(&cx.output_sizes(0)?, 1, &starts).into())
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Moves(&[0])
    }
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_Binarizer.html>
pub struct Binarizer {
    threshold: f32,
}

impl Op for Binarizer {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { threshold: node.require("threshold")? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.output_like(0, cx.input(0))
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        cx.finish(
            cx.array(0)?.to::<f64>().iter().map(|&value| i64::from(value > self.threshold.into())).collect(),
        )
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Elementwise
    }
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_FeatureVectorizer.html>
pub struct FeatureVectorizer {
    widths: Vec<i64>,
}

impl Op for FeatureVectorizer {
    fn parse(node: &Attrs) -> Result<Self> {
        let widths: Vec<i64> = node.require("inputdimensions")?;
        ensure!(widths.iter().all(|&width| width >= 0), "has a negative size in `inputdimensions`");
        Ok(Self { widths })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (given, listed) = (cx.input_count(), self.widths.len());
        ensure!(given == listed, "has {given} operands, but {listed} sizes in `inputdimensions`");
        let rows = match cx.input(0).require_min_rank(1) {
            Err(Stop::Unknown(reason)) => cx.dims.unknown(reason),
            shape => shape.map(|shape| if shape.len() == 1 { Dim::ONE } else { shape[0] })?,
        };
        cx.output(0, [rows, cx.dims.sum(self.widths.iter().map(|&width| width.into()))])
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (shape, mut column) = (cx.output_sizes(0)?, 0);
        let mut result = Array::zeros(ElemType::F32, &shape);
        for (x, &width) in cx.arrays().zip(&self.widths) {
            if (if x.rank() > 1 { x.shape()[0] } else { 1 }) != shape[0] {
                return Err(Stop::Unknown("its operands differ in their number of rows"));
            }
            // Each operand is cut or filled with zeros to its width.
            let features = x.len() / shape[0].max(1);
            let rows = (0..shape[0].min(result.len())).map(|row| (row * shape[1] + column, row * features));
            result.put(&x.converted(ElemType::F32), features.min(width as usize), &mut { rows });
            column += width as usize;
        }
        Ok(result.into())
    }
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_Imputer.html>
pub struct Imputer {
    imputed: Array,
}

impl Op for Imputer {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { imputed: require_vector(node, &["imputed_value_floats", "imputed_value_int64s"])? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.output_like(0, cx.input(0))
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let x = cx.array(0)?;
        let fits = self.imputed.len() == 1
            || (matches!(x.rank(), 1 | 2) && feature_count(x.shape()) == self.imputed.len());
        if !fits || x.elem().is_float() != self.imputed.elem().is_float() {
            return Err(Stop::Unknown("its imputed values do not match the features"));
        }
        let name = if x.elem().is_float() { "replaced_value_float" } else { "replaced_value_int64" };
        let missing = super::keys(&require_vector(&cx.attrs, &[name])?);
        let places = super::keys(x).into_iter().enumerate().filter(|(_, key)| missing.contains(key));
        let mut result = x.clone();
        result.put(
            &self.imputed.converted(x.elem()),
            1,
            &mut places.map(|(at, _)| (at, at % self.imputed.len())),
        );
        Ok(result.into())
    }
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_Normalizer.html>
#[derive(Clone, Copy)]
pub enum Normalizer {
    Max,
    L1,
    L2,
}

impl Op for Normalizer {
    fn parse(node: &Attrs) -> Result<Self> {
        node.choice("norm", &[("MAX", Self::Max), ("L1", Self::L1), ("L2", Self::L2)])
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        rows_and_features(cx)?;
        cx.output_like(0, cx.input(0))
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let normalized = |row: Vec<f64>| {
            let norm = match self {
                Self::Max => row.iter().copied().fold(f64::MIN, f64::max),
                Self::L1 => row.iter().map(|value| value.abs()).sum(),
                Self::L2 => row.iter().map(|value| value * value).sum::<f64>().sqrt(),
            };
            row.into_iter().map(move |value| if norm == 0.0 { value } else { value / norm })
        };
        cx.finish(rows(cx)?.into_iter().flat_map(normalized).collect())
    }
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_Scaler.html>
pub struct Scaler {
    /// The number of scales, and of offsets.
    count: usize,
}

impl Op for Scaler {
    fn parse(node: &Attrs) -> Result<Self> {
        let [scales, offsets] = ["scale", "offset"].map(|name| list::<f32>(node, name).len());
        ensure!(
            scales == offsets && scales > 0,
            "needs as many scales as offsets, but has {scales} and {offsets}"
        );
        Ok(Self { count: scales })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (x, count) = (cx.input(0), self.count);
        let shape = x.require_min_rank(1)?;
        if count > 1 {
            let problem = || x.mismatch(format_args!("have a feature for each of the {count} scales"));
            cx.require(cx.dims.eq(feature_count(shape), count), problem)?;
        }
        cx.output(0, shape)
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let x = cx.array(0)?;
        let parameters = list::<f32>(&cx.attrs, "offset").iter().zip(list::<f32>(&cx.attrs, "scale")).cycle();
        with_float!(x.elem(), |T| {
            let scaled =
                |(&value, (&offset, &scale)): (&T, (&f32, &f32))| (value - T::from(offset)) * T::from(scale);
            cx.finish(x.to::<T>().iter().zip(parameters).map(scaled).collect())
        })
    }
}
