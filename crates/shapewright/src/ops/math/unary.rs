//! Functions of one element.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::formulas::{self, has_formulas};
use crate::fact::Ratio;
use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__Relu.html>
pub struct Unary {
    op: OpKind,
    /// The operator's numeric attributes, in the order of [`Unary::parse`].
    parameters: [f64; 2],
}

impl Op for Unary {
    fn parse(node: &Attrs) -> Result<Self> {
        use OpKind::*;
        let floats = |names: [&str; 2]| names.map(|name| node.get::<f32>(name).map_or(0.0, f64::from));
        let parameters = match node.op {
            HardSigmoid | Elu | Celu | LeakyRelu | ThresholdedRelu | Swish => floats(["alpha", "beta"]),
            Selu => floats(["alpha", "gamma"]),
            Shrink => floats(["lambd", "bias"]),
            Gelu => [node.choice("approximate", &[("none", 0.0), ("tanh", 1.0)])?, 0.0],
            IsInf => ["detect_negative", "detect_positive"].map(|name| node.flag(name).into()),
            _ => [0.0; 2],
        };
        Ok(Self { op: node.op, parameters })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.output_like(0, cx.input(0))?;
        if has_formulas(cx) {
            let elements = cx.input(0).fact.ratios().unwrap_or_default();
            let is_float = cx.input(0).elem()?.is_float();
            let mapped: Option<Vec<Ratio>> =
                elements.into_iter().map(|x| self.on_formula(cx.dims, is_float, x)).collect();
            mapped.and_then(|mapped| formulas::state(cx, &mapped));
        }
        Ok(())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        use OpKind::*;
        let x = cx.array(0)?;
        let integers = |function: fn(i64) -> i64| {
            cx.finish(x.to::<i64>().iter().map(|&value| function(value)).collect())
        };
        match self.op {
            Not => integers(|value| (value == 0).into()),
            BitwiseNot => integers(|value| !value),
            Abs | Relu if x.elem().is_unsigned_int() => Ok(x.clone().into()),
            Sign if x.elem().is_unsigned_int() => integers(|value| (value != 0).into()),
            Abs if x.elem().is_int() => integers(i64::wrapping_abs),
            Neg if x.elem().is_int() => integers(i64::wrapping_neg),
            Relu if x.elem().is_int() => integers(|value| value.max(0)),
            // On its own it is vectorised, and convolutional models spend much of their time here.
            Relu if x.elem() == ElemType::F32 => {
                cx.finish(x.to::<f32>().iter().map(|&value| if value < 0.0 { 0.0 } else { value }).collect())
            }
            _ if x.elem() == ElemType::F32 => {
                cx.finish(x.to::<f32>().iter().map(|&value| self.apply(value.into()) as f32).collect())
            }
            _ => cx.finish_doubles(x.to::<f64>().iter().map(|&value| self.apply(value)).collect()),
        }
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Elementwise
    }
}

impl Unary {
    pub fn new(op: OpKind, parameters: [f64; 2]) -> Self {
        Self { op, parameters }
    }

    /// The function on a real number. A truth value is 0 or 1.
    #[inline]
    pub fn apply(&self, x: f64) -> f64 {
        use OpKind::*;
        let [alpha, beta] = self.parameters;
        let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
        let softplus = |x: f64| x.max(0.0) + (-x.abs()).exp().ln_1p();
        match self.op {
            Relu if x < 0.0 => 0.0,
            Abs => x.abs(),
            Neg => -x,
            Sign if x != 0.0 => x.signum(),
            Sign => 0.0,
            Floor => x.floor(),
            Ceil => x.ceil(),
            Round => x.round_ties_even(),
            Reciprocal => x.recip(),
            Sqrt => x.sqrt(),
            Exp => x.exp(),
            Expm1 => x.exp_m1(),
            Log => x.ln(),
            Log1p => x.ln_1p(),
            Erf => libm::erf(x),
            Sin => x.sin(),
            Cos => x.cos(),
            Tan => x.tan(),
            Asin => x.asin(),
            Acos => x.acos(),
            Atan => x.atan(),
            Sinh => x.sinh(),
            Cosh => x.cosh(),
            Tanh => x.tanh(),
            Asinh => libm::asinh(x),
            Acosh => libm::acosh(x),
            Atanh => libm::atanh(x),
            Sigmoid => sigmoid(x),
            HardSigmoid => (alpha * x + beta).clamp(0.0, 1.0),
            HardSwish => x * (x / 6.0 + 0.5).clamp(0.0, 1.0),
            Swish => x * sigmoid(alpha * x),
            Mish => x * softplus(x).tanh(),
            Gelu if alpha == 0.0 => 0.5 * x * (1.0 + libm::erf(x * FRAC_1_SQRT_2)),
            Gelu => 0.5 * x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x * x * x)).tanh()),
            Softplus => softplus(x),
            Softsign => x / (1.0 + x.abs()),
            Shrink if x < -alpha => x + beta,
            Shrink if x > alpha => x - beta,
            Shrink => 0.0,
            Elu if x < 0.0 => alpha * x.exp_m1(),
            Celu if x < 0.0 => alpha * (x / alpha).exp_m1(),
            Selu => beta * if x > 0.0 { x } else { alpha * x.exp_m1() },
            LeakyRelu if x < 0.0 => alpha * x,
            ThresholdedRelu if x <= alpha || x.is_nan() => 0.0,
            IsNaN => x.is_nan().into(),
            IsInf if x.is_infinite() => {
                if x < 0.0 {
                    alpha
                } else {
                    beta
                }
            }
            IsInf => 0.0,
            _ => x,
        }
    }

    /// Rounding a rounded quotient of small integers to a whole number is the same as rounding the
    /// exact one: it cannot have crossed an integer.
    fn on_formula(&self, d: &Dims, is_float: bool, x: Ratio) -> Option<Ratio> {
        let Ratio { numerator, denominator } = x;
        let scaled = |numerator| Ratio { numerator, denominator };
        Some(match self.op {
            // These give negative zero for some operands, which no ratio stands for.
            OpKind::Neg if is_float && d.range(numerator).contains(0) => return None,
            OpKind::Ceil if !d.is_le(0, numerator) => return None,
            OpKind::Neg => scaled(d.neg(numerator)),
            OpKind::Abs => scaled(d.max(numerator, d.neg(numerator))),
            OpKind::Relu => scaled(d.max(numerator, 0)),
            OpKind::Sign => d.min(d.max(numerator, -1), 1).into(),
            OpKind::Floor => d.floor_div(numerator, denominator).into(),
            OpKind::Ceil => d.ceil_div(numerator, denominator).into(),
            OpKind::Round if denominator == 1 => x,
            OpKind::Not => d.indicator(&d.not(&d.truthy(numerator))).into(),
            OpKind::Sqrt if denominator == 1 => {
                let [(1, factors)] = &d.terms(numerator)[..] else { return None };
                let &[root, same] = &factors[..] else { return None };
                (root == same && d.is_le(0, root)).then_some(root)?.into()
            }
            _ => return None,
        })
    }
}
