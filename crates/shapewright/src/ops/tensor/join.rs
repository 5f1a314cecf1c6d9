//! Joining and splitting along an axis.

use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__Concat.html>
pub struct Concat {
    axis: i64,
}

impl Concat {
    /// The shape of `parts` once they are joined.
    pub fn shape<'a>(&self, cx: &Infer, parts: impl Iterator<Item = Operand<'a>> + Clone) -> Result<DimVec> {
        let d = cx.dims;
        let is_empty = |part: &Operand| part.fact.dims().is_some_and(|shape| shape.contains(&Dim::ZERO));
        let mut ranked = parts.clone().filter(|part| part.fact.shape.is_some());
        let first = ranked.clone().find(|part| !is_empty(part)).or_else(|| ranked.next());
        let first = first.ok_or(Stop::Unknown("the rank of every part is unknown"))?;
        let mut shape = DimVec::from_slice(first.shape()?);
        let axis = first.axis(self.axis)?;
        let mut lengths = DimVec::new();
        for part in parts {
            let own = part.require_rank(shape.len())?;
            lengths.push(own[axis]);
            for other in (0..shape.len()).filter(|&other| other != axis) {
                let (a, b) = (shape[other], own[other]);
                if a == b {
                    continue;
                }
                let equal = d.eq(a, b);
                if equal.is_false() && is_empty(&part) {
                    cx.not_portable("the standard refuses an empty part whose other sizes differ, and ONNX Runtime skips it");
                    continue;
                }
                let vanishing =
                    [a, b].into_iter().filter(|&size| equal.truth().is_none() && may_vanish(d, size));
                let excuses: Vec<Cond> = vanishing.map(|size| d.eq(size, 0)).collect();
                let is_strict = excuses.is_empty();
                cx.require(d.any([equal].into_iter().chain(excuses)), || {
                    let label = |operand: Operand, size| crate::Label {
                        operand: operand.index,
                        text: format!("has {} on axis {other}", d.show(size)),
                        size: Some(size),
                    };
                    let [one, another] = [first, part].map(|operand| operand.fact.show(d));
                    Diagnostic {
                        labels: vec![label(part, b), label(first, a)],
                        ..invalid!("cannot join {one} and {another} along axis {axis}")
                    }
                })?;
                shape[other] = match is_strict {
                    true => cx.require_eq(first.has(a, "size"), part.has(b, "size"))?,
                    false => d.resolve(d.max(a, b)),
                };
            }
        }
        shape[axis] = cx.dims.sum(lengths);
        Ok(shape)
    }
}

/// Whether `size` may shrink to nothing although no input is empty. ONNX Runtime does not compare
/// such a part with the others.
fn may_vanish(d: &Dims, size: Dim) -> bool {
    let filled = d.all(d.symbols(size).into_iter().map(|symbol| d.ge(d.symbol_dim(symbol), 1)));
    d.is_exact(size) && !d.implies(&filled, &d.ge(size, 1))
}

impl Op for Concat {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { axis: node.get("axis").unwrap_or(1) })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.output(0, self.shape(cx, cx.inputs())?)
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let joined = Array::concat(&cx.arrays().collect::<Vec<_>>(), cx.input(0).axis(self.axis)?);
        Ok(joined.into_iter().collect())
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::MovesAll
    }

    fn normalized(&self, cx: &Infer) -> Result<Vec<Attribute>> {
        Ok(vec![Attribute::new("axis", cx.input(0).axis(self.axis)? as i64)])
    }
}

/// <https://onnx.ai/onnx/operators/onnx__Split.html>
pub struct Split {
    axis: i64,
    num_outputs: Option<i64>,
}

impl Split {
    /// The length of each part.
    fn parts(&self, cx: &Infer, size: Dim) -> Result<DimVec> {
        let (d, count) = (cx.dims, cx.output_count());
        let given = match cx.values_from("split", 1) {
            Err(Stop::Unknown(reason)) => Some((0..count).map(|_| d.unknown(reason)).collect()),
            given => given?.filter(|parts| !parts.is_empty()),
        };
        if let Some(parts) = given {
            let shown = || d.show_shape(&parts);
            ensure!(self.num_outputs.is_none(), "has both `split` and `num_outputs`");
            ensure!(parts.len() == count, "has {count} results, but the parts {}", shown());
            parts.iter().try_for_each(|&part| {
                cx.require(d.ge(part, 0), || invalid!("has a negative length among its parts {}", shown()))
            })?;
            cx.require(d.eq(d.sum(parts.iter().copied()), size), || {
                invalid!("cannot split an axis of size {} into {}", d.show(size), shown())
                    .label(0, format!("has {} on that axis", d.show(size)))
            })?;
            return Ok(parts);
        }
        ensure!(
            self.num_outputs.is_none_or(|stated| stated == count as i64),
            "has {count} results, which is not its `num_outputs`"
        );
        // With `num_outputs`, the last part may be shorter.
        let part =
            if self.num_outputs.is_some() { d.ceil_div(size, count) } else { d.floor_div(size, count) };
        let last = d.sub(size, d.mul(part, count - 1));
        let fits = if self.num_outputs.is_some() { d.ge(last, 0) } else { d.eq(last, part) };
        cx.require(fits, || {
            invalid!("cannot split an axis of size {} into {count} equal parts", d.show(size))
        })?;
        Ok(std::iter::repeat_n(part, count - 1)
            .chain([if self.num_outputs.is_some() { last } else { part }])
            .collect())
    }
}

impl Op for Split {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { axis: node.get("axis").unwrap_or(0), num_outputs: node.get("num_outputs") })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let mut shape = DimVec::from_slice(cx.input(0).shape()?);
        let axis = cx.input(0).axis(self.axis)?;
        self.parts(cx, shape[axis])?.into_iter().enumerate().try_for_each(|(index, part)| {
            shape[axis] = part;
            cx.output(index, &shape)
        })
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (data, axis) = (cx.array(0)?, cx.input(0).axis(self.axis)?);
        let mut end = 0;
        let part = |index| {
            let length = cx.output_sizes(index)?[axis];
            end += length;
            Ok(data.narrowed(axis, end - length, length))
        };
        (0..cx.output_count()).map(part).collect()
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Moves(&[0])
    }

    fn normalized(&self, cx: &Infer) -> Result<Vec<Attribute>> {
        let axis = cx.input(0).axis(self.axis)?;
        let parts: Option<Vec<i64>> =
            self.parts(cx, cx.input(0).shape()?[axis])?.iter().map(|part| part.as_const()).collect();
        Ok([Attribute::new("axis", axis as i64)]
            .into_iter()
            .chain(parts.map(|parts| Attribute::new("split", parts)))
            .collect())
    }
}
