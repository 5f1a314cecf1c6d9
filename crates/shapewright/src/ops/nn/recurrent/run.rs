//! Runs a recurrent layer, one sequence and direction at a time.

use super::{BIAS, Cell, Direction, INITIAL_CELL, INITIAL_HIDDEN, LENGTHS, PEEPHOLES, Recurrent};
use crate::ops::eval::sizes_of;
use crate::ops::linalg::kernel::{Matrix, add_product};
use crate::ops::prelude::*;

/// The parameters of one direction.
struct Pass<'a, F> {
    cell: Cell,
    w: &'a [f64],
    r: &'a [f64],
    w_bias: &'a [f64],
    r_bias: &'a [f64],
    peepholes: &'a [f64],
    activations: &'a [F],
    clip: f64,
}

/// `matrix * vector + bias`, for as many rows as there are biases.
fn affine(matrix: &[f64], vector: &[f64], bias: &[f64]) -> Result<Vec<f64>> {
    let mut sum = bias.to_vec();
    add_product(
        Matrix::new(matrix, bias.len(), vector.len()),
        Matrix::new(vector, vector.len(), 1),
        &mut sum,
    )?;
    Ok(sum)
}

impl<F: Fn(f64) -> f64> Pass<'_, F> {
    fn activate(&self, which: usize, x: f64) -> f64 {
        self.activations[which](x.clamp(-self.clip, self.clip))
    }

    /// Advances the hidden state, and an LSTM's memory, by the input `x`.
    fn step(&self, x: &[f64], hidden: &mut [f64], memory: &mut [f64]) -> Result<()> {
        let size = hidden.len();
        let fed = affine(self.w, x, self.w_bias)?;
        let recalled = affine(self.r, hidden, self.r_bias)?;
        let gate = |gate: usize, unit: usize| fed[gate * size + unit] + recalled[gate * size + unit];
        match self.cell {
            Cell::Plain => (0..size).for_each(|unit| hidden[unit] = self.activate(0, gate(0, unit))),
            Cell::Gru { linear_before_reset } => {
                let reset = |state: &[f64]| -> Vec<f64> {
                    (0..size).map(|unit| self.activate(0, gate(1, unit)) * state[unit]).collect()
                };
                let kept = if linear_before_reset {
                    reset(&recalled[2 * size..])
                } else {
                    affine(&self.r[2 * size * size..], &reset(hidden), &self.r_bias[2 * size..])?
                };
                for unit in 0..size {
                    let update = self.activate(0, gate(0, unit));
                    let candidate = self.activate(1, fed[2 * size + unit] + kept[unit]);
                    hidden[unit] = (1.0 - update) * candidate + update * hidden[unit];
                }
            }
            Cell::Lstm { input_forget } => {
                for unit in 0..size {
                    // Gates and peepholes are both in the order input, output, forget.
                    let peeping = |which: usize, memory: f64| {
                        self.activate(0, gate(which, unit) + self.peepholes[which * size + unit] * memory)
                    };
                    let input = peeping(0, memory[unit]);
                    let forget = if input_forget { 1.0 - input } else { peeping(2, memory[unit]) };
                    memory[unit] = forget * memory[unit] + input * self.activate(1, gate(3, unit));
                    hidden[unit] = peeping(1, memory[unit]) * self.activations[2](memory[unit]);
                }
            }
        }
        Ok(())
    }
}

pub fn evaluate(layer: &Recurrent, cx: &Eval) -> Result<Outputs> {
    let clip = layer.clip.map_or(f64::INFINITY, f64::from);
    if clip.is_nan() || clip <= 0.0 {
        return Err(Stop::Unknown("its `clip` is not positive"));
    }
    let functions: Vec<_> = layer.activations.iter().map(|named| named.function()).collect::<Result<_>>()?;
    // Operands are read with the batch second, and results turned back at the end.
    let batch_second =
        |array: &Array| if layer.batch_first { array.transposed(&[1, 0, 2]) } else { array.clone() };
    let x = batch_second(cx.array(0)?);
    let ([steps, batch, features], [directions, _, size]) = (sizes_of(&x)?, sizes_of(cx.array(2)?)?);
    cx.afford_loops(&[steps, directions, batch, size])?;
    let rows = layer.cell.gates() * size;
    let state = |index: usize| match cx.optional_array(index) {
        Some(initial) => batch_second(initial).to::<f64>().into_owned(),
        None => vec![0.0; directions * batch * size],
    };
    let (mut hidden, mut memory) = (state(INITIAL_HIDDEN), state(INITIAL_CELL));
    let (x, w, r) = (x.to::<f64>(), cx.array(1)?.to::<f64>(), cx.array(2)?.to::<f64>());
    let bias = cx.floats_or_zeros(BIAS, directions * 2 * rows);
    let peepholes = cx.floats_or_zeros(PEEPHOLES, directions * 3 * size);
    let lengths = cx.optional_array(LENGTHS).map(Array::to::<u64>);

    let mut all = vec![0.0; steps * directions * batch * size];
    for (direction, activations) in functions.chunks(functions.len() / directions).enumerate() {
        let pass = Pass {
            cell: layer.cell,
            w: &w[direction * rows * features..],
            r: &r[direction * rows * size..],
            w_bias: &bias[2 * direction * rows..][..rows],
            r_bias: &bias[(2 * direction + 1) * rows..][..rows],
            peepholes: &peepholes[direction * 3 * size..],
            activations,
            clip,
        };
        let backwards = direction == 1 || layer.direction == Direction::Reverse;
        for sequence in 0..batch {
            let length = lengths.as_ref().map_or(steps, |lengths| lengths[sequence] as usize);
            ensure!(length <= steps, "has a sequence length that is out of range for {steps} steps");
            let start = (direction * batch + sequence) * size;
            let (hidden, memory) = (&mut hidden[start..][..size], &mut memory[start..][..size]);
            // ONNX Runtime ends an empty sequence in zeros, not in its initial state.
            if length == 0 {
                hidden.fill(0.0);
                memory.fill(0.0);
            }
            for step in (0..length).map(|turn| if backwards { length - 1 - turn } else { turn }) {
                pass.step(&x[(step * batch + sequence) * features..][..features], hidden, memory)?;
                all[step * directions * batch * size + start..][..size].copy_from_slice(hidden);
            }
        }
    }

    let elem = cx.array(0)?.elem();
    let all = Array::from_numbers(elem, &[steps, directions, batch, size], all);
    let last = |state| batch_second(&Array::from_numbers(elem, &[directions, batch, size], state));
    let all = if layer.batch_first { all.transposed(&[2, 0, 1, 3]) } else { all };
    Ok([all, last(hidden), last(memory)].into())
}
