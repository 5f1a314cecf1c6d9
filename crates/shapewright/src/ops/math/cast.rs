use bytes::Bytes;
use shapewright_ir::tensor::Minifloat;

use super::formulas::{self, has_formulas};
use crate::fact::Ratio;
use crate::ops::prelude::*;

/// Cast and CastLike. <https://onnx.ai/onnx/operators/onnx__Cast.html>
pub struct Cast {
    /// `None` for CastLike.
    to: Option<ElemType>,
    saturate: bool,
    /// How the exponent of a float8e8m0 is rounded.
    round: Rounding,
}

type Rounding = fn(f64) -> f64;

impl Op for Cast {
    fn parse(node: &Attrs) -> Result<Self> {
        let to = match node.get::<&str>("to") {
            // The first version spells the type out.
            Some(name) => ElemType::all().find(|elem| legacy_name(*elem).eq_ignore_ascii_case(name)),
            None => node.elem_type("to")?,
        };
        ensure!(to.is_some() || node.op == OpKind::CastLike, "has no known type as its `to`");
        let modes: [(&str, Rounding); 3] = [
            ("up", f64::ceil),
            ("down", f64::floor),
            ("nearest", |exponent| (exponent + 1.0 - 1.5f64.log2()).floor()),
        ];
        Ok(Self {
            to,
            saturate: node.get("saturate").unwrap_or(true),
            round: node.choice("round_mode", &modes)?,
        })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let x = cx.input(0);
        cx.output_like(0, x)?;
        let to = self.to.map_or_else(|| cx.input(1).elem(), Ok)?;
        cx.set_elem(0, to);
        match x.fact.contents {
            _ if x.fact.elem == Some(to) => cx.set_output(0, x.fact.clone())?,
            Contents::Ramp(_) if to == ElemType::I64 => {
                cx.update(0, |fact| fact.contents = x.fact.contents.clone())
            }
            _ if has_formulas(cx) => {
                let d = cx.dims;
                let convert = |x: Ratio| match to {
                    ElemType::Bool => Some(d.indicator(&d.truthy(x.numerator)).into()),
                    _ if to.is_float() => x.is_exact().then_some(x),
                    _ if x.denominator == 1 => Some(x),
                    _ => Some(d.trunc_div(x.numerator, x.denominator).into()),
                };
                let converted =
                    x.fact.ratios().and_then(|all| all.into_iter().map(convert).collect::<Option<Vec<_>>>());
                converted.and_then(|converted| formulas::state(cx, &converted));
            }
            _ => {}
        }
        Ok(())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (x, to) = (cx.array(0)?, cx.output_elem(0)?);
        Ok(match (x.elem(), to) {
            (from, _) if from == to => x.clone(),
            (ElemType::String, _) => self.convert(cx, &parse(x, to)?, to)?,
            (from, ElemType::String) if from.is_int() || from == ElemType::Bool => {
                let texts = with_number!(from, |T| x
                    .to::<T>()
                    .iter()
                    .map(|value| Bytes::from(value.to_string()))
                    .collect());
                Array::from_strings(x.shape(), texts)
            }
            (_, ElemType::String) => Array::from_strings(
                x.shape(),
                x.to::<f64>().iter().map(|&value| float_text(value).into()).collect(),
            ),
            _ => self.convert(cx, x, to)?,
        }
        .into())
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Elementwise
    }
}

impl Cast {
    fn convert(&self, cx: &Eval, x: &Array, to: ElemType) -> Result<Array> {
        if let Some(format) = Minifloat::of(to) {
            let encode = |&value: &f64| match to {
                ElemType::F8E8M0 if value.is_nan() => u8::MAX,
                ElemType::F8E8M0 => match (self.round)(value.abs().log2()) + 127.0 {
                    code if self.saturate || (0.0..=254.0).contains(&code) => code.clamp(0.0, 254.0) as u8,
                    _ => u8::MAX,
                },
                _ => format.encode(value, self.saturate),
            };
            return Ok(Array::from_bits(to, x.shape(), x.to::<f64>().iter().map(encode).collect()));
        }
        let fits = |value: f64, (min, max): (i128, i128)| {
            value.is_finite() && (min..=max).contains(&(value as i128))
        };
        if let Some(range) = to.int_range().filter(|_| x.elem().is_float() && to != ElemType::Bool)
            && !x.to::<f64>().iter().all(|&value| fits(value, range))
        {
            if !cx.is_running() {
                return Err(Stop::Unknown(
                    "a float is out of the integer type's range, where the result depends on the runtime",
                ));
            }
            // As on x86-64: through an integer of 32 or 64 bits, whose least value stands for all that do not fit.
            let least = if range.1 > i32::MAX.into() { i64::MIN } else { i32::MIN.into() };
            let through = (least.into(), range.1.max(-i128::from(least) - 1));
            let whole = |&value: &f64| if fits(value, through) { value as i128 as i64 } else { least };
            return Ok(Array::from_numbers(to, x.shape(), x.to::<f64>().iter().map(whole).collect()));
        }
        Ok(x.converted(to))
    }
}

fn legacy_name(elem: ElemType) -> &'static str {
    match elem {
        ElemType::F32 => "float",
        ElemType::F64 => "double",
        other => other.name(),
    }
}

/// Strings as numbers, in a type that loses nothing on the way to `to`.
fn parse(x: &Array, to: ElemType) -> Result<Array> {
    fn all<T: Number + std::str::FromStr>(x: &Array) -> Option<Array> {
        let values = x.strings().iter().map(|text| str::from_utf8(text).ok()?.trim().parse::<T>().ok());
        Some(Array::new(x.shape(), values.collect::<Option<_>>()?))
    }
    let parsed = if to.is_float() {
        all::<f64>(x)
    } else {
        all::<i64>(x).or_else(|| all::<u64>(x)).or_else(|| all::<f64>(x))
    };
    parsed.ok_or(Stop::Unknown("a string is not a plain number"))
}

/// With eight significant digits, as C's `%.8g` and so ONNX Runtime write it.
fn float_text(value: f64) -> String {
    if !value.is_finite() {
        return if value.is_nan() {
            "NaN"
        } else if value < 0.0 {
            "-INF"
        } else {
            "INF"
        }
        .into();
    }
    let trimmed = |digits: &str| {
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.').to_owned()
        } else {
            digits.to_owned()
        }
    };
    let scientific = format!("{value:.7e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -4..=7 => trimmed(&format!("{value:.*}", (7 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(mantissa)),
    }
}
