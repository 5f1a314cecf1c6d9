//! Versions of neural network layers that mean something else, or more, than the one before.

use itertools::Itertools;
use shapewright_ir::OpKind::*;
use shapewright_ir::{Array, ElemType, ValueId};

use super::meaning::need_among;
use super::site::{Outcome, Site, need};
use super::{Change, addition, change, keep};
use crate::limits::MAX_INSPECTED_ELEMENTS;

const TRANSFORM: &str = "coordinate_transformation_mode";

pub(super) const CHANGES: &[Change] = &[
    change(
        &[Affine, Crop, DynamicSlice, GivenTensorFill, ImageScaler, ParametricSoftplus, Scale, ScaledTanh],
        10,
        |_| Err("the operator was an experiment that ended with opset 9".into()),
        keep,
    ),
    change(&[Dropout], 10, |s| cast_mask(s, s.elem(0)), |s| cast_mask(s, Ok(ElemType::Bool))),
    addition(&[DepthToSpace], 11, lower_block_order),
    change(&[Dropout], 12, |s| remove_dropout(s, false), lower_dropout),
    change(&[Softmax, LogSoftmax, Hardmax], 13, raise_softmax, lower_softmax),
    change(&[RoiAlign], 16, raise_roi_align, lower_roi_align),
    change(&[GridSample], 20, raise_grid_sample, lower_grid_sample),
    change(&[MaxPool, AveragePool, LpPool], 22, raise_ceil_mode, lower_ceil_mode),
    addition(&[SpaceToDepth], 28, lower_block_order),
    addition(&[Gemm], 29, lower_gemm),
];

/// The mask had the type of the data, and is boolean from opset 10 on.
fn cast_mask(s: &Site, own: Outcome<ElemType>) -> Outcome {
    if s.used_result(1).is_none() {
        s.keep_results(1);
        return Ok(());
    }
    own.map(|own| s.map_result(1, |mask| s.cast(mask, own)))
}

/// Outside training the mask is true from opset 12 on. Before, it is open, and false in ONNX Runtime.
fn remove_dropout(s: &Site, mask: bool) -> Outcome {
    let data = s.input(0)?;
    if s.used_result(1).is_none() {
        s.keep_results(1);
        s.keep_operands(1);
        s.unset("ratio");
        s.unset("seed");
        return Ok(());
    }
    s.replace(&[data, s.op(Expand, &[s.constant(Array::from_bools(&[], [mask])), s.shape_of(data)])])
}

fn lower_dropout(s: &Site) -> Outcome {
    let is_zero =
        |index| s.array(index).is_ok_and(|value| value.to::<f64>().iter().all(|&value| value == 0.0));
    need(s.lacks(2) || is_zero(2) || is_zero(1), "its `training_mode` needs opset 12")?;
    remove_dropout(s, true)
}

/// The axes from `axis` on that may be longer than 1, if the rank is known.
fn long_axes_from(s: &Site, axis: i64) -> Option<Vec<i64>> {
    let axes = s.position(axis).ok()?..s.rank(0).ok()?;
    Some(axes.filter(|&axis| s.size(0, axis).is_none_or(|size| size != 1)).collect())
}

/// Until opset 13 all axes from `axis` on count as one.
fn raise_softmax(s: &Site) -> Outcome {
    let (data, axis) = (s.input(0)?, s.attr("axis")?);
    match long_axes_from(s, axis).as_deref() {
        _ if axis == -1 => {}
        Some([]) => s.set("axis", axis),
        Some(&[only]) => s.set("axis", only),
        _ => {
            s.set_operand(0, s.op_with(Flatten, &[data], [("axis", axis.into())]));
            s.set("axis", -1);
            s.map_result(0, |rows| s.reshape(rows, s.shape_of(data)));
        }
    }
    Ok(())
}

fn lower_softmax(s: &Site) -> Outcome {
    let axis: i64 = s.attr("axis")?;
    s.set("axis", axis);
    if axis == -1 {
        return Ok(());
    }
    let axis = s.position(axis)?;
    if long_axes_from(s, axis + 1).is_none_or(|axes| !axes.is_empty()) {
        let last = s.rank(0)? - 1;
        let swap = (0..=last)
            .map(|at| {
                if at == axis {
                    last
                } else if at == last {
                    axis
                } else {
                    at
                }
            })
            .collect_vec();
        s.set_operand(0, s.transpose(s.input(0)?, &swap));
        s.set("axis", last);
        s.map_result(0, |result| s.transpose(result, &swap));
    }
    Ok(())
}

