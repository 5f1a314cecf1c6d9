//! Elementwise and masking operators, written with those that the opset before theirs has.

use std::f64::consts::{FRAC_2_PI, SQRT_2};

use shapewright_ir::OpKind::*;
use shapewright_ir::{Array, ElemType, OpKind, ValueId};

use super::site::{Outcome, Site};
use super::{Change, addition};

pub(super) const CHANGES: &[Change] = &[
    addition(&[ThresholdedRelu], 10, thresholded_relu),
    addition(&[Celu], 12, celu),
    addition(&[GreaterOrEqual], 12, |s| or_equal(s, Greater)),
    addition(&[LessOrEqual], 12, |s| or_equal(s, Less)),
    addition(&[HardSwish], 14, hard_swish),
    addition(&[Trilu], 14, triangle),
    addition(&[CastLike], 15, |s| s.replace(&[s.cast(s.input(0)?, s.elem(1)?)])),
    addition(&[Mish], 18, mish),
    addition(&[Gelu], 20, |s| s.replace(&[gelu(s)?])),
    addition(&[Swish], 24, |s| s.replace(&[swish(s)?])),
    addition(&[SwiGLU], 28, |s| s.replace(&[s.op(Mul, &[swish(s)?, s.input(1)?])])),
    addition(&[Celu], 28, |s| {
        if s.fact(0).elem.is_some_and(|elem| elem != ElemType::F32) { celu(s) } else { Ok(()) }
    }),
    addition(&[GeGLU], 29, gated_gelu),
];

fn alpha(s: &Site) -> Outcome<ValueId> {
    Ok(s.scalar(s.elem(0)?, s.attr::<f32>("alpha")?))
}

fn thresholded_relu(s: &Site) -> Outcome {
    let x = s.input(0)?;
    s.replace(&[s.op(Where, &[s.op(Greater, &[x, alpha(s)?]), x, s.scalar(s.elem(0)?, 0)])])
}

fn celu(s: &Site) -> Outcome {
    let alpha = alpha(s)?;
    let (x, zero, one) = (s.input(0)?, s.scalar(s.elem(0)?, 0), s.scalar(s.elem(0)?, 1));
    let curve = s.op(Mul, &[alpha, s.op(Sub, &[s.op(Exp, &[s.op(Div, &[x, alpha])]), one])]);
    s.replace(&[s.op(Add, &[s.op(Relu, &[x]), s.op(Min, &[curve, zero])])])
}

/// The negation of the opposite comparison would be true of NaN.
fn or_equal(s: &Site, strict: OpKind) -> Outcome {
    let (a, b) = (s.input(0)?, s.input(1)?);
    if s.fact(0).elem.is_some_and(ElemType::is_int) {
        return s.replace(&[s.op(Not, &[s.op(strict, &[b, a])])]);
    }
    s.replace(&[s.op(Or, &[s.op(strict, &[a, b]), s.op(Equal, &[a, b])])])
}

fn hard_swish(s: &Site) -> Outcome {
    let x = s.input(0)?;
    let gate = s.op_with(HardSigmoid, &[x], [("alpha", (1.0_f32 / 6.0).into()), ("beta", 0.5_f32.into())]);
    s.replace(&[s.op(Mul, &[x, gate])])
}

fn triangle(s: &Site) -> Outcome {
    let (x, elem) = (s.input(0)?, s.elem(0)?);
    let rows = s.with_axes(Unsqueeze, s.positions_in(x, s.position(-2).unwrap_or(-2)), &[1]);
    let diagonals = s.op(Sub, &[s.positions_in(x, s.position(-1).unwrap_or(-1)), rows]);
    let edge = s.node.input(1).map_or_else(|| s.int(0), |k| s.op(Reshape, &[k, s.ints(&[1])]));
    let is_kept = s.op(if s.flag("upper") { GreaterOrEqual } else { LessOrEqual }, &[diagonals, edge]);
    // ONNX Runtime has no Where for booleans.
    s.replace(&[match elem {
        ElemType::Bool => s.op(And, &[is_kept, x]),
        _ => s.op(Where, &[is_kept, x, s.constant(Array::zeros(elem, &[]))]),
    }])
}

fn mish(s: &Site) -> Outcome {
    let x = s.input(0)?;
    s.replace(&[s.op(Mul, &[x, s.op(Tanh, &[s.op(Softplus, &[x])])])])
}

fn gelu(s: &Site) -> Outcome<ValueId> {
    let (x, elem) = (s.input(0)?, s.elem(0)?);
    let number = |value: f64| s.scalar(elem, value);
    let curve = if s.text("approximate") == "tanh" {
        let cubic = s.op(Mul, &[s.op(Pow, &[x, number(3.0)]), number(0.044_715)]);
        s.op(Tanh, &[s.op(Mul, &[s.op(Add, &[x, cubic]), number(FRAC_2_PI.sqrt())])])
    } else {
        s.op(Erf, &[s.op(Div, &[x, number(SQRT_2)])])
    };
    Ok(s.op(Mul, &[s.op(Mul, &[x, number(0.5)]), s.op(Add, &[curve, number(1.0)])]))
}

fn gated_gelu(s: &Site) -> Outcome {
    let gate = s.op_with(Gelu, &[s.input(0)?], [("approximate", s.text("approximate").into())]);
    s.replace(&[s.op(Mul, &[gate, s.input(1)?])])
}

fn swish(s: &Site) -> Outcome<ValueId> {
    let x = s.input(0)?;
    let scaled = if s.attr::<f32>("alpha")? == 1.0 { x } else { s.op(Mul, &[x, alpha(s)?]) };
    Ok(s.op(Mul, &[x, s.op(Sigmoid, &[scaled])]))
}
