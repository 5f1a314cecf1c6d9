//! RNN, GRU and LSTM: one layer that differs only in its cell.

mod activation;
mod run;

use activation::Activation;

use crate::ops::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    Plain,
    Gru { linear_before_reset: bool },
    Lstm { input_forget: bool },
}

impl Cell {
    pub fn gates(self) -> usize {
        match self {
            Self::Plain => 1,
            Self::Gru { .. } => 3,
            Self::Lstm { .. } => 4,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Reverse,
    Both,
}

impl Direction {
    pub fn count(self) -> usize {
        if self == Self::Both { 2 } else { 1 }
    }
}

/// <https://onnx.ai/onnx/operators/onnx__RNN.html>, <https://onnx.ai/onnx/operators/onnx__GRU.html>,
/// <https://onnx.ai/onnx/operators/onnx__LSTM.html>, and ONNX Runtime's `DynamicQuantizeLSTM`.
pub struct Recurrent {
    pub cell: Cell,
    pub direction: Direction,
    pub hidden_size: Option<i64>,
    pub batch_first: bool,
    pub clip: Option<f32>,
    /// Those of the first direction, then those of the second.
    activations: Vec<Activation>,
}

/// The sizes that the operands agree on.
pub struct Extents {
    pub steps: Dim,
    pub batch: Dim,
    pub features: Dim,
    pub hidden: Dim,
}

const BIAS: usize = 3;
const LENGTHS: usize = 4;
const INITIAL_HIDDEN: usize = 5;
const INITIAL_CELL: usize = 6;
const PEEPHOLES: usize = 7;

impl Recurrent {
    /// Checks X, W and R against each other.
    pub fn extents(&self, cx: &Infer) -> Result<Extents> {
        let d = cx.dims;
        let [x, w, r] = [0, 1, 2].map(|index| cx.input(index));
        let [first, second, features] = x.dims()?;
        let (steps, batch) = if self.batch_first { (second, first) } else { (first, second) };
        // The quantised layer stores its matrices transposed.
        let oriented = |[directions, rows, columns]: [Dim; 3]| match cx.attrs.op {
            OpKind::MsDynamicQuantizeLSTM => [directions, columns, rows],
            _ => [directions, rows, columns],
        };
        let ([_, w_rows, w_columns], [_, _, r_columns]) = (oriented(w.dims()?), oriented(r.dims()?));
        let gates = self.cell.gates();
        let hidden = match self.hidden_size {
            Some(size) => size.into(),
            None if d.is_exact(r_columns) => r_columns,
            None => d.floor_div(w_rows, gates),
        };
        let features = cx.require_eq(x.has(features, "features"), w.has(w_columns, "input features"))?;
        for (matrix, columns) in [(w, features), (r, hidden)] {
            let shape = oriented([self.direction.count().into(), d.mul(hidden, gates), columns]);
            matrix.require_shape(&shape).map_err(|stop| self.explain(stop, d.show(hidden)))?;
        }
        Ok(Extents { steps, batch, features, hidden })
    }

    fn explain(&self, stop: Stop, hidden: String) -> Stop {
        let Stop::Invalid(problem) = stop else { return stop };
        let (directions, gates) = (self.direction.count(), self.cell.gates());
        problem.note(format!("directions: {directions}, gates: {gates}, hidden size: {hidden}")).into()
    }
}

impl Op for Recurrent {
    fn parse(node: &Attrs) -> Result<Self> {
        let cell = match node.op {
            OpKind::RNN => Cell::Plain,
            OpKind::GRU => Cell::Gru { linear_before_reset: node.flag("linear_before_reset") },
            _ => Cell::Lstm { input_forget: node.flag("input_forget") },
        };
        let directions = [
            ("forward", Direction::Forward),
            ("reverse", Direction::Reverse),
            ("bidirectional", Direction::Both),
        ];
        // The first version of GRU misspells its default.
        let given = node.given("direction").map(|_| node.choice("direction", &directions));
        let direction = given.unwrap_or(Ok(Direction::Forward))?;
        let hidden_size: Option<i64> = node.get("hidden_size");
        if let Some(size) = hidden_size {
            ensure!(size > 0, "has a `hidden_size` of {size}, which must be positive");
        }
        let layout: i64 = node.get("layout").unwrap_or(0);
        ensure!(matches!(layout, 0 | 1), "has a `layout` of {layout}, which must be 0 or 1");
        let activations = Activation::parse_all(node, cell, direction.count())?;
        Ok(Self {
            cell,
            direction,
            hidden_size,
            batch_first: layout == 1,
            clip: node.get("clip"),
            activations,
        })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let d = cx.dims;
        let Extents { steps, batch, hidden, .. } = self.extents(cx)?;
        let directions = Dim::from(self.direction.count());
        let (all, state) = if self.batch_first {
            ([batch, steps, directions, hidden], [batch, directions, hidden])
        } else {
            ([steps, directions, batch, hidden], [directions, batch, hidden])
        };
        cx.input(BIAS).require_shape(&[directions, d.mul(hidden, 2 * self.cell.gates())])?;
        cx.input(LENGTHS).require_shape(&[batch])?;
        cx.input(INITIAL_HIDDEN).require_shape(&state)?;
        cx.input(INITIAL_CELL).require_shape(&state)?;
        cx.input(PEEPHOLES).require_shape(&[directions, d.mul(hidden, 3)])?;
        if let Some((least, greatest)) =
            cx.optional_input(LENGTHS).and_then(|lengths| lengths.fact.extremes(d))
        {
            for (length, fits) in [(greatest, d.le(greatest, steps)), (least, d.ge(least, 0))] {
                cx.require(d.any([d.eq(batch, 0), fits]), || {
                    invalid!(
                        "has the sequence length {}, but `X` has {} steps",
                        d.show(length),
                        d.show(steps)
                    )
                    .label(LENGTHS, format!("holds {}", d.show(length)))
                })?;
            }
        }
        cx.output(0, all)?;
        cx.output(1, state)?;
        cx.output(2, state)
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        run::evaluate(self, cx)
    }

    fn macs(&self, cx: &Infer) -> Result<Dim> {
        let Extents { steps, batch, features, hidden } = self.extents(cx)?;
        let matrices = Dim::from(self.direction.count() * self.cell.gates());
        Ok(cx.dims.product([steps, batch, matrices, hidden, cx.dims.add(features, hidden)]))
    }

    fn normalized(&self, cx: &Infer) -> Result<Vec<Attribute>> {
        let hidden = self.extents(cx)?.hidden.as_const();
        Ok(hidden.map(|size| Attribute::new("hidden_size", size)).into_iter().collect())
    }
}
