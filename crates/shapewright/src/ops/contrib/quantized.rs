//! Quantised forms of standard operators, which have scales and zero points among their operands.

use crate::ops::linalg::reduce::{keeps_dims, reduced_axes, reduced_shape};
use crate::ops::prelude::*;
use crate::ops::tensor::join::Concat;

/// `QLinearAdd`, `QLinearMul`, `QLinearWhere` and `MulInteger`. The operands that do not
/// broadcast are scales and zero points.
pub struct Broadcasting {
    pub data: &'static [usize],
}

impl Op for Broadcasting {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self {
            data: match node.op {
                OpKind::MsQLinearWhere => &[0, 1, 4],
                OpKind::MsMulInteger => &[0, 2],
                _ => &[0, 3],
            },
        })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        cx.inputs()
            .filter(|operand| !self.data.contains(&operand.index))
            .try_for_each(Operand::require_single)?;
        let shapes = self.data.iter().map(|&index| Ok((index, cx.input(index).shape()?)));
        cx.output(0, cx.broadcast(&shapes.collect::<Result<Vec<_>>>()?)?)
    }
}

/// `QLinearConcat`. After the result's scale and zero point, each part comes with its own.
pub struct QLinearConcat(pub Concat);

impl Op for QLinearConcat {
    fn parse(node: &Attrs) -> Result<Self> {
        Concat::parse(node).map(Self)
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        ensure!(cx.input_count() % 3 == 2, "needs a scale and a zero point after each part");
        cx.output(0, self.0.shape(cx, cx.inputs().filter(|operand| operand.index % 3 == 2))?)
    }
}

/// `QLinearReduceMean`.
pub struct QLinearReduceMean {
    pub axes: Vec<i64>,
    pub keep_dims: bool,
}

impl Op for QLinearReduceMean {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { axes: node.require("axes")?, keep_dims: keeps_dims(node)? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        if self.axes.is_empty() {
            return Err(Stop::Unknown("it lists no axes"));
        }
        let shape = cx.input(0).shape()?;
        cx.output(0, reduced_shape(shape, &reduced_axes(cx, &self.axes, shape.len())?, self.keep_dims))
    }
}
