//! Conversion between element types and the few Rust types that arithmetic is done in.

use std::borrow::Cow;
use std::fmt::Debug;

use half::{bf16, f16};
use num_traits::{AsPrimitive, NumAssign};

use super::{Array, ElemType, Element, Minifloat};

/// A type to compute in: `f32`, `f64`, `i64` or `u64`. Conversions behave as `as` does.
pub trait Number: Element + NumAssign + PartialOrd + Default + Debug + Send + Sync {
    fn from_f64(value: f64) -> Self;
    fn from_i64(value: i64) -> Self;
    fn from_u64(value: u64) -> Self;
    fn to_f32(self) -> f32;
    fn to_f64(self) -> f64;
    fn to_i64(self) -> i64;
    fn to_u64(self) -> u64;
}

macro_rules! numbers {
    ($($rust:ty),*) => { $(impl Number for $rust {
        #[inline] fn from_f64(value: f64) -> Self { value.as_() }
        #[inline] fn from_i64(value: i64) -> Self { value.as_() }
        #[inline] fn from_u64(value: u64) -> Self { value.as_() }
        #[inline] fn to_f32(self) -> f32 { self.as_() }
        #[inline] fn to_f64(self) -> f64 { self.as_() }
        #[inline] fn to_i64(self) -> i64 { self.as_() }
        #[inline] fn to_u64(self) -> u64 { self.as_() }
    })* };
}
numbers!(f32, f64, i64, u64);

impl Array {
    /// The values as `T`, borrowed if that is their type. Complex numbers give their real part,
    /// and strings zero.
    pub fn to<T: Number>(&self) -> Cow<'_, [T]> {
        use ElemType::*;
        fn map<S: Element, T>(array: &Array, convert: impl Fn(S) -> T) -> Vec<T> {
            array.bits::<S>().iter().map(|&value| convert(value)).collect()
        }
        if let Some(values) = self.as_slice() {
            return Cow::Borrowed(values);
        }
        Cow::Owned(match self.elem() {
            F32 => map(self, |value: f32| T::from_f64(value.into())),
            F64 => map(self, T::from_f64),
            F16 => map(self, |value: f16| T::from_f64(value.into())),
            BF16 => map(self, |value: bf16| T::from_f64(value.into())),
            Bool => map(self, |value: u8| T::from_i64((value != 0).into())),
            I2 | I4 | I8 => map(self, |value: i8| T::from_i64(value.into())),
            U2 | U4 | U8 => map(self, |value: u8| T::from_i64(value.into())),
            I16 => map(self, |value: i16| T::from_i64(value.into())),
            U16 => map(self, |value: u16| T::from_i64(value.into())),
            I32 => map(self, |value: i32| T::from_i64(value.into())),
            U32 => map(self, |value: u32| T::from_i64(value.into())),
            I64 => map(self, T::from_i64),
            U64 => map(self, T::from_u64),
            Complex64 => self.bits::<f32>().iter().step_by(2).map(|&real| T::from_f64(real.into())).collect(),
            Complex128 => self.bits::<f64>().iter().step_by(2).map(|&real| T::from_f64(real)).collect(),
            other => match Minifloat::of(other) {
                Some(format) => map(self, |code| T::from_f64(format.decode(code))),
                None => vec![T::zero(); self.len()],
            },
        })
    }

    /// Stores `values` as `elem`. Floats round to nearest even (small formats saturate), and
    /// integers truncate towards zero and wrap. Strings are left empty.
    pub fn from_numbers<T: Number>(elem: ElemType, shape: &[usize], values: Vec<T>) -> Self {
        use ElemType::*;
        macro_rules! map {
            ($convert:expr) => {
                Self::from_bits(elem, shape, values.iter().copied().map($convert).collect())
            };
        }
        let spare_bits = 8usize.saturating_sub(elem.bits());
        match elem {
            _ if elem == T::ELEM => Self::new(shape, values),
            F32 => map!(T::to_f32),
            F64 => map!(T::to_f64),
            F16 => map!(|value| f16::from_f32(value.to_f32())),
            BF16 => map!(|value| bf16::from_f32(value.to_f32())),
            Bool => map!(|value| u8::from(value != T::zero())),
            I2 | I4 | I8 => map!(|value| (value.to_i64() as i8) << spare_bits >> spare_bits),
            U2 | U4 | U8 => map!(|value| (value.to_i64() as u8) << spare_bits >> spare_bits),
            I16 | U16 => map!(|value| value.to_i64() as u16),
            I32 | U32 => map!(|value| value.to_i64() as u32),
            I64 => map!(T::to_i64),
            U64 => map!(T::to_u64),
            Complex64 => map!(|value| u64::from(value.to_f32().to_bits())),
            Complex128 => {
                let words = values.iter().map(|value| [value.to_f64().to_bits(), 0]).collect();
                Self::from_words(elem, shape, super::array::Words::W16(words))
            }
            other => match Minifloat::of(other) {
                Some(format) => map!(|value| format.encode(value.to_f64(), true)),
                None => Self::zeros(elem, shape),
            },
        }
    }

    /// The values in another numeric type, converted as [`Array::from_numbers`] does.
    pub fn converted(&self, elem: ElemType) -> Self {
        match self.elem() {
            from if from == elem => self.clone(),
            ElemType::U64 => Self::from_numbers(elem, self.shape(), self.to::<u64>().into_owned()),
            ElemType::F64 => Self::from_numbers(elem, self.shape(), self.to::<f64>().into_owned()),
            from if from.is_float() => Self::from_numbers(elem, self.shape(), self.to::<f32>().into_owned()),
            _ => Self::from_numbers(elem, self.shape(), self.to::<i64>().into_owned()),
        }
    }
}
