//! Operators that the standard has dropped or never had, and that ONNX Runtime keeps in the default domain.

use super::prelude::*;

super::rules! {
    evaluated {}
    inferred {
        Affine | ParametricSoftplus | Scale | ScaledTanh | MemcpyFromHost | MemcpyToHost | GRUUnit => SameType,
        ImageScaler => ImageScaler,
        Crop => Crop,
        DynamicSlice => super::tensor::slice::Slice,
    }
}

/// The result has the type and shape of the first operand.
pub struct SameType;

impl Op for SameType {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.set_output(0, cx.input(0).fact.without_contents())
    }
}

/// Scales images, and adds a bias to each channel.
pub struct ImageScaler {
    biases: usize,
}

impl Op for ImageScaler {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { biases: node.get("bias").map_or(0, <[f32]>::len) })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (x, biases) = (cx.input(0), self.biases);
        let shape = x.require_min_rank(4)?;
        if biases > 0 {
            let problem = || x.mismatch(format_args!("have a channel for each of the {biases} biases"));
            cx.require(cx.dims.eq(shape[1], biases), problem)?;
        }
        cx.output(0, shape)
    }
}

/// Cuts a border off images, or cuts out a part of a given size.
pub struct Crop {
    /// Left, top, right and bottom.
    border: [i64; 4],
    /// Height and width.
    size: Option<[i64; 2]>,
}

impl Op for Crop {
    fn parse(node: &Attrs) -> Result<Self> {
        let (border, size): (&[i64], &[i64]) = (node.require("border")?, node.get("scale").unwrap_or(&[]));
        ensure!(matches!(size.len(), 0 | 2), "needs 2 values in `scale`, but has {}", size.len());
        let border = border
            .try_into()
            .map_err(|_| invalid!("needs 4 values in `border`, but has {}", border.len()))?;
        Ok(Self { border, size: size.try_into().ok() })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (d, x, [left, top, right, bottom]) = (cx.dims, cx.input(0), self.border);
        let mut shape = x.require_rank(4)?;
        for (side, (before, after)) in [(top, bottom), (left, right)].into_iter().enumerate() {
            let room = d.sub(shape[2 + side], before);
            let kept = self.size.map_or(d.sub(room, after), |size| size[side].into());
            cx.require(d.all([d.le(after, room), d.le(kept, room)]), || {
                x.mismatch("be large enough for the crop")
            })?;
            shape[2 + side] = kept;
        }
        cx.output(0, shape)
    }
}
