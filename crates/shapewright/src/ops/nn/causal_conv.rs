//! A depthwise convolution over time that carries its history from call to call.

use crate::ops::eval::sizes_of;
use crate::ops::math::unary::Unary;
use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__CausalConvWithState.html>
pub struct CausalConvWithState {
    pub dilation: i64,
    pub swish: bool,
}

const BIAS: usize = 2;
const PAST: usize = 3;

impl Op for CausalConvWithState {
    fn parse(node: &Attrs) -> Result<Self> {
        let dilation = node.get("dilation").unwrap_or(1);
        ensure!(dilation > 0, "has a `dilation` of {dilation}, which must be positive");
        let swish = node.choice("activation", &[("none", false), ("silu", true), ("swish", true)])?;
        Ok(Self { dilation, swish })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (d, weight) = (cx.dims, cx.input(1));
        let ([batch, channels, length], [_, _, taps]) = (cx.input(0).dims()?, weight.dims()?);
        weight.require_shape(&[channels, Dim::ONE, taps])?;
        cx.require(d.ge(taps, 1), || weight.mismatch("have at least one tap"))?;
        let state = [batch, channels, d.mul(d.sub(taps, 1), self.dilation)];
        cx.input(BIAS).require_shape(&[channels])?;
        cx.input(PAST).require_shape(&state)?;
        cx.output(0, [batch, channels, length])?;
        cx.output(1, state)
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (input, weight, state) = (cx.array(0)?, cx.array(1)?, cx.output_sizes(1)?);
        let ([batch, channels, length], [_, _, taps]) = (sizes_of(input)?, sizes_of(weight)?);
        let span = state[2].saturating_add(length);
        cx.afford_loops(&[batch, channels, span])?;
        let past = cx.optional_array(PAST).cloned().unwrap_or_else(|| Array::zeros(input.elem(), &state));
        let joined = Array::concat(&[&past, input], 2).unwrap_or(past);
        let (samples, weight, bias) =
            (joined.to::<f64>(), weight.to::<f64>(), cx.floats_or_zeros(BIAS, channels));
        let activation = Unary::new(if self.swish { OpKind::Swish } else { OpKind::Identity }, [1.0, 0.0]);
        let convolved = (0..input.len()).map(|at| {
            let (row, channel) = (at / length, at / length % channels);
            let window = samples[row * span + at % length..].iter().step_by(self.dilation as usize);
            let sum: f64 = weight[channel * taps..][..taps].iter().zip(window).map(|(tap, x)| tap * x).sum();
            activation.apply(sum + bias[channel])
        });
        Ok([cx.shaped(0, convolved.collect())?, joined.narrowed(2, length, state[2])].into())
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        let [_, _, taps] = cx.input(1).dims()?;
        Ok(cx.dims.mul(cx.input(0).count()?, taps))
    }
}
