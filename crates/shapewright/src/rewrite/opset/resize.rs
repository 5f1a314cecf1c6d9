//! Upsample and the versions of Resize.

use itertools::Itertools;
use shapewright_ir::OpKind::*;
use shapewright_ir::{Array, ElemType, ValueId};

use super::meaning::rename;
use super::site::{Outcome, Site, need};
use super::{Change, addition, change, keep};

const TRANSFORM: &str = "coordinate_transformation_mode";
const ROUNDING: &str = "nearest_mode";

pub(super) const CHANGES: &[Change] = &[
    change(&[Upsample], 9, raise_upsample, lower_upsample),
    // An Upsample stays one for as long as it can: that says that its scales are at least 1.
    change(&[Upsample], 10, |s| if s.target == 10 { rename(s, Resize) } else { Ok(()) }, keep),
    addition(&[Resize], 10, become_upsample),
    change(&[Upsample, Resize], 11, raise_to_transforms, lower_from_transforms),
    change(&[Resize], 13, omit_empty_operands, supply_empty_operands),
    addition(&[Resize], 18, spell_out_axes),
    addition(&[Resize], 19, |s| {
        need(s.text(TRANSFORM) != "half_pixel_symmetric", "`half_pixel_symmetric` needs opset 19")
    }),
];

fn raise_upsample(s: &Site) -> Outcome {
    s.set_operand(1, s.constant(Array::vector(s.attr::<&[f32]>("scales")?.to_vec())));
    s.unset("scales");
    Ok(())
}

fn lower_upsample(s: &Site) -> Outcome {
    s.set("scales", s.array(1)?.to::<f32>().into_owned());
    s.keep_operands(1);
    Ok(())
}

fn all_scales(s: &Site, index: usize, holds: fn(f32) -> bool) -> bool {
    s.array(index).is_ok_and(|scales| scales.to::<f32>().iter().copied().all(holds))
}

fn become_upsample(s: &Site) -> Outcome {
    need(all_scales(s, 1, |scale| scale >= 1.0), "scales that may be below 1 need opset 10")?;
    rename(s, Upsample)
}

fn nothing(s: &Site) -> ValueId {
    s.constant(Array::zeros(ElemType::F32, &[0]))
}

/// Until opset 11 the nearest element is found by rounding down on an axis that grows, and up on
/// one that shrinks.
fn raise_to_transforms(s: &Site) -> Outcome {
    let mut scales = s.input(1)?;
    if s.text("mode") == "nearest" {
        let grows = s.node.op == Upsample || all_scales(s, 1, |scale| scale >= 1.0);
        let shrinks = !grows && all_scales(s, 1, |scale| scale <= 1.0);
        s.set(ROUNDING, if shrinks { "ceil" } else { "floor" });
        if !grows && !shrinks {
            let one = s.scalar(ElemType::F32, 1);
            let operands = [s.input(0)?, nothing(s), s.op(Min, &[scales, one])];
            s.set_operand(
                0,
                s.op_with(Resize, &operands, [(TRANSFORM, "asymmetric".into()), (ROUNDING, "ceil".into())]),
            );
            scales = s.op(Max, &[scales, one]);
        }
    }
    s.set(TRANSFORM, "asymmetric");
    s.set_operand(1, nothing(s));
    s.set_operand(2, scales);
    rename(s, Resize)
}

fn lower_from_transforms(s: &Site) -> Outcome {
    if s.node.op == Upsample {
        return Ok(());
    }
    need(s.lacks(3), "its operand `sizes` needs opset 11")?;
    let is_same = match (s.text(TRANSFORM), s.text("mode"), s.text(ROUNDING)) {
        ("asymmetric", "linear", _) => true,
        ("asymmetric", "nearest", "floor") => all_scales(s, 2, |scale| scale >= 1.0),
        ("asymmetric", "nearest", "ceil") => all_scales(s, 2, |scale| scale <= 1.0),
        // A whole factor repeats each element, and never meets a tie.
        ("half_pixel" | "pytorch_half_pixel", "nearest", "round_prefer_floor" | "round_prefer_ceil") => {
            all_scales(s, 2, |scale| scale.fract() == 0.0)
        }
        _ => false,
    };
    need(is_same, "its way of sampling needs opset 11")?;
    for name in [TRANSFORM, ROUNDING, "cubic_coeff_a", "exclude_outside", "extrapolation_value"] {
        s.unset(name);
    }
    s.set_operand(1, s.input(2)?);
    s.keep_operands(2);
    Ok(())
}

fn omit_empty_operands(s: &Site) -> Outcome {
    (1..4).filter(|&index| s.lacks(index)).for_each(|index| s.set_operand(index, None));
    if s.text(TRANSFORM) == "tf_half_pixel_for_nn" {
        // Its positions are those of `half_pixel`, plus a half.
        let rounding = match (s.text("mode"), s.text(ROUNDING)) {
            ("nearest", "floor") => "round_prefer_ceil",
            ("nearest", "round_prefer_floor") => "ceil",
            _ => return Err("opset 13 has no equivalent of its `tf_half_pixel_for_nn`".into()),
        };
        s.set(TRANSFORM, "half_pixel");
        s.set(ROUNDING, rounding);
    }
    Ok(())
}

fn supply_empty_operands(s: &Site) -> Outcome {
    (1..3).filter(|&index| s.node.input(index).is_none()).for_each(|index| s.set_operand(index, nothing(s)));
    Ok(())
}

fn spell_out_axes(s: &Site) -> Outcome {
    if s.text("mode") == "nearest" {
        s.unset("antialias");
    }
    s.unset("axes");
    let Some(axes) = s.attrs().get::<&[i64]>("axes").filter(|axes| !axes.is_empty()) else { return Ok(()) };
    let rank = s.rank(0)?;
    let axes: Vec<i64> = axes.iter().map(|&axis| s.position(axis)).try_collect()?;
    let spread = |index: usize, others: ValueId, places: &[i64]| {
        s.input(index)
            .map(|given| s.set_operand(index, s.op(ScatterElements, &[others, s.ints(places), given])))
    };
    let filled = |elem, value: f64| {
        s.constant(Array::from_numbers(elem, &[rank as usize], vec![value; rank as usize]))
    };
    if s.text(TRANSFORM) == "tf_crop_and_resize" {
        let (elem, ends) = (s.elem(1)?, axes.iter().map(|axis| axis + rank));
        let whole = s.concat(&[filled(elem, 0.0), filled(elem, 1.0)], 0);
        spread(1, whole, &axes.iter().copied().chain(ends).collect_vec())?;
    } else {
        s.set_operand(1, None);
    }
    if s.lacks(3) {
        spread(2, filled(ElemType::F32, 1.0), &axes)
    } else {
        spread(3, s.shape_of(s.input(0)?), &axes)
    }
}
