//! Fourier transforms, and the windows and filters that go with them.

mod fourier;
mod windows;

use super::prelude::*;

super::rules! {
    evaluated {
        DFT => fourier::Dft,
        STFT => fourier::Stft,
        HannWindow | HammingWindow | BlackmanWindow => windows::Window,
        MelWeightMatrix => windows::MelWeightMatrix,
    }
}

/// The one element of `operand`, which must not be below `least`.
fn at_least(cx: &Infer, operand: Operand, least: i64) -> Result<Dim> {
    let (d, value) = (cx.dims, operand.value()?);
    cx.require(d.ge(value, least), || {
        invalid!("needs {} to be at least {least}, but it is {}", operand.name(), d.show(value))
            .label(operand.index, format!("holds {}", d.show(value)))
    })?;
    Ok(value)
}

/// How many frequencies of a real signal of this length are not mirror images of others.
fn one_sided(d: &Dims, length: Dim) -> Dim {
    d.add(d.floor_div(length, 2), 1)
}
