//! Operators that read an image at computed positions.

use super::conv::Conv;
use super::interpolate::{Mode, cubic_weight};
use super::sweep::Span;
use super::window::{self, Image};
use crate::ops::linalg::kernel::{Matrix, add_product};
use crate::ops::prelude::*;
use crate::ops::tensor::generate::sizes_in;

/// Positions in a plane or on an axis, with their weights.
pub type Taps = Vec<(usize, f64)>;

/// The taps of a plane that has one more axis, of `size`, at its end.
pub fn cross(outer: &[(usize, f64)], size: usize, inner: &[(usize, f64)]) -> Taps {
    outer.iter().flat_map(|a| inner.iter().map(move |b| (a.0 * size + b.0, a.1 * b.1))).collect()
}

fn weighted_sum(taps: &[(usize, f64)], plane: &[f64]) -> f64 {
    taps.iter().map(|&(at, weight)| weight * plane[at]).sum()
}

/// What is read outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outside {
    Zeros,
    Border,
    Reflection,
}

/// <https://onnx.ai/onnx/operators/onnx__GridSample.html>
pub struct GridSample {
    pub mode: Mode,
    pub outside: Outside,
    pub align_corners: bool,
}

impl GridSample {
    /// Brings a position into an axis of `size`, unless zeros lie outside it.
    fn confine(&self, x: f64, size: usize) -> f64 {
        let last = size as f64 - 1.0;
        let (low, span) = if self.align_corners { (0.0, last) } else { (-0.5, last + 1.0) };
        match self.outside {
            Outside::Zeros => x,
            Outside::Reflection if span > 0.0 => low + span - ((x - low).rem_euclid(2.0 * span) - span).abs(),
            _ => x.clamp(0.0, last),
        }
    }

    /// The elements of an axis of `size` that are read at position `x`.
    fn taps(&self, x: f64, size: usize) -> Taps {
        let (start, fraction) = (x.floor(), x - x.floor());
        let cubic = |offset: f64| (start + offset, cubic_weight(-0.75, offset - fraction));
        let near = match self.mode {
            Mode::Nearest => vec![(x.round_ties_even(), 1.0)],
            Mode::Linear => vec![(start, 1.0 - fraction), (start + 1.0, fraction)],
            Mode::Cubic => [-1.0, 0.0, 1.0, 2.0].map(cubic).to_vec(),
        };
        let confined = near.into_iter().map(|(at, weight)| (self.confine(at, size), weight));
        confined
            .filter(|tap| (0.0..size as f64).contains(&tap.0))
            .map(|tap| (tap.0 as usize, tap.1))
            .collect()
    }

    /// In float32, whose rounding decides which element is the nearest.
    fn position(&self, coordinate: f32, size: usize) -> f64 {
        let (shifted, size) = (coordinate + 1.0, size as f32);
        f64::from(if self.align_corners {
            shifted / 2.0 * (size - 1.0)
        } else {
            (shifted * size - 1.0) / 2.0
        })
    }
}

impl Op for GridSample {
    fn parse(node: &Attrs) -> Result<Self> {
        use {Mode::*, Outside::*};
        let [linear, cubic] = if node.version < 20 { ["bilinear", "bicubic"] } else { ["linear", "cubic"] };
        let paddings = [("zeros", Zeros), ("border", Border), ("reflection", Reflection)];
        Ok(Self {
            mode: node.choice("mode", &[(linear, Linear), ("nearest", Nearest), (cubic, Cubic)])?,
            outside: node.choice("padding_mode", &paddings)?,
            align_corners: node.flag("align_corners"),
        })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (input, grid) = (cx.input(0), cx.input(1));
        let image = Image::of(input, grid.fact.rank().map(|rank| rank.saturating_sub(2)), false)?;
        let rank = image.spatial.len();
        grid.require_rank(rank + 2)?;
        let points = Image::of(grid, Some(rank), true)?;
        cx.require_eq(grid.has(points.channels, "coordinates"), input.has(rank.into(), "spatial axes"))?;
        let batch = cx.require_eq(input.has(image.batch, "images"), grid.has(points.batch, "grids"))?;
        cx.output(0, Image { batch, channels: image.channels, ..points }.shape(false))
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (input, grid, sizes) = (cx.array(0)?, cx.array(1)?, cx.output_sizes(0)?);
        let mut output = vec![0.0; layout::product(&sizes)];
        if output.is_empty() {
            return cx.finish(output);
        }
        let (values, coordinates, spatial) = (input.to::<f64>(), grid.to::<f32>(), &input.shape()[2..]);
        if input.is_empty() || !input.elem().is_float() || coordinates.iter().any(|at| !at.is_finite()) {
            return Err(Stop::Unknown("only floats at finite positions are sampled"));
        }
        let (channels, pixels, points) = (sizes[1], layout::product(spatial), layout::product(&sizes[2..]));
        for (index, point) in coordinates.chunks_exact(spatial.len()).enumerate() {
            let mut taps = vec![(0, 1.0)];
            for (&size, &coordinate) in spatial.iter().zip(point.iter().rev()) {
                cx.afford(&[taps.len(), 4])?;
                taps = cross(&taps, size, &self.taps(self.position(coordinate, size), size));
            }
            for plane in (index / points * channels..).take(channels) {
                output[plane * points + index % points] = weighted_sum(&taps, &values[plane * pixels..]);
            }
        }
        cx.finish(output)
    }
}

/// <https://onnx.ai/onnx/operators/onnx__AffineGrid.html>
pub struct AffineGrid {
    pub align_corners: bool,
}

