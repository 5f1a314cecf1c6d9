//! Operators that draw random numbers. They are evaluated only when a model is run.

use std::hash::BuildHasher;

use fastrand::Rng;

use crate::infer::Effort;
use crate::ops::prelude::*;

super::rules! {
    evaluated {
        Bernoulli => Bernoulli,
        Dropout => Dropout,
        Multinomial => Multinomial,
        RandomNormal | RandomNormalLike | RandomUniform | RandomUniformLike => Random,
    }
}

/// The generator for this evaluation of the node. It depends on the node's `seed` or else on its
/// name, so what a node draws does not change with the rest of the graph.
fn generator(cx: &Eval) -> Result<Rng> {
    let Effort::Run(run) = cx.frame.effort else { return Err(Stop::Unknown("it is random")) };
    let own = cx
        .attrs
        .get::<f32>("seed")
        .map(f32::to_bits)
        .ok_or((run, crate::node_name(cx.engine.graph(), cx.node)));
    let mut findings = cx.engine.findings();
    let draws = findings.draws.entry(cx.node).or_default();
    *draws += 1;
    Ok(Rng::with_seed(rustc_hash::FxBuildHasher.hash_one((own, *draws))))
}

/// A draw from the standard normal distribution, by the Box-Muller transform.
pub(crate) fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// States that the result has the operand's shape, and its type unless there is a `dtype`.
fn like_operand(cx: &Infer) -> Result<()> {
    let elem = cx.attrs.elem_type("dtype")?.or(cx.input(0).fact.elem);
    cx.update(0, |fact| fact.elem = elem);
    cx.output_like(0, cx.input(0))
}

/// <https://onnx.ai/onnx/operators/onnx__RandomNormal.html>,
/// <https://onnx.ai/onnx/operators/onnx__RandomUniform.html> and their `Like` forms.
pub enum Random {
    Normal { mean: f32, scale: f32 },
    Uniform { low: f32, high: f32 },
}

impl Op for Random {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(match node.op {
            OpKind::RandomNormal | OpKind::RandomNormalLike => {
                Self::Normal { mean: node.require("mean")?, scale: node.require("scale")? }
            }
            _ => Self::Uniform { low: node.require("low")?, high: node.require("high")? },
        })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let Some(shape) = cx.attrs.get::<&[i64]>("shape") else { return like_operand(cx) };
        cx.set_elem(0, cx.attrs.elem_type("dtype")?.unwrap_or(ElemType::F32));
        cx.output(0, shape.iter().map(|&size| size.into()).collect::<DimVec>())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let mut rng = generator(cx)?;
        let draw = |_| match *self {
            Self::Normal { mean, scale } => f64::from(mean) + f64::from(scale) * normal(&mut rng),
            Self::Uniform { low, high } => {
                f64::from(low) + (f64::from(high) - f64::from(low)) * f64::from(rng.f32())
            }
        };
        cx.finish((0..cx.afford(&cx.output_sizes(0)?)?).map(draw).collect())
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Random
    }
}

/// <https://onnx.ai/onnx/operators/onnx__Bernoulli.html>
pub struct Bernoulli;

impl Op for Bernoulli {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        like_operand(cx)
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let mut rng = generator(cx)?;
        cx.finish(cx.array(0)?.to::<f64>().iter().map(|&chance| i64::from(rng.f64() < chance)).collect())
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Random
    }
}

/// <https://onnx.ai/onnx/operators/onnx__Multinomial.html>
pub struct Multinomial {
    pub samples: usize,
}

impl Op for Multinomial {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { samples: node.require("sample_size")? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.set_elem(0, cx.attrs.elem_type("dtype")?.unwrap_or(ElemType::I32));
        let [batch, classes] = cx.input(0).dims()?;
        cx.require(cx.dims.ge(classes, 1), || cx.input(0).mismatch("have at least one class"))?;
        cx.output(0, [batch, self.samples.into()])
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (mut rng, logits) = (generator(cx)?, cx.array(0)?);
        let mut drawn = Vec::new();
        for row in logits.to::<f64>().chunks(logits.shape()[1]) {
            let greatest = row.iter().copied().filter(|logit| logit.is_finite()).fold(f64::MIN, f64::max);
            let mut total = 0.0;
            let accumulate = |logit: &f64| {
                total += if logit.is_finite() { (logit - greatest).exp() } else { 0.0 };
                total
            };
            let sums: Vec<f64> = row.iter().map(accumulate).collect();
            drawn.extend((0..self.samples).map(|_| {
                let target = rng.f64() * total;
                sums.partition_point(|&sum| sum <= target).min(row.len() - 1) as i64
            }));
        }
        cx.finish(drawn)
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Random
    }
}

/// <https://onnx.ai/onnx/operators/onnx__Dropout.html>
pub struct Dropout;

impl Dropout {
    /// Whether it is in training mode, if that is known.
    pub fn is_training(cx: &Infer) -> Option<bool> {
        match cx.optional_input(2) {
            Some(mode) => Some(mode.fact.uniform_element()?.as_const()? != 0),
            None => Some(cx.attrs.version < 7 && !cx.attrs.flag("is_test")),
        }
    }

    fn ratio(cx: &Infer) -> Result<f64> {
        cx.optional_input(1).map_or(Ok(cx.attrs.get::<f32>("ratio").unwrap_or(0.5).into()), Operand::float)
    }

    /// Whether the first result is known to be the operand itself.
    pub fn is_identity(cx: &Infer) -> bool {
        Self::is_training(cx) == Some(false) || Self::ratio(cx).is_ok_and(|ratio| ratio == 0.0)
    }
}

impl Op for Dropout {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.inputs().skip(1).try_for_each(Operand::require_single)?;
        if let (Some(true), Ok(ratio)) = (Self::is_training(cx), Self::ratio(cx)) {
            ensure!(
                (0.0..1.0).contains(&ratio),
                "has a `ratio` of {ratio}, which must be at least 0 and less than 1"
            );
        }
        cx.output_like(0, cx.input(0))?;
        cx.output_like(1, cx.input(0))?;
        if Self::is_identity(cx) {
            cx.set_output(0, cx.input(0).fact.clone())?;
        }
        Ok(())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let data = cx.array(0)?;
        let (result, kept) = if Self::is_identity(cx) {
            // Before opset 12 the standard leaves this mask open, and ONNX Runtime fills it with zeros.
            let is_defined = cx.attrs.version >= 12;
            if !cx.has_output(1) || !(is_defined || cx.is_running()) {
                return Ok(data.clone().into());
            }
            (data.clone(), vec![i64::from(is_defined); data.len()])
        } else {
            let (mut rng, ratio) = (generator(cx)?, Self::ratio(cx)?);
            let kept: Vec<i64> = (0..data.len()).map(|_| i64::from(rng.f64() >= ratio)).collect();
            let scale = |(value, &kept): (&f64, &i64)| value * kept as f64 / (1.0 - ratio);
            (cx.shaped(0, data.to::<f64>().iter().zip(&kept).map(scale).collect())?, kept)
        };
        Ok([result].into_iter().chain(cx.has_output(1).then(|| cx.shaped(1, kept)).transpose()?).collect())
    }

    fn flow(&self, cx: &Infer) -> Flow {
        if Self::is_identity(cx) { Flow::Computed } else { Flow::Random }
    }
}
