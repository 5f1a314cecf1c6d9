//! Weights for the samples of a frame and for its frequencies.

use std::f64::consts::TAU;

use super::{at_least, one_sided};
use crate::ops::prelude::*;

fn output_type(node: &Attrs) -> Result<ElemType> {
    Ok(node.elem_type("output_datatype")?.unwrap_or(ElemType::F32))
}

/// The Hann, Hamming and Blackman windows. <https://onnx.ai/onnx/operators/onnx__HannWindow.html>
pub struct Window {
    /// The weights of the cosines of zero, one and two turns over the window.
    pub weights: [f64; 3],
    pub periodic: bool,
    pub elem: ElemType,
}

impl Op for Window {
    fn parse(node: &Attrs) -> Result<Self> {
        let weights = match node.op {
            OpKind::HannWindow => [0.5, -0.5, 0.0],
            OpKind::HammingWindow => {
                // The attributes came with opset 29, and their defaults are not the older constants.
                let weight = |name: &str, older: f64| node.get::<f32>(name).map_or(older, f64::from);
                [weight("alpha", 25.0 / 46.0), -weight("beta", 21.0 / 46.0), 0.0]
            }
            _ => [0.42, -0.5, 0.08],
        };
        Ok(Self { weights, periodic: node.flag("periodic"), elem: output_type(node)? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.set_elem(0, self.elem);
        cx.output(0, [at_least(cx, cx.input(0), 0)?])
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        if !self.elem.is_float() {
            return Err(Stop::Unknown("a window of integers depends on how its peak is rounded"));
        }
        let (size, [a, b, c]) = (cx.output_sizes(0)?[0], self.weights);
        let step = TAU / (size as f64 - if self.periodic { 0.0 } else { 1.0 });
        let weight = |angle: f64| a + b * libm::cos(angle) + c * libm::cos(2.0 * angle);
        cx.finish((0..size).map(|at| weight(at as f64 * step)).collect())
    }
}

/// <https://onnx.ai/onnx/operators/onnx__MelWeightMatrix.html>
pub struct MelWeightMatrix {
    pub elem: ElemType,
}

impl Op for MelWeightMatrix {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { elem: output_type(node)? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.set_elem(0, self.elem);
        cx.inputs().try_for_each(Operand::require_single)?;
        cx.output(0, [one_sided(cx.dims, at_least(cx, cx.input(1), 0)?), at_least(cx, cx.input(0), 0)?])
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let shape = cx.output_sizes(0)?;
        let (frequencies, bands) = (shape[0], shape[1]);
        let [length, rate, low, high] = [1, 2, 3, 4].map(|index| cx.input(index).float());
        let (length, rate, edges) = (length?, rate?, [low?, high?]);
        let bin = |hertz: f64| ((length + 1.0) * hertz / rate).floor();
        if let Some(edge) = edges.iter().find(|&&edge| !(0.0..frequencies as f64).contains(&bin(edge))) {
            return Err(
                invalid!("has an edge at {edge} Hz, outside the spectrum of a signal at {rate} Hz").into()
            );
        }
        let [low, high] = edges.map(|hertz| 2595.0 * libm::log10(1.0 + hertz / 700.0));
        let step = (high - low) / (bands + 2) as f64;
        let corner =
            |number: usize| bin(700.0 * (libm::pow(10.0, (low + step * number as f64) / 2595.0) - 1.0));
        let corners: Vec<f64> = (0..bands + 2).map(corner).collect();
        let weight = |(frequency, band): (usize, usize)| {
            let (at, left, peak, right) =
                (frequency as f64, corners[band], corners[band + 1], corners[band + 2]);
            match at {
                _ if at == peak => 1.0,
                _ if left < at && at < peak => (at - left) / (peak - left),
                _ if peak < at && at < right => (right - at) / (right - peak),
                _ => 0.0,
            }
        };
        cx.finish(itertools::iproduct!(0..frequencies, 0..bands).map(weight).collect())
    }
}
