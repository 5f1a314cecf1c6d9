//! The decoding of image files.

use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__ImageDecoder.html>
pub struct ImageDecoder {
    pub channels: usize,
}

impl Op for ImageDecoder {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { channels: node.choice("pixel_format", &[("RGB", 3), ("BGR", 3), ("Grayscale", 1)])? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.input(0).require_rank(1)?;
        let side = || cx.dims.unknown("it is the size of an encoded image");
        cx.output(0, [side(), side(), self.channels.into()])
    }
}
