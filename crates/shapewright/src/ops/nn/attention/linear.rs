//! Attention that keeps one matrix per head in place of past keys and values.

use super::heads::{Heads, head_count, require_groups};
use crate::ops::eval::sizes_of;
use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__LinearAttention.html>
pub struct LinearAttention {
    pub query_heads: i64,
    pub key_heads: i64,
    /// Also the number of state matrices.
    pub value_heads: i64,
    pub decays: bool,
    /// Whether a token writes only the difference between its value and what its key recalls.
    pub corrects: bool,
    pub scale: Option<f32>,
}

const PAST: usize = 3;
const DECAY: usize = 4;
const RATE: usize = 5;

impl LinearAttention {
    fn result_heads(&self) -> i64 {
        self.query_heads.max(self.value_heads)
    }

    /// The batch, the length, and the sizes of a key and of a value.
    fn extents(&self, cx: &Infer) -> Result<[Dim; 4]> {
        let Heads { batch, length, size, .. } = Heads::packed(cx, cx.input(0), self.query_heads)?;
        let value_size = Heads::packed(cx, cx.input(2), self.value_heads)?.size;
        cx.input(1).require_shape(&[batch, length, cx.dims.mul(size, self.key_heads)])?;
        cx.input(2).require_shape(&[batch, length, cx.dims.mul(value_size, self.value_heads)])?;
        Ok([batch, length, size, value_size])
    }
}

impl Op for LinearAttention {
    fn parse(node: &Attrs) -> Result<Self> {
        let rules = [
            ("gated_delta", (true, true)),
            ("gated", (true, false)),
            ("delta", (false, true)),
            ("linear", (false, false)),
        ];
        let (decays, corrects) = node.choice("update_rule", &rules)?;
        let (query_heads, key_heads) = (head_count(node, "q_num_heads")?, head_count(node, "kv_num_heads")?);
        let mut value_heads = key_heads;
        if node.flag("v_num_heads") {
            value_heads = head_count(node, "v_num_heads")?;
            ensure!(
                query_heads == key_heads && value_heads % key_heads == 0,
                "needs as many query heads as key heads and a multiple of that as `v_num_heads`, \
                 but has {query_heads}, {key_heads} and {value_heads}"
            );
        }
        let scale = node.get("scale").filter(|&scale: &f32| scale != 0.0);
        Ok(Self { query_heads, key_heads, value_heads, decays, corrects, scale })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let d = cx.dims;
        if let Some(elem) = cx.optional_input(PAST).unwrap_or(cx.input(0)).fact.elem {
            cx.set_elem(1, elem);
            cx.set_elem(2, elem);
        }
        require_groups(cx, self.query_heads.into(), self.key_heads.into())?;
        let [batch, length, key_size, value_size] = self.extents(cx)?;
        let heads = Dim::from(self.value_heads);
        for (index, wanted, other) in
            [(DECAY, self.decays, d.mul(heads, key_size)), (RATE, self.corrects, Dim::ONE)]
        {
            let (gate, verb) = (cx.input(index), if wanted { "needs" } else { "takes no" });
            ensure!(
                cx.optional_input(index).is_some() == wanted,
                "{verb} {} with its `update_rule`",
                gate.name()
            );
            if wanted {
                let [_, _, width] = gate.dims()?;
                gate.require_shape(&[batch, length, width])?;
                cx.require(d.any([d.eq(width, heads), d.eq(width, other)]), || {
                    gate.mismatch(format_args!("have {} or {} features", d.show(heads), d.show(other)))
                })?;
            }
        }
        let state = [batch, heads, key_size, value_size];
        cx.input(PAST).require_shape(&state)?;
        cx.output(0, [batch, length, d.mul(value_size, self.result_heads())])?;
        cx.output(1, state)?;
        cx.output(2, [batch, length, heads, key_size, value_size])
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let [query_heads, key_heads, heads, result_heads] =
            [self.query_heads, self.key_heads, self.value_heads, self.result_heads()]
                .map(|count| count as usize);
        let [batch, length, width] = sizes_of(cx.array(0)?)?;
        let (key_size, value_size) = (width / query_heads, sizes_of::<3>(cx.array(2)?)?[2] / heads);
        if key_size == 0 || value_size == 0 {
            return Err(Stop::Unknown("its heads are empty"));
        }
        cx.afford_loops(&[batch, heads, key_size, value_size])?;
        let (matrix, scale) =
            (key_size * value_size, self.scale.map_or((key_size as f64).sqrt().recip(), f64::from));
        let (q, k, v) = (cx.array(0)?.to::<f64>(), cx.array(1)?.to::<f64>(), cx.array(2)?.to::<f64>());
        let [decay, rate] = [DECAY, RATE]
            .map(|index| cx.optional_array(index).map(|gate| (gate.to::<f64>(), gate.shape()[2])));
        let recall = |state: &[f64], probe: &[f64], column: usize| -> f64 {
            (0..key_size).map(|row| probe[row] * state[row * value_size + column]).sum()
        };
        let mut states = cx.floats_or_zeros(PAST, batch * heads * matrix).into_owned();
        let (mut result, mut history) = (Vec::new(), Vec::new());
        for token in 0..batch * length {
            let states = &mut states[token / length * heads * matrix..][..heads * matrix];
            for (head, state) in states.chunks_mut(matrix).enumerate() {
                if let Some((decay, width)) = &decay {
                    for (row, state) in state.chunks_mut(value_size).enumerate() {
                        let factor = decay
                            [token * width + if *width == heads { head } else { head * key_size + row }]
                        .exp();
                        state.iter_mut().for_each(|kept| *kept *= factor);
                    }
                }
                let key = &k[(token * key_heads + head / (heads / key_heads)) * key_size..];
                for column in 0..value_size {
                    let mut written = v[(token * heads + head) * value_size + column];
                    if let Some((rate, width)) = &rate {
                        written = rate[token * width + head % width] * (written - recall(state, key, column));
                    }
                    (0..key_size).for_each(|row| state[row * value_size + column] += key[row] * written);
                }
            }
            for head in 0..result_heads {
                let query = &q[(token * query_heads + head / (result_heads / query_heads)) * key_size..];
                let state = &states[head / (result_heads / heads) * matrix..];
                result.extend((0..value_size).map(|column| scale * recall(state, query, column)));
            }
            if cx.has_output(2) {
                history.extend_from_slice(states);
            }
        }
        let results = [result, states, history].into_iter().take(if cx.has_output(2) { 3 } else { 2 });
        results.enumerate().map(|(index, values)| cx.shaped(index, values)).collect()
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        Ok(state_macs(cx.dims, self.extents(cx)?, [self.value_heads, self.result_heads()], self.corrects))
    }
}

/// For each token, each state is written, recalled by its key if it corrects, and recalled for each result.
pub fn state_macs(d: &Dims, extents: [Dim; 4], [states, results]: [i64; 2], corrects: bool) -> Dim {
    d.mul(d.product(extents), d.add(d.mul(states, 1 + i64::from(corrects)), results))
}