impl Op for AffineGrid {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { align_corners: node.flag("align_corners") })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (theta, size) = (cx.input(0), cx.input(1));
        let sizes = sizes_in(cx, size)?;
        if !matches!(sizes.len(), 4 | 5) {
            return Err(size.mismatch("have 4 or 5 elements").into());
        }
        let rank = sizes.len() - 2;
        theta.require_shape(&[sizes[0], rank.into(), (rank + 1).into()])?;
        cx.output(0, Image { batch: sizes[0], channels: rank.into(), spatial: sizes[2..].into() }.shape(true))
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let sizes = cx.output_sizes(0)?;
        let (spatial, mut output) = (&sizes[1..sizes.len() - 1], Vec::new());
        let coordinate = |(&at, &size): (&usize, &usize)| match self.align_corners {
            true => 2.0 * at as f64 / (size - 1) as f64 - 1.0,
            false => (2.0 * at as f64 + 1.0) / size as f64 - 1.0,
        };
        if self.align_corners && spatial.contains(&1) {
            return Err(Stop::Unknown("an axis of size 1 has no two corners to align"));
        }
        let columns = spatial.len() + 1;
        for matrix in cx.array(0)?.to::<f64>().chunks_exact(spatial.len() * columns) {
            layout::for_each_index(spatial, |index| {
                let point = || index.iter().zip(spatial).rev().map(coordinate).chain([1.0]);
                let apply = |row: &[f64]| row.iter().zip(point()).map(|(a, b)| a * b).sum::<f64>();
                output.extend(matrix.chunks_exact(columns).map(apply));
            });
        }
        cx.finish(output)
    }
}

/// <https://onnx.ai/onnx/operators/onnx__DeformConv.html>
pub struct DeformConv {
    pub conv: Conv,
    pub offset_group: i64,
}

impl DeformConv {
    /// One row for each channel and element of the kernel, and one column for each window.
    fn unfold(&self, cx: &Eval, spans: &[Span]) -> Result<Vec<f64>> {
        let sampler = GridSample { mode: Mode::Linear, outside: Outside::Zeros, align_corners: false };
        let (input, sizes) = (cx.array(0)?, cx.output_sizes(0)?);
        let (values, offsets) = (input.to::<f64>(), cx.array(2)?.to::<f64>());
        let mask = cx.optional_array(4).map(Array::to::<f64>);
        let kernel = &cx.array(1)?.shape()[2..];
        let [taps, windows, pixels] = [kernel, &sizes[2..], &input.shape()[2..]].map(layout::product);
        let channels = input.shape()[1] / self.offset_group as usize;
        let mut columns = vec![0.0; cx.afford(&[sizes[0], input.shape()[1], taps, windows])?];
        cx.afford(&vec![2; spans.len()])?;
        let groups = sizes[0] * self.offset_group as usize;
        let mut cell = 0;
        layout::for_each_index(&[&[groups], kernel, &sizes[2..]].concat(), |index| {
            let (row, window) = (cell / windows, cell % windows);
            let mut read = vec![(0, mask.as_ref().map_or(1.0, |mask| mask[cell]))];
            for (axis, span) in spans.iter().enumerate() {
                let padded = index[1 + axis] * span.dilation + index[1 + spans.len() + axis] * span.stride;
                let x = padded as f64 - span.before as f64
                    + offsets[(row * spans.len() + axis) * windows + window];
                read = cross(&read, span.image, &sampler.taps(x, span.image));
            }
            for plane in (index[0] * channels..).take(channels) {
                columns[(plane * taps + row % taps) * windows + window] =
                    weighted_sum(&read, &values[plane * pixels..]);
            }
            cell += 1;
        });
        Ok(columns)
    }
}

impl Op for DeformConv {
    fn parse(node: &Attrs) -> Result<Self> {
        let offset_group = node.get("offset_group").unwrap_or(1);
        ensure!(offset_group >= 1, "needs an `offset_group` of at least 1, but has {offset_group}");
        Ok(Self { conv: Conv::parse(node)?, offset_group })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (d, result, operands) = (cx.dims, self.conv.result(cx)?, self.conv.operands(cx)?);
        cx.require(d.eq(d.rem(operands.image.channels, self.offset_group), 0), || {
            cx.input(0).mismatch(format_args!("divide into {} offset groups", self.offset_group))
        })?;
        let taps = d.mul(d.product(operands.kernel), self.offset_group);
        let with = |channels| Image { channels, spatial: result.spatial.clone(), ..result }.shape(false);
        cx.input(2).require_shape(&with(d.mul(taps, result.spatial.len())))?;
        cx.optional_input(4).map_or(Ok(()), |mask| mask.require_shape(&with(taps)))?;
        cx.output(0, result.shape(false))
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (mut output, weight) = (self.conv.biases::<f64>(cx)?, cx.array(1)?);
        if output.is_empty() || weight.is_empty() {
            return cx.finish(output);
        }
        let columns = self.unfold(cx, &Span::all(&self.conv.axes(cx)?)?)?;
        let (features, depth) =
            (weight.shape()[0] / self.conv.group as usize, layout::product(&weight.shape()[1..]));
        let (windows, filters) = (layout::product(&cx.output_sizes(0)?[2..]), weight.to::<f64>());
        let groups =
            filters.chunks_exact(features * depth).cycle().zip(columns.chunks_exact(depth * windows));
        for ((filters, patches), sums) in groups.zip(output.chunks_exact_mut(features * windows)) {
            add_product(Matrix::new(filters, features, depth), Matrix::new(patches, depth, windows), sums)?;
        }
        cx.finish(output)
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        self.conv.macs(cx)
    }

    fn normalized(&self, cx: &Infer) -> Result<Vec<Attribute>> {
        Ok(window::normalized(cx, &self.conv.axes(cx)?))
    }
}
