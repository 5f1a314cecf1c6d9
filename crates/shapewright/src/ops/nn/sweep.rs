//! Walks a sliding window over one plane of concrete size.

use super::window::Axis;
use crate::ops::prelude::*;

/// An [`Axis`] in numbers.
#[derive(Clone, Copy)]
pub struct Span {
    pub image: usize,
    pub count: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    pub before: usize,
    pub after: usize,
}

impl Span {
    pub fn all(axes: &[Axis]) -> Result<Vec<Self>> {
        // Within this limit, positions are computed without overflow.
        let size = |dim: Dim| dim.as_size().filter(|&size| size < 1 << 31);
        let span = |axis: &Axis| {
            Some(Self {
                image: size(axis.image)?,
                count: size(axis.count)?,
                kernel: size(axis.kernel)?,
                stride: size(axis.stride.into())?,
                dilation: size(axis.dilation.into())?,
                before: size(axis.before)?,
                after: size(axis.after)?,
            })
        };
        axes.iter().map(span).collect::<Option<_>>().ok_or(Stop::Unknown("its window is out of range"))
    }

    /// The windows whose element `tap` lies in the image, and the position that the first reads.
    fn reach(&self, tap: usize) -> (std::ops::Range<usize>, usize) {
        let offset = tap * self.dilation;
        let first = self.before.saturating_sub(offset).div_ceil(self.stride);
        let end = (self.image + self.before).saturating_sub(offset).div_ceil(self.stride).min(self.count);
        (first..end, first * self.stride + offset - self.before)
    }
}

/// Neighbouring windows, in each of which one element of the kernel lies within the image.
#[derive(Clone, Copy)]
pub struct Run {
    /// The element of the kernel.
    pub tap: usize,
    pub first_window: usize,
    /// The position in the image for the first window. The others follow [`Sweep::step`] apart.
    pub first_pixel: usize,
    pub length: usize,
}

/// Every pairing of a window with an element of the image, in the order of the kernel's elements.
pub struct Sweep {
    pub spans: Vec<Span>,
    pub runs: Vec<Run>,
    pub step: usize,
    pub taps: usize,
    pub windows: usize,
    pub pixels: usize,
}

impl Sweep {
    pub fn new(cx: &Eval, axes: &[Axis]) -> Result<Self> {
        let spans = Span::all(axes)?;
        let sizes = |size: fn(&Span) -> usize| spans.iter().map(size).collect::<Sizes>();
        let (kernel, counts) = (sizes(|span| span.kernel), sizes(|span| span.count));
        let (taps, windows) = (cx.afford(&kernel)?, cx.afford(&counts)?);
        let pixels = cx.afford(&sizes(|span| span.image))?;
        let last = spans.last().ok_or(Stop::Unknown("it has no spatial axis"))?;
        cx.afford(&[taps, windows / last.count.max(1)])?;
        let (mut runs, mut tap) = (Vec::new(), 0);
        layout::for_each_index(&kernel, |position| {
            let reaches: Vec<_> = spans.iter().zip(position).map(|(span, &at)| span.reach(at)).collect();
            let mut rows: Sizes = reaches.iter().map(|reach| reach.0.len()).collect();
            let length = std::mem::replace(&mut rows[spans.len() - 1], 1);
            if length > 0 {
                layout::for_each_index(&rows, |row| {
                    let mut run = Run { tap, first_window: 0, first_pixel: 0, length };
                    for ((span, (windows, pixel)), &at) in spans.iter().zip(&reaches).zip(row) {
                        run.first_window = run.first_window * span.count + windows.start + at;
                        run.first_pixel = run.first_pixel * span.image + pixel + at * span.stride;
                    }
                    runs.push(run);
                });
            }
            tap += 1;
        });
        Ok(Self { step: last.stride, spans, runs, taps, windows, pixels })
    }

    /// Whether each window is the one pixel at its own position.
    pub fn is_pointwise(&self) -> bool {
        let is_plain = |span: &Span| span.stride == 1 && span.before == 0 && span.image == span.count;
        self.taps == 1 && self.spans.iter().all(is_plain)
    }

    /// Calls `update` with each of the run's windows in `windows` and the pixel that it reads.
    #[inline]
    pub fn read<S, T: Copy>(&self, run: &Run, image: &[T], windows: &mut [S], update: impl Fn(&mut S, T)) {
        let (windows, pixels) = (&mut windows[run.first_window..][..run.length], &image[run.first_pixel..]);
        if self.step == 1 {
            windows.iter_mut().zip(pixels).for_each(|(window, &pixel)| update(window, pixel));
        } else {
            let pixels = pixels.chunks(self.step);
            windows.iter_mut().zip(pixels).for_each(|(window, pixel)| update(window, pixel[0]));
        }
    }

    /// Copies a plane into one row of `columns` for each tap. Padding is left as it is.
    pub fn unfold<T: Copy>(&self, image: &[T], columns: &mut [T]) {
        for run in &self.runs {
            self.read(run, image, &mut columns[run.tap * self.windows..], |cell, pixel| *cell = pixel);
        }
    }

    /// The transpose of [`Sweep::unfold`]: adds `columns` to a plane.
    pub fn fold<T: Number>(&self, columns: &[T], image: &mut [T]) {
        for run in &self.runs {
            let cells = &columns[run.tap * self.windows + run.first_window..][..run.length];
            for (pixel, &cell) in image[run.first_pixel..].iter_mut().step_by(self.step).zip(cells) {
                *pixel = if T::ELEM.is_float() {
                    *pixel + cell
                } else {
                    T::from_u64(pixel.to_u64().wrapping_add(cell.to_u64()))
                };
            }
        }
    }
}
