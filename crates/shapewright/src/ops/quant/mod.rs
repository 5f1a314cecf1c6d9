//! Quantisation.

pub mod bits;
pub mod linear;

super::rules! {
    evaluated {
        QuantizeLinear | MsQuantizeLinear => linear::Quantize,
        DequantizeLinear | MsDequantizeLinear => linear::Dequantize,
        DynamicQuantizeLinear => linear::DynamicQuantize,
        Pack => bits::Pack,
        Unpack => bits::Unpack,
        BitCast => bits::BitCast,
    }
}
