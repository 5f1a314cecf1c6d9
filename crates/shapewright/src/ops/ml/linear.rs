//! Linear models.

use super::scores::{Transform, best, classify, dot, regress, state_classes};
use super::{class_labels, list, rows_and_features};
use crate::ops::prelude::*;

/// Requires enough coefficients for `scores` scores, and gives the number of rows.
/// ONNX Runtime ignores those that are left over.
fn check(cx: &Infer, scores: usize) -> Result<Dim> {
    let [rows, features] = rows_and_features(cx)?;
    let most = list::<f32>(&cx.attrs, "coefficients").len() / scores;
    let problem =
        || cx.input(0).mismatch(format_args!("have the {most} features that there are coefficients for"));
    cx.require(cx.dims.le(features, most), problem)?;
    Ok(rows)
}

fn raw_scores(node: &Attrs, row: &[f64], count: usize) -> Result<Vec<f64>> {
    let (weights, intercepts) = (list::<f32>(node, "coefficients"), list::<f32>(node, "intercepts"));
    if weights.len() != count * row.len() || ![0, count].contains(&intercepts.len()) {
        return Err(Stop::Unknown("its coefficients do not match the features"));
    }
    let score = |at: usize| {
        dot(row, &weights[at * row.len()..]) + f64::from(intercepts.get(at).copied().unwrap_or(0.0))
    };
    Ok((0..count).map(score).collect())
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_LinearClassifier.html>
pub struct LinearClassifier {
    labels: Array,
    scores: usize,
    transform: Transform,
}

impl LinearClassifier {
    /// Whether one score decides between two classes.
    fn is_binary(&self) -> bool {
        self.scores == 1 && self.labels.len() == 2
    }
}

impl Op for LinearClassifier {
    fn parse(node: &Attrs) -> Result<Self> {
        let (labels, intercepts) = (class_labels(node)?, list::<f32>(node, "intercepts").len());
        let scores = if intercepts == 0 { labels.len() } else { intercepts };
        Ok(Self { labels, scores, transform: Transform::parse(node)? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        state_classes(
            cx,
            &self.labels,
            check(cx, self.scores)?,
            if self.is_binary() { 2 } else { self.scores },
        )
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        classify(cx, &self.labels, |row| match raw_scores(&cx.attrs, row, self.scores)?[..] {
            [score] if self.is_binary() && self.transform == Transform::None => {
                Ok((usize::from(score > 0.0), vec![1.0 - score, score]))
            }
            [_] => Err(Stop::Unknown("runtimes differ on what follows from a single score")),
            ref scores => Ok((best(scores), self.transform.apply(scores)?)),
        })
    }
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_LinearRegressor.html>
pub struct LinearRegressor {
    targets: usize,
    transform: Transform,
}

impl Op for LinearRegressor {
    fn parse(node: &Attrs) -> Result<Self> {
        let targets = node.require("targets")?;
        ensure!(targets > 0, "has no targets");
        Ok(Self { targets, transform: Transform::parse(node)? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.output(0, [check(cx, self.targets)?, self.targets.into()])
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        regress(cx, self.transform, |row| raw_scores(&cx.attrs, row, self.targets))
    }
}
