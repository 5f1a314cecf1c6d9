use crate::ops::prelude::*;

/// <https://onnx.ai/onnx/operators/onnx__Gather.html>
pub struct Gather {
    axis: i64,
}

impl Op for Gather {
    fn parse(node: &Attrs) -> Result<Self> {
        Ok(Self { axis: node.require("axis")? })
    }

    fn infer(&self, cx: &Infer) -> Result<()> {
        let (data, indices) = (cx.input(0), cx.input(1));
        let shape = data.require_min_rank(1)?;
        let axis = data.axis(self.axis)?;
        indices.require_indices_within(shape[axis])?;
        cx.output(
            0,
            shape[..axis]
                .iter()
                .chain(indices.shape()?)
                .chain(&shape[axis + 1..])
                .copied()
                .collect::<DimVec>(),
        )?;
        // Reading one size of a shape is what most nodes of an export do.
        if let (Contents::Dims(sizes), [_], Some(&[index])) =
            (&data.fact.contents, shape, indices.fact.elements().as_deref())
            && let Some(position) = index.as_const().and_then(|index| cx.axis(index, sizes.len()).ok())
        {
            cx.update(0, |fact| fact.set_elements(&[sizes[position]]));
        }
        Ok(())
    }

    fn eval(&self, cx: &Eval) -> Result<Outputs> {
        let (data, sizes) = (cx.array(0)?, cx.output_sizes(0)?);
        let (outer, size, inner) = layout::around(data.shape(), cx.input(0).axis(self.axis)?);
        let position = |&index: &i64| {
            cx.axis(index, size).map_err(|_| {
                invalid!("has the index {index}, which is out of range for an axis of size {size}")
            })
        };
        let positions = cx.array(1)?.to::<i64>().iter().map(position).collect::<Result<Vec<_>, _>>()?;
        let rows = if sizes.contains(&0) { 0 } else { outer };
        let starts: Vec<usize> =
            (0..rows).flat_map(|row| positions.iter().map(move |at| (row * size + at) * inner)).collect();
        Ok(data.take(&sizes, inner, &starts).into())
    }

    fn flow(&self, _: &Infer) -> Flow {
        Flow::Moves(&[0])
    }

    fn normalized(&self, cx: &Infer) -> Result<Vec<Attribute>> {
        Ok(vec![Attribute::new("axis", cx.input(0).axis(self.axis)? as i64)])
    }
}
