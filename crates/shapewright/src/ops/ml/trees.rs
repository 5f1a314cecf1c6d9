//! Ensembles of decision trees.

use super::forest::{Forest, numbers};
use super::scores::{Transform, best, classify, logistic, named_or_numbered, regress, state_classes};
use super::{class_labels, list, rows_and_features};
use crate::ops::prelude::*;

/// Checks the trees and the features that they test, and gives the number of rows.
fn check(cx: &Infer, targets: usize) -> Result<Dim> {
    let x = cx.input(0);
    // To these operators, ONNX Runtime reads a vector as a column.
    let [rows, features] = match x.fact.dims() {
        Some(&[length]) => {
            cx.not_portable("a vector is one row in the standard and one column in ONNX Runtime");
            [length, Dim::ONE]
        }
        _ => rows_and_features(cx)?,
    };
    let needed = match Forest::parse(&cx.attrs, targets) {
        Err(Stop::Unknown(_)) => 0,
        forest => forest?.feature_count().min(i64::MAX as usize),
    };
    let problem = || x.mismatch(format_args!("have the {needed} features that the trees test"));
    cx.require(cx.dims.ge(features, needed), problem)?;
    Ok(rows)
}

/// What is added to each of `targets` scores.
fn base_values(node: &Attrs, targets: usize) -> Result<Vec<f64>> {
    match numbers(node, "base_values")? {
        given if given.is_empty() => Ok(vec![0.0; targets]),
        given if given.len() == targets => Ok(given),
        _ => Err(Stop::Unknown("its base values do not match the targets")),
    }
}

#[derive(Clone, Copy)]
enum Aggregate {
    Average,
    Sum,
    Min,
    Max,
}

/// TreeEnsemble and TreeEnsembleRegressor. <https://onnx.ai/onnx/operators/onnx_aionnxml_TreeEnsemble.html>
pub struct TreeRegressor {
    targets: usize,
    aggregate: Aggregate,
    transform: Transform,
}

impl Op for TreeRegressor {
    fn parse(node: &Attrs) -> Result<Self> {
        use Aggregate::*;
        let functions = [("AVERAGE", Average), ("SUM", Sum), ("MIN", Min), ("MAX", Max)];
        let aggregate = named_or_numbered(node, "aggregate_function", &functions)?;
        Ok(Self { targets: node.require("n_targets")?, aggregate, transform: Transform::parse(node)? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.output(0, [check(cx, self.targets)?, self.targets.into()])
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (forest, bases) =
            (Forest::parse(&cx.attrs, self.targets)?, base_values(&cx.attrs, self.targets)?);
        let combined = |weights: std::vec::IntoIter<f64>| match self.aggregate {
            Aggregate::Average => weights.sum::<f64>() / forest.tree_count() as f64,
            Aggregate::Sum => weights.sum(),
            Aggregate::Min => weights.reduce(f64::min).unwrap_or(0.0),
            Aggregate::Max => weights.reduce(f64::max).unwrap_or(0.0),
        };
        regress(cx, self.transform, |row| {
            let votes = forest.votes(row, self.targets)?.into_iter().zip(&bases);
            Ok(votes.map(|(weights, base)| combined(weights.into_iter()) + base).collect())
        })
    }
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_TreeEnsembleClassifier.html>
pub struct TreeClassifier {
    labels: Array,
    transform: Transform,
}

impl Op for TreeClassifier {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { labels: class_labels(node)?, transform: Transform::parse(node)? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        state_classes(cx, &self.labels, check(cx, self.labels.len())?, self.labels.len())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let classes = self.labels.len();
        let forest = Forest::parse(&cx.attrs, classes)?;
        if classes <= 2 {
            return self.decide_between_two(cx, &forest);
        }
        let bases = base_values(&cx.attrs, classes)?;
        let has_bases = !numbers(&cx.attrs, "base_values")?.is_empty();
        classify(cx, &self.labels, |row| {
            let votes = forest.votes(row, classes)?;
            let scores: Vec<f64> =
                votes.iter().zip(&bases).map(|(weights, base)| weights.iter().sum::<f64>() + base).collect();
            if votes[best(&scores)].is_empty() && !has_bases {
                return Err(Stop::Unknown("runtimes differ on whether a class without votes can win"));
            }
            Ok((best(&scores), self.transform.apply(&scores)?))
        })
    }
}

impl TreeClassifier {
    /// Converters give two classes one score: that of the second, filed under the first. It is a
    /// probability if no weight is negative, and a margin otherwise.
    fn decide_between_two(&self, cx: &Eval, forest: &Forest) -> Result<Outputs> {
        const DISPUTED: Stop = Stop::Unknown("runtimes differ on the scores of these two classes");
        if self.labels.len() != 2 || list::<i64>(&cx.attrs, "class_ids").contains(&1) {
            return Err(DISPUTED);
        }
        let base = base_values(&cx.attrs, 1)?[0];
        let is_probability = numbers(&cx.attrs, "class_weights")?.iter().all(|&weight| weight >= 0.0);
        classify(cx, &self.labels, |row| {
            let score = base + forest.votes(row, 2)?[0].iter().sum::<f64>();
            let scores = match (is_probability, self.transform) {
                (true, Transform::None) => vec![1.0 - score, score],
                (false, Transform::None) => vec![-score, score],
                (false, Transform::Logistic) => vec![logistic(-score), logistic(score)],
                _ => return Err(DISPUTED),
            };
            Ok((usize::from(score > if is_probability { 0.5 } else { 0.0 }), scores))
        })
    }
}
