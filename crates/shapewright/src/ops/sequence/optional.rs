//! Values that may be absent.

use shapewright_ir::{Type, TypeKind};

use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__Optional.html>
pub struct Optional;

impl Op for Optional {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let item = match (cx.optional_input(0), cx.attrs.get::<&Type>("type")) {
            (Some(operand), _) => operand.fact.clone(),
            (None, Some(ty @ Type { kind: TypeKind::Tensor { .. } | TypeKind::Sequence(_), .. })) => {
                Fact::declared_type(ty, cx.dims)
            }
            (None, _) => {
                return Err(invalid!("needs an operand, or a tensor or sequence as its `type`").into());
            }
        };
        cx.set_output(0, Container::Optional { item, present: Some(cx.optional_input(0).is_some()) }.into())
    }
}

/// <https://onnx.ai/onnx/operators/onnx__OptionalHasElement.html>
pub struct HasElement;

impl Op for HasElement {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.output(0, [])?;
        let present =
            cx.optional_input(0).map_or(Some(false), |operand| match operand.fact.container.as_deref() {
                Some(Container::Optional { present, .. }) => *present,
                Some(_) => Some(true),
                None => operand.fact.elem.map(|_| true),
            });
        present.map_or(Ok(()), |present| cx.set_output(0, Fact::constant(Array::from_bools(&[], [present]))))
    }
}

/// <https://onnx.ai/onnx/operators/onnx__OptionalGetElement.html>
pub struct GetElement;

impl Op for GetElement {
    fn parse(_: &Attrs) -> Result<Self> {
        Ok(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let operand = cx.input(0).fact;
        let Some(Container::Optional { item, present }) = operand.container.as_deref() else {
            return cx.set_output(0, operand.clone());
        };
        ensure!(*present != Some(false), "reads an optional that is empty");
        cx.set_output(0, item.clone())
    }
}
