//! Operators that pick, for each element, one of several values.

use super::formulas::{self, has_formulas, spread};
use crate::fact::Ratio;
use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__Where.html>
pub struct Where;

impl Op for Where {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let shape = cx.broadcast_inputs()?;
        cx.output(0, &shape)?;
        if has_formulas(cx) && Self::track(cx).is_none() {
            let taken = cx
                .input(0)
                .fact
                .uniform_element()
                .and_then(Dim::as_const)
                .map(|truth| cx.input(if truth == 0 { 2 } else { 1 }));
            if let Some(ramp) = taken.and_then(|taken| formulas::spread_ramp(taken, &shape)) {
                cx.update(0, |fact| fact.contents = Contents::Ramp(ramp));
            }
        }
        Ok(())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let shape = cx.output_sizes(0)?;
        let [cond, then, otherwise] =
            [0, 1, 2].map(|index| cx.array(index).map(|array| array.broadcast_to(&shape)));
        let (cond, mut result) = (cond?, otherwise?);
        let chosen = cond.bits::<u8>().iter().enumerate().filter(|(_, truth)| **truth != 0);
        result.put(&then?, 1, &mut chosen.map(|(index, _)| (index, index)));
        Ok(result.into())
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Elementwise
    }
}

impl Where {
    fn track(cx: &Infer) -> Option<()> {
        let d = cx.dims;
        let [conds, then, otherwise] = [0, 1, 2].map(|index| spread(cx, cx.input(index)));
        let pick = |((cond, a), b): ((Ratio, Ratio), Ratio)| match d.truthy(cond.numerator) {
            Cond::True => Some(a),
            Cond::False => Some(b),
            cond => (a.denominator == b.denominator)
                .then(|| Ratio { numerator: d.select(&cond, a.numerator, b.numerator), ..a }),
        };
        formulas::state(
            cx,
            &conds?.into_iter().zip(then?).zip(otherwise?).map(pick).collect::<Option<Vec<_>>>()?,
        )
    }
}

/// <https://onnx.ai/onnx/operators/onnx__Clip.html>
pub struct Clip {
    /// The bounds before opset 11.
    attributes: [Option<f32>; 2],
}

impl Op for Clip {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { attributes: [node.get("min"), node.get("max")] })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.inputs().skip(1).try_for_each(Operand::require_single)?;
        cx.output_like(0, cx.input(0))?;
        if has_formulas(cx) && self.attributes == [None; 2] {
            Self::track(cx);
        }
        Ok(())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let x = cx.array(0)?;
        // The default bounds are the finite limits of the type, so they clip infinities.
        let largest = match x.elem() {
            ElemType::F16 => Some(half::f16::MAX.into()),
            ElemType::BF16 => Some(half::bf16::MAX.into()),
            ElemType::F32 => Some(f32::MAX.into()),
            ElemType::F64 => Some(f64::MAX),
            _ => None,
        };
        let defaults = [largest.map(|largest| -largest), largest];
        with_number!(x.elem(), |T| {
            let [min, max] = [0, 1].map(|side| {
                let operand = cx.optional_array(side + 1).and_then(|bound| bound.to::<T>().first().copied());
                operand.or(self.attributes[side].map(f64::from).or(defaults[side]).map(T::from_f64))
            });
            let clip = |&value: &T| {
                let raised = min.filter(|&min| value < min).unwrap_or(value);
                max.filter(|&max| raised > max).unwrap_or(raised)
            };
            cx.finish(x.to::<T>().iter().map(clip).collect())
        })
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Elementwise
    }
}

impl Clip {
    fn track(cx: &Infer) -> Option<()> {
        let (mut elements, is_float) = (cx.input(0).fact.ratios()?, cx.input(0).fact.elem?.is_float());
        for (bound, op) in [(cx.optional_input(1), OpKind::Max), (cx.optional_input(2), OpKind::Min)] {
            if let Some(bound) = bound {
                let bound = *bound.fact.ratios()?.first()?;
                let clip = |&element: &Ratio| formulas::combine(cx.dims, op, is_float, false, element, bound);
                elements = elements.iter().map(clip).collect::<Option<_>>()?;
            }
        }
        formulas::state(cx, &elements)
    }
}
