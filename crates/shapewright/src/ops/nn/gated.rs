//! Gated linear units.

use crate::ops::math::unary::Unary;
use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__SwiGLU.html>, <https://onnx.ai/onnx/operators/onnx__GeGLU.html>
pub struct GatedUnit {
    pub gate: Unary,
}

impl Op for GatedUnit {
    fn parse(node: &Attrs) -> Result<Self> {
        // Each has the attributes of the function that it applies to its gate.
        let op = if node.op == OpKind::SwiGLU { OpKind::Swish } else { OpKind::Gelu };
        Ok(Self { gate: Unary::parse(&Attrs { op, ..*node })? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let shape = cx.input(0).shape().or(cx.input(1).shape())?;
        cx.input(1).require_shape(shape)?;
        cx.output(0, shape)
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (gate, linear) = (cx.array(0)?.to::<f64>(), cx.array(1)?.to::<f64>());
        cx.finish(gate.iter().zip(&*linear).map(|(&gate, linear)| self.gate.apply(gate) * linear).collect())
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Elementwise
    }
}
