//! The activation functions that a recurrent layer names in its attributes.

use bytes::Bytes;

use super::Cell;
use crate::ops::math::unary::Unary;
use crate::ops::prelude::*;

#[derive(Clone, Copy)]
pub struct Activation {
    op: OpKind,
    /// Alpha and beta. `None` where the node leaves one out and runtimes fill in different values.
    parameters: Option<[f64; 2]>,
}

/// Each function, with the default of each parameter that it takes.
const FUNCTIONS: [(OpKind, &[Option<f32>]); 11] = [
    (OpKind::Sigmoid, &[]),
    (OpKind::Tanh, &[]),
    (OpKind::Relu, &[]),
    (OpKind::Softsign, &[]),
    (OpKind::Softplus, &[]),
    (OpKind::LeakyRelu, &[Some(0.01)]),
    (OpKind::ThresholdedRelu, &[None]),
    (OpKind::Elu, &[Some(1.0)]),
    (OpKind::HardSigmoid, &[Some(0.2), Some(0.5)]),
    (OpKind::Affine, &[None, None]),
    (OpKind::ScaledTanh, &[None, None]),
];

impl Activation {
    pub fn parse_all(node: &Attrs, cell: Cell, directions: usize) -> Result<Vec<Self>> {
        let defaults: &[OpKind] = match cell {
            Cell::Plain => &[OpKind::Tanh],
            Cell::Gru { .. } => &[OpKind::Sigmoid, OpKind::Tanh],
            Cell::Lstm { .. } => &[OpKind::Sigmoid, OpKind::Tanh, OpKind::Tanh],
        };
        let count = defaults.len() * directions;
        let names: &[Bytes] = node.get("activations").unwrap_or_default();
        if names.is_empty() {
            let plain = |&op| Self { op, parameters: Some([0.0; 2]) };
            return Ok(defaults.iter().cycle().take(count).map(plain).collect());
        }
        // RNN's default names two functions whatever the direction.
        ensure!(
            names.len() == count || (cell == Cell::Plain && names.len() == 2),
            "needs {count} `activations`, but has {}",
            names.len()
        );
        let mut given = ["activation_alpha", "activation_beta"]
            .map(|name| node.get::<&[f32]>(name).unwrap_or_default().iter());
        let mut activations = Vec::new();
        let mut taken = [0; 2];
        for (position, name) in names[..count].iter().enumerate() {
            let found = FUNCTIONS.iter().find(|(op, _)| name.eq_ignore_ascii_case(op.name().as_bytes()));
            let &(op, defaults) = found
                .ok_or_else(|| invalid!("has the unknown activation `{}`", String::from_utf8_lossy(name)))?;
            let mut parameters = Some([0.0; 2]);
            for (which, default) in defaults.iter().enumerate() {
                let value = given[which].next().copied();
                // In an RNN, ONNX Runtime has no defaults, and takes parameters by direction, not in turn.
                let value = match cell {
                    Cell::Plain => value.filter(|_| taken[which] == position),
                    _ => value.or(*default),
                };
                taken[which] += 1;
                parameters = parameters.zip(value).map(|(mut both, value)| {
                    both[which] = value.into();
                    both
                });
            }
            activations.push(Self { op, parameters });
        }
        Ok(activations)
    }

    pub fn function(self) -> Result<impl Fn(f64) -> f64> {
        let [alpha, beta] =
            self.parameters.ok_or(Stop::Unknown("runtimes disagree on the parameters of an activation"))?;
        let unary = Unary::new(self.op, [alpha, beta]);
        Ok(move |x: f64| match self.op {
            OpKind::Affine => alpha * x + beta,
            OpKind::ScaledTanh => alpha * (beta * x).tanh(),
            _ => unary.apply(x),
        })
    }
}
