//! Mixtures of experts.

use crate::ops::prelude::*;

/// `MoE` and `QMoE`.
pub struct Experts {
    /// How many experts each token is sent to.
    pub chosen: i64,
}

impl Op for Experts {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { chosen: node.require("k")? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (x, router) = (cx.input(0), cx.input(1));
        cx.output_like(0, x)?;
        let shape = x.require_min_rank(2)?;
        let tokens = cx.dims.product(shape[..shape.len() - 1].iter().copied());
        let [rows, _] = router.dims()?;
        cx.require_eq(x.has(tokens, "tokens"), router.has(rows, "rows")).map(drop)
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        let d = cx.dims;
        let quantized = cx.attrs.op == OpKind::MsQMoE;
        let layers =
            [("fc1", 2, 2), ("fc2", 4, 5), ("fc3", 6, 8)].map(|(name, plain_slot, quantized_slot)| {
                let Some(weights) = cx.optional_input(if quantized { quantized_slot } else { plain_slot })
                else {
                    return Ok(Dim::ZERO);
                };
                let [_, rows, columns] = weights.dims()?;
                let own: Option<i64> = cx.attrs.get(&format!("{name}_expert_weight_bits"));
                let bits = own.filter(|&bits| bits > 0).or(cx.attrs.get("expert_weight_bits")).unwrap_or(8);
                Ok(d.floor_div(d.product([rows, columns, 8.into()]), bits.max(1)))
            });
        let per_expert = d.sum(layers.into_iter().collect::<Result<DimVec>>()?);
        let [tokens, _] = cx.input(1).dims()?;
        Ok(d.product([tokens, self.chosen.into(), per_expert]))
    }
}
