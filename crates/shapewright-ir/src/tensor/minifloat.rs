//! The floating-point formats of 8 bits and fewer.

use super::ElemType;

#[derive(Clone, Copy, Debug)]
pub struct Minifloat {
    exponent_bits: u32,
    mantissa_bits: u32,
    bias: i32,
    specials: Specials,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Specials {
    /// The top exponent holds infinity and NaN.
    Ieee,
    /// All magnitude bits set is NaN.
    NanAtTop,
    /// What would be negative zero is NaN.
    NanAtNegativeZero,
    /// Every code is a number.
    None,
    /// An exponent alone: no sign and no zero, and 255 is NaN.
    PowersOfTwo,
}

impl Minifloat {
    pub fn of(elem: ElemType) -> Option<Self> {
        let (exponent_bits, mantissa_bits, bias, specials) = match elem {
            ElemType::F8E4M3Fn => (4, 3, 7, Specials::NanAtTop),
            ElemType::F8E4M3Fnuz => (4, 3, 8, Specials::NanAtNegativeZero),
            ElemType::F8E5M2 => (5, 2, 15, Specials::Ieee),
            ElemType::F8E5M2Fnuz => (5, 2, 16, Specials::NanAtNegativeZero),
            ElemType::F8E8M0 => (8, 0, 127, Specials::PowersOfTwo),
            ElemType::F6E2M3 => (2, 3, 1, Specials::None),
            ElemType::F6E3M2 => (3, 2, 3, Specials::None),
            ElemType::F4E2M1 => (2, 1, 1, Specials::None),
            _ => return None,
        };
        Some(Self { exponent_bits, mantissa_bits, bias, specials })
    }

    fn sign_bit(self) -> u32 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    fn largest_code(self) -> u32 {
        match self.specials {
            Specials::Ieee => self.sign_bit() - 1 - (1 << self.mantissa_bits),
            Specials::NanAtTop | Specials::PowersOfTwo => self.sign_bit() - 2,
            Specials::NanAtNegativeZero | Specials::None => self.sign_bit() - 1,
        }
    }

    pub fn decode(self, code: u8) -> f64 {
        let code = u32::from(code);
        let magnitude = code & (self.sign_bit() - 1);
        let exponent = (magnitude >> self.mantissa_bits) as i32;
        let fraction = f64::from(magnitude % (1 << self.mantissa_bits)) / f64::from(1 << self.mantissa_bits);
        let value = match self.specials {
            Specials::NanAtNegativeZero if code == self.sign_bit() => f64::NAN,
            Specials::Ieee if magnitude == self.largest_code() + 1 => f64::INFINITY,
            _ if magnitude > self.largest_code() => f64::NAN,
            _ if exponent == 0 && self.specials != Specials::PowersOfTwo => {
                fraction * 2f64.powi(1 - self.bias)
            }
            _ => (1.0 + fraction) * 2f64.powi(exponent - self.bias),
        };
        if code & self.sign_bit() == 0 { value } else { -value }
    }

    /// Rounds to nearest, ties to even. Out of range, `saturate` gives the largest finite value;
    /// otherwise the result is infinity or NaN, where the format has one.
    pub fn encode(self, value: f64, saturate: bool) -> u8 {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        let nan = match self.specials {
            Specials::NanAtNegativeZero | Specials::None => self.sign_bit(),
            _ => sign | (self.sign_bit() - 1),
        };
        if value.is_nan() {
            return nan as u8;
        }
        let code = match self.nearest_code(value.abs()) {
            0 if self.specials == Specials::NanAtNegativeZero => 0,
            code if code <= self.largest_code() => sign | code,
            _ if saturate || self.specials == Specials::None => sign | self.largest_code(),
            _ if self.specials == Specials::Ieee => sign | (self.largest_code() + 1),
            _ => nan,
        };
        code as u8
    }

    /// The code of a non-negative value, as if the exponent had no upper limit.
    fn nearest_code(self, magnitude: f64) -> u32 {
        let least = if self.specials == Specials::PowersOfTwo { 0 } else { 1 } - self.bias;
        let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).clamp(least, 200);
        let steps = (magnitude * 2f64.powi(self.mantissa_bits as i32 - exponent)).round_ties_even() as u32;
        let base = ((exponent + self.bias) as u32) << self.mantissa_bits;
        base.saturating_add(steps).saturating_sub(1 << self.mantissa_bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_survives_a_round_trip() {
        for (elem, format) in ElemType::all().filter_map(|elem| Some((elem, Minifloat::of(elem)?))) {
            for code in (0..1u32 << elem.bits()).map(|code| code as u8) {
                let value = format.decode(code);
                assert!(value.is_nan() || format.encode(value, false) == code, "{elem} {code}");
            }
        }
    }

    #[test]
    fn the_largest_values_are_those_of_the_standard() {
        use ElemType::*;
        let largest = [
            (F8E4M3Fn, 448.),
            (F8E4M3Fnuz, 240.),
            (F8E5M2, 57344.),
            (F6E2M3, 7.5),
            (F6E3M2, 28.),
            (F4E2M1, 6.),
        ];
        for (elem, expected) in largest {
            let format = Minifloat::of(elem).unwrap();
            assert_eq!(format.decode(format.encode(1e9, true)), expected);
        }
    }

    #[test]
    fn ties_go_to_even() {
        let format = Minifloat::of(ElemType::F4E2M1).unwrap();
        let rounded = [0.25, 0.75, 2.5, 3.5, 5.0].map(|value| format.decode(format.encode(value, true)));
        assert_eq!(rounded, [0.0, 1.0, 2.0, 4.0, 4.0]);
    }
}
