//! Layers that carry a state of fixed size from call to call.

use crate::ops::nn::attention::heads::{Heads, head_count};
use crate::ops::nn::attention::state_macs;
use crate::ops::nn::causal_conv::CausalConvWithState;
use crate::ops::prelude::*;

/// `LinearAttention`. Unlike the standard's, it may have fewer query heads than state matrices.
pub struct LinearAttention {
    pub query_heads: i64,
    pub state_heads: i64,
    /// How many of the latest states are kept, along a first axis, if not just one.
    pub window: Option<i64>,
    pub corrects: bool,
}

impl LinearAttention {
    fn result_heads(&self) -> i64 {
        self.query_heads.max(self.state_heads)
    }

    /// The batch, the length, and the sizes of a key and of a value.
    fn extents(&self, cx: &Infer) -> Result<[Dim; 4]> {
        let Heads { batch, length, size, .. } = Heads::packed(cx, cx.input(0), self.query_heads)?;
        Ok([batch, length, size, Heads::packed(cx, cx.input(2), self.state_heads)?.size])
    }
}

impl Op for LinearAttention {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self {
            query_heads: head_count(node, "q_num_heads")?,
            state_heads: head_count(node, "kv_num_heads")?,
            window: node.get("state_window").filter(|&window| window > 0),
            corrects: node.get::<&str>("update_rule").is_some_and(|rule| rule.ends_with("delta")),
        })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let [batch, length, key_size, value_size] = self.extents(cx)?;
        let window = self.window.map(Dim::from).into_iter();
        let state: DimVec = window.chain([batch, self.state_heads.into(), key_size, value_size]).collect();
        cx.input(3).require_shape(&state)?;
        if let (None, Some(elem)) = (cx.optional_input(3), cx.input(0).fact.elem) {
            cx.set_elem(1, elem);
        }
        cx.output(0, [batch, length, cx.dims.mul(value_size, self.result_heads())])?;
        cx.output(1, state)
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        Ok(state_macs(cx.dims, self.extents(cx)?, [self.state_heads, self.result_heads()], self.corrects))
    }
}

/// `CausalConvWithState`, where it is the standard's operator: in one dimension, with channels first.
pub struct CausalConv(pub CausalConvWithState);

impl Op for CausalConv {
    fn parse(node: &Attrs) -> Result<Self> {
        let is_default = |name: &str| {
            node.schema.attribute(name).and_then(|formal| formal.default.as_ref()) == node.given(name)
        };
        if node
            .all()
            .iter()
            .any(|given| !matches!(&*given.name, "activation" | "dilation") && !is_default(&given.name))
        {
            return Err(Stop::Unknown("it has a layout that is not known"));
        }
        CausalConvWithState::parse(node).map(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        self.0.infer(cx)
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        self.0.macs(cx)
    }
}