fn raise_roi_align(s: &Site) -> Outcome {
    s.set(TRANSFORM, "output_half_pixel");
    Ok(())
}

fn lower_roi_align(s: &Site) -> Outcome {
    s.unset(TRANSFORM);
    need_among(s, TRANSFORM, &["output_half_pixel"])
}

fn raise_grid_sample(s: &Site) -> Outcome {
    s.set("mode", s.text("mode").trim_start_matches("bi"));
    Ok(())
}

fn lower_grid_sample(s: &Site) -> Outcome {
    need(s.rank(0).or(s.rank(1))? == 4, "other ranks than 4 need opset 20")?;
    if let mode @ ("linear" | "cubic") = s.text("mode") {
        s.set("mode", format!("bi{mode}").as_str());
    }
    Ok(())
}

/// Whether `ceil_mode` may give a last window that starts after the image, which opset 22 drops.
fn may_start_outside(s: &Site) -> Outcome<bool> {
    let kernel: &[i64] = s.attr("kernel_shape")?;
    let entry = |name, index: usize, default: i128| {
        s.attrs().get::<&[i64]>(name).and_then(|list| list.get(index)).map_or(default, |&entry| entry.into())
    };
    let may = |axis: usize| {
        let extent = (entry("kernel_shape", axis, 1) - 1) * entry("dilations", axis, 1) + 1;
        let (before, after) = (entry("pads", axis, 0), entry("pads", kernel.len() + axis, 0));
        let stride = entry("strides", axis, 1).max(1);
        match s.size(0, axis as i64 + 2).and_then(|size| size.as_const()).map(i128::from) {
            Some(size) => {
                (size + before + after - extent + stride - 1).div_euclid(stride) * stride >= size + before
            }
            None => after + stride > extent,
        }
    };
    Ok(s.flag("ceil_mode") && !s.text("auto_pad").starts_with("SAME") && (0..kernel.len()).any(may))
}

fn raise_ceil_mode(s: &Site) -> Outcome {
    if may_start_outside(s)? {
        s.remark("began to drop a last window that starts in the padding");
    }
    Ok(())
}

fn lower_ceil_mode(s: &Site) -> Outcome {
    need(!may_start_outside(s)?, "before opset 22, `ceil_mode` may give it one more window")
}

/// The two orders of a block differ by a permutation of the channels.
fn lower_block_order(s: &Site) -> Outcome {
    s.unset("mode");
    if s.text("mode") != "CRD" {
        return Ok(());
    }
    let channels =
        s.size(0, 1).and_then(|size| size.as_const()).ok_or("its number of channels is not known")?;
    let block = s.attr::<i64>("blocksize")?.saturating_pow(2).max(1);
    let transposed = |rows: i64, columns: i64| {
        need(rows.saturating_mul(columns) <= MAX_INSPECTED_ELEMENTS as i64, "it has too many channels")?;
        let order = (0..columns).cartesian_product(0..rows).map(|(column, row)| row * columns + column);
        Outcome::Ok(s.ints(&order.collect_vec()))
    };
    if s.node.op == DepthToSpace {
        s.set_operand(0, s.gather(s.input(0)?, transposed(channels / block, block)?, 1));
    } else {
        let order = transposed(block, channels)?;
        s.map_result(0, |result| s.gather(result, order, 1));
    }
    Ok(())
}

/// From opset 29 on, the first operand has any rank.
fn lower_gemm(s: &Site) -> Outcome {
    let (rank, elem) = (s.rank(0)?, s.elem(0)?);
    let (alpha, beta): (f32, f32) = (s.attr("alpha")?, s.attr("beta")?);
    if beta == 0.0 {
        s.set_operand(2, None);
    }
    if rank == 2 {
        return Ok(());
    }
    need(elem.is_float() || (alpha.fract(), beta.fract()) == (0.0, 0.0), "it scales integers by a fraction")?;
    let turned = |index, flag, rank: i64| {
        let perm = (0..rank - 2).chain([rank - 1, rank - 2]).collect_vec();
        s.input(index)
            .map(|matrix| if s.flag(flag) && rank > 1 { s.transpose(matrix, &perm) } else { matrix })
    };
    let scaled =
        |value: ValueId, by: f32| if by == 1.0 { value } else { s.op(Mul, &[value, s.scalar(elem, by)]) };
    let product = scaled(s.op(MatMul, &[turned(0, "transA", rank)?, turned(1, "transB", 2)?]), alpha);
    let bias = s.node.input(2).filter(|_| beta != 0.0);
    s.replace(&[bias.map_or(product, |bias| s.op(Add, &[product, scaled(bias, beta)]))])
}
