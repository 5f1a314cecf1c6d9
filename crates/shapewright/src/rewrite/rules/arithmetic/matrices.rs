//! Chooses between Gemm and MatMul, whichever takes fewer nodes.

use OpKind::*;

use super::coefficients::stored;
use super::layers::BIAS;
use super::terms::{either, may_reassociate, operands};
use crate::rewrite::rules::prelude::*;

pub static REWRITES: &[Rewrite] = &[
    Rewrite {
        name: "recompose-gemm",
        summary: "Makes a Gemm of a product of matrices and the term that is added to it",
        roots: &[Add],
        apply: recompose_gemm,
    },
    Rewrite {
        name: "transpose-in-gemm",
        summary: "Lets a Gemm transpose its own operands",
        roots: &[Gemm, MatMul],
        apply: transpose_in_gemm,
    },
    Rewrite {
        name: "unflatten-gemm",
        summary: "Makes a MatMul of a product whose batch axes are flattened before it and restored after it",
        roots: &[Reshape, Unsqueeze],
        apply: unflatten_gemm,
    },
];

/// The operands of a Gemm, or of a MatMul that could be one. Runtimes have no Gemm for integers.
fn matrices(patch: &Patch, node: NodeId) -> Option<[ValueId; 2]> {
    let pair = [patch.input(node, 0)?, patch.input(node, 1)?];
    let is_matrix = |&value: &ValueId| {
        patch.rank(value) == Some(2)
            && matches!(patch.elem(value), Some(ElemType::F16 | ElemType::F32 | ElemType::F64))
    };
    (matches!(patch.op(node), Gemm | MatMul) && patch.opset() >= 7 && pair.iter().all(is_matrix))
        .then_some(pair)
}

fn recompose_gemm(patch: &mut Patch, node: NodeId) -> Option<()> {
    let (product, [a, b], term) = either(operands(patch, node)?, |value, term| {
        let product = patch.source(value).filter(|_| patch.is_private(value) && value != term)?;
        let fits = patch.input(product, BIAS).is_none() && patch.same_shape(value, patch.output(node)?);
        Some((product, matrices(patch, product).filter(|_| fits)?, term))
    })?;
    // A runtime finds its quantised kernels by the operators around a DequantizeLinear.
    if patch.producer(b, DequantizeLinear).is_some() || !may_reassociate(patch, node) {
        return None;
    }
    let attributes = patch.graph()[product].attributes.clone();
    let result = patch.add(
        Gemm,
        &[a, b, term],
        attributes.into_iter().filter(|attribute| attribute.name != "beta"),
    )?;
    patch.replace_root(result)
}

fn transpose_in_gemm(patch: &mut Patch, node: NodeId) -> Option<()> {
    let pair = matrices(patch, node)?;
    let (slot, data) = (0..2).find_map(|slot| {
        let transpose = patch.producer(pair[slot], Transpose)?;
        let swaps = patch.attrs(transpose)?.get::<&[i64]>("perm").is_none_or(|perm| perm == [1, 0]);
        Some((slot, patch.input(transpose, 0).filter(|_| swaps)?))
    })?;
    if patch.producer(data, DequantizeLinear).is_some() || !patch.may_round() {
        return None;
    }
    let name = ["transA", "transB"][slot];
    let flipped = Attribute::new(name, i64::from(!patch.attrs(node)?.flag(name)));
    let (mut inputs, attributes) =
        (patch.graph()[node].inputs().to_vec(), patch.graph()[node].attributes.clone());
    inputs[slot] = Some(data);
    let gemm = patch.add_node(Gemm, &inputs, attributes.into_iter().chain([flipped]), 1)?;
    patch.replace_root(patch.output(gemm)?)
}

/// The right operand, whether it is transposed, and the bias, of a Gemm or MatMul that applies
/// a weight to each row of its first operand and adds the same to each.
pub fn projection(patch: &Patch, node: NodeId) -> Option<(ValueId, bool, Option<ValueId>)> {
    let (weight, bias, attrs) = (patch.input(node, 1)?, patch.input(node, BIAS), patch.attrs(node)?);
    let is_plain = matches!(patch.op(node), Gemm | MatMul)
        && patch.opset() >= 7
        && patch.rank(weight) == Some(2)
        && !attrs.flag("transA")
        && ["alpha", "beta"].iter().all(|name| attrs.get(name).unwrap_or(1f32) == 1.0)
        && bias.is_none_or(|bias| patch.rank(bias) == Some(1));
    is_plain.then(|| (weight, attrs.flag("transB"), bias))
}

fn unflatten_gemm(patch: &mut Patch, node: NodeId) -> Option<()> {
    let flat = patch.input(node, 0)?;
    let product = patch.source(flat).filter(|_| patch.is_private(flat))?;
    let ([rows, _], (mut weight, is_transposed, bias)) =
        (matrices(patch, product)?, projection(patch, product)?);
    let view = patch.source(rows).filter(|&view| matches!(patch.op(view), Reshape | Flatten | Squeeze))?;
    let (data, shape) = (patch.input(view, 0)?, patch.shape(patch.output(node)?)?);
    let (&columns, batch) = shape.split_last().filter(|(_, batch)| batch.len() > 1)?;
    let wanted: DimVec = batch.iter().copied().chain([patch.shape(rows)?[1]]).collect();
    let is_in_shape = patch.same_dims(patch.shape(data)?, &wanted);
    if !patch.dims().is_eq(columns, patch.shape(flat)?[1])
        || !(is_in_shape || patch.is_private(rows))
        || !wanted.last().is_some_and(|&depth| patch.dims().is_le(1, depth) && patch.dims().is_le(1, columns))
        || (is_transposed && !(stored(patch, weight).is_some() && patch.sole_user(weight).is_some()))
        || !patch.may_round()
    {
        return None;
    }
    // With another view in its place, only a product without a bias gains.
    let data = if is_in_shape { data } else { bias.is_none().then(|| patch.view(data, &wanted))?? };
    if is_transposed {
        weight = patch.transpose(weight, &[1, 0])?;
    }
    let mut result = patch.add(MatMul, &[data, weight], [])?;
    if let Some(bias) = bias {
        result = patch.add(Add, &[result, bias], [])?;
    }
    patch.replace_root(result)
}
