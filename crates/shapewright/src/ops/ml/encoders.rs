//! Preprocessors that look categories up in a table.

use super::{look_up, pick_or, require_vector, vector};
use crate::ops::prelude::*;

/// LabelEncoder and CategoryMapper. <https://onnx.ai/onnx/operators/onnx_aionnxml_LabelEncoder.html>
pub struct LabelEncoder;

impl LabelEncoder {
    /// The keys and their values.
    fn table(cx: &Infer) -> Result<(Array, Array)> {
        let node = &cx.attrs;
        if node.version > 1 {
            let side = |side: &str| {
                let names = ["strings", "int64s", "floats", "tensor"].map(|kind| format!("{side}_{kind}"));
                require_vector(node, &names)
            };
            return Ok((side("keys")?, side("values")?));
        }
        let (strings, integers) = if node.op == OpKind::MlCategoryMapper {
            (require_vector(node, &["cats_strings"])?, require_vector(node, &["cats_int64s"])?)
        } else {
            let classes = vector(node, &["classes_strings"])?.unwrap_or(Array::zeros(ElemType::String, &[0]));
            let numbers = Array::vector((0..classes.len() as i64).collect());
            (classes, numbers)
        };
        Ok(if cx.input(0).elem()? == ElemType::String { (strings, integers) } else { (integers, strings) })
    }
}

impl Op for LabelEncoder {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let x = cx.input(0);
        cx.output_like(0, x)?;
        let (keys, values) = Self::table(cx)?;
        ensure!(keys.len() == values.len(), "has {} keys, but {} values", keys.len(), values.len());
        cx.set_elem(0, values.elem());
        if x.elem()? != keys.elem() {
            return Err(x.mismatch(format_args!("be {} like the keys", keys.elem())).into());
        }
        Ok(())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (x, (keys, values)) = (cx.array(0)?, Self::table(cx)?);
        if cx.attrs.version < 4 && keys.to::<f64>().iter().any(|key| key.is_nan()) {
            return Err(Stop::Unknown("runtimes differ on whether a NaN matches a key"));
        }
        let name = match values.elem() {
            ElemType::String => "default_string",
            elem if elem.is_float() => "default_float",
            _ => "default_int64",
        };
        let default = require_vector(&cx.attrs, &["default_tensor", name])?.converted(values.elem());
        ensure!(default.len() == 1, "needs one element in `default_tensor`, but it has {}", default.len());
        Ok(pick_or(&values, &default, &look_up(&keys, x)?, x.shape()).into())
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Elementwise
    }
}

/// <https://onnx.ai/onnx/operators/onnx_aionnxml_OneHotEncoder.html>
pub struct OneHotEncoder {
    categories: Array,
    allows_unknown: bool,
}

impl Op for OneHotEncoder {
    fn parse(node: &Attrs) -> Result<Self> {
        let categories = require_vector(node, &["cats_int64s", "cats_strings"])?;
        Ok(Self { categories, allows_unknown: node.flag("zeros") })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.output(0, [cx.input(0).shape()?, &[self.categories.len().into()]].concat())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let x = cx.array(0)?;
        let wanted = if x.elem() == ElemType::String { x.clone() } else { x.converted(ElemType::I64) };
        let found = look_up(&self.categories, &wanted)?;
        ensure!(self.allows_unknown || !found.contains(&None), "meets an unknown category, and `zeros` is 0");
        let cells = itertools::iproduct!(found, 0..self.categories.len());
        cx.finish(cells.map(|(found, category)| i64::from(found == Some(category))).collect())
    }
}
