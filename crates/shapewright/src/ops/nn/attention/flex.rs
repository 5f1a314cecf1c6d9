//! Attention whose scores and weights pass through subgraphs.

use super::heads::{Extents, Heads};
use super::scores::{mix, scores, softmax};
use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx_aionnxpreview_FlexAttention.html>
pub struct FlexAttention {
    pub scale: Option<f32>,
    pub precision: Option<ElemType>,
}

const SCORE_MODIFIER: &str = "score_mod";
const WEIGHT_MODIFIER: &str = "prob_mod";

impl FlexAttention {
    fn extents(cx: &Infer) -> Result<Extents> {
        let [q, k, v] = [0, 1, 2].map(|index| Heads::split(cx.input(index)));
        Extents::of(cx, [q?, k?, v?])
    }

    /// The element type that the subgraphs see.
    fn score_elem(&self, query: ElemType) -> ElemType {
        self.precision.unwrap_or(if query == ElemType::F64 { query } else { ElemType::F32 })
    }
}

/// What the subgraph `name`, if there is one, makes of `scores`.
fn modified(cx: &Infer, name: &str, scores: Fact) -> Result<Fact> {
    if cx.attrs.given(name).is_none() {
        return Ok(scores);
    }
    let result = cx.enter(cx.subgraph(name, 1, 1)?, std::slice::from_ref(&scores)).pop().unwrap_or_default();
    ensure!(
        !result.contradicts(&scores, cx.dims),
        "needs `{name}` to keep the type {}, but it gives {}",
        scores.show(cx.dims),
        result.show(cx.dims)
    );
    Ok(result)
}

impl Op for FlexAttention {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { scale: node.get("scale"), precision: node.elem_type("softmax_precision")? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let extents = Self::extents(cx)?;
        let elem = cx.input(0).fact.elem.map(|query| self.score_elem(query));
        for name in [SCORE_MODIFIER, WEIGHT_MODIFIER] {
            modified(cx, name, Fact::tensor(elem, Some(extents.scores().into())))?;
        }
        cx.output(0, extents.split_result())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (shape, scores) = scores(cx, cx.array(0)?, cx.array(1)?, self.scale)?;
        let elem = self.score_elem(cx.array(0)?.elem());
        let pass = |name: &str, values: Vec<f64>| {
            let result = modified(cx, name, Fact::constant(Array::from_numbers(elem, &shape, values)))?;
            result.small_array(layout::product(&shape)).ok_or(Stop::Unknown("a subgraph gives no constant"))
        };
        let mut weights = pass(SCORE_MODIFIER, scores)?.to::<f64>().into_owned();
        weights.chunks_mut(shape[3].max(1)).for_each(softmax);
        Ok(mix(cx, &pass(WEIGHT_MODIFIER, weights)?, cx.array(2)?)?.into())
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        Ok(Self::extents(cx)?.macs(cx.dims))
    }
}
