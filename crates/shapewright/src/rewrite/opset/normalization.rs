//! The versions of the normalisations, and what they are made of.

use itertools::Itertools;
use shapewright_ir::OpKind::*;
use shapewright_ir::{ElemType, ValueId};

use super::site::{Outcome, Site, need};
use super::{Change, addition, change, keep};

pub(super) const CHANGES: &[Change] = &[
    change(&[BatchNormalization], 9, raise_spatial, keep),
    change(
        &[MeanVarianceNormalization],
        9,
        |_| Err("the standard's operator of this name is another one".into()),
        mean_variance,
    ),
    change(&[BatchNormalization], 14, raise_training_mode, keep),
    addition(&[BatchNormalization], 15, match_parameter_types),
    addition(&[LayerNormalization], 17, layer),
    addition(&[GroupNormalization], 18, group),
    // The standard has withdrawn the version of opset 18.
    change(&[GroupNormalization], 21, scale_each_channel, group),
    addition(&[RMSNormalization], 23, root_mean_square),
    addition(&[MeanVarianceNormalization], 29, |s| {
        if s.attrs().given("epsilon").is_some() { mean_variance(s) } else { Ok(()) }
    }),
];

/// Without `spatial` there are statistics for each element of a sample.
fn raise_spatial(s: &Site) -> Outcome {
    s.unset("spatial");
    if s.flag("spatial") {
        return Ok(());
    }
    need(s.node.results().count() == 1, "it trains without `spatial`")?;
    let deviation = s.op(Sqrt, &[s.op(Add, &[s.input(4)?, s.scalar(s.elem(0)?, s.attr::<f32>("epsilon")?)])]);
    let centered = s.op(Sub, &[s.input(0)?, s.input(3)?]);
    s.replace(&[s.op(Add, &[s.op(Mul, &[centered, s.op(Div, &[s.input(1)?, deviation])]), s.input(2)?])])
}

/// Until opset 14, more results than one mean training.
fn raise_training_mode(s: &Site) -> Outcome {
    if s.node.results().count() == 1 {
        s.keep_results(1);
        return Ok(());
    }
    need(s.used_result(3).or(s.used_result(4)).is_none(), "opset 14 does not give the saved statistics")?;
    s.keep_results(3);
    s.set("training_mode", 1);
    let graph = &mut s.model.borrow_mut().graph;
    (s.node.outputs().len()..3).for_each(|_| graph.push_output(s.id, None));
    Ok(())
}

/// Parameters of another type than the data are met by computing in their type.
fn match_parameter_types(s: &Site) -> Outcome {
    let Some((data, parameters)) = s.fact(0).elem.zip(s.fact(1).elem) else { return Ok(()) };
    if data.bits() < parameters.bits() {
        s.set_operand(0, s.cast(s.input(0)?, parameters));
        s.map_result(0, |result| s.cast(result, data));
    }
    Ok(())
}

/// The type of the statistics. Runtimes keep those of doubles in doubles.
fn working_type(s: &Site) -> Outcome<ElemType> {
    let stash = s.attrs().get("stash_type").and_then(ElemType::from_code);
    Ok(if s.elem(0)? == ElemType::F64 || stash == Some(ElemType::F64) {
        ElemType::F64
    } else {
        ElemType::F32
    })
}

fn axes_to_the_end(s: &Site) -> Outcome<Vec<i64>> {
    let axis: i64 = s.attr("axis")?;
    Ok((axis..if axis < 0 { 0 } else { s.rank(0)? }).collect())
}

fn mean_square(s: &Site, data: ValueId, axes: &[i64]) -> ValueId {
    s.with_axes(ReduceMean, s.op(Mul, &[data, data]), axes)
}

/// The root of the mean square, with `epsilon` under it.
fn deviation(s: &Site, data: ValueId, axes: &[i64]) -> Outcome<ValueId> {
    let epsilon = s.scalar(working_type(s)?, s.attr::<f32>("epsilon")?);
    Ok(s.op(Sqrt, &[s.op(Add, &[mean_square(s, data, axes), epsilon])]))
}

/// `data` in its own type with mean 0 and variance 1, and the mean and the deviation that it had.
fn standardize(s: &Site, data: ValueId, axes: &[i64]) -> Outcome<[ValueId; 3]> {
    let (elem, work) = (s.elem(0)?, working_type(s)?);
    let data = s.convert(data, elem, work);
    let mean = s.with_axes(ReduceMean, data, axes);
    let centered = s.op(Sub, &[data, mean]);
    let deviation = deviation(s, centered, axes)?;
    Ok([s.convert(s.op(Div, &[centered, deviation]), work, elem), mean, deviation])
}

fn layer(s: &Site) -> Outcome {
    let [normal, mean, deviation] = standardize(s, s.input(0)?, &axes_to_the_end(s)?)?;
    let scaled = s.op(Mul, &[normal, s.input(1)?]);
    let mut results = vec![s.node.input(2).map_or(scaled, |bias| s.op(Add, &[scaled, bias]))];
    if s.node.outputs().len() > 1 {
        let (work, stash) =
            (working_type(s)?, ElemType::from_code(s.attr("stash_type")?).unwrap_or(ElemType::F32));
        results.extend(
            [mean, s.op(Reciprocal, &[deviation])].map(|statistic| s.convert(statistic, work, stash)),
        );
    }
    s.replace(&results)
}

fn root_mean_square(s: &Site) -> Outcome {
    let work = working_type(s)?;
    let data = s.convert(s.input(0)?, s.elem(0)?, work);
    let normal = s.op(Div, &[data, deviation(s, data, &axes_to_the_end(s)?)?]);
    s.replace(&[s.op(Mul, &[s.convert(normal, work, s.elem(1)?), s.input(1)?])])
}

/// The operand at `index`, which has one value for each group, with one for each channel.
fn for_each_channel(s: &Site, index: usize) -> Outcome<ValueId> {
    let size = s.op(Div, &[s.sizes_of(s.input(0)?, &[1]), s.ints(&[s.attr("num_groups")?])]);
    let repeated = s.op(Expand, &[s.with_axes(Unsqueeze, s.input(index)?, &[1]), size]);
    Ok(s.op(Reshape, &[repeated, s.ints(&[-1])]))
}

fn scale_each_channel(s: &Site) -> Outcome {
    for index in [1, 2] {
        s.set_operand(index, for_each_channel(s, index)?);
    }
    if s.fact(0).elem == Some(ElemType::F64) {
        s.set("stash_type", ElemType::F64.code());
    }
    Ok(())
}

fn group(s: &Site) -> Outcome {
    let (data, groups, rank) = (s.input(0)?, s.ints(&[s.attr("num_groups")?]), s.rank(0)?);
    let spatial = (2..rank).collect_vec();
    let size = s.op(Div, &[s.sizes_of(data, &[1]), groups]);
    let length = spatial.iter().fold(size, |length, &axis| s.op(Mul, &[length, s.sizes_of(data, &[axis])]));
    let rows = s.reshape(data, s.concat(&[s.sizes_of(data, &[0]), groups, length], 0));
    let [normal, ..] = standardize(s, rows, &[2])?;
    let parameter = |index| {
        let values = if s.schema.since < 21 { for_each_channel(s, index) } else { s.input(index) }?;
        let column = [-1].into_iter().chain(spatial.iter().map(|_| 1)).collect_vec();
        Outcome::Ok(s.op(Reshape, &[values, s.ints(&column)]))
    };
    let scaled = s.op(Mul, &[s.reshape(normal, s.shape_of(data)), parameter(1)?]);
    s.replace(&[s.op(Add, &[scaled, parameter(2)?])])
}

fn mean_variance(s: &Site) -> Outcome {
    let (elem, work) = (s.elem(0)?, working_type(s)?);
    let mut axes: Vec<i64> = s.attr::<&[i64]>("axes")?.iter().map(|&axis| s.position(axis)).try_collect()?;
    if axes.is_empty() {
        axes.extend(0..s.rank(0)?);
    }
    let data = s.convert(s.input(0)?, elem, work);
    let centered = s.op(Sub, &[data, s.with_axes(ReduceMean, data, &axes)]);
    let epsilon = s.scalar(work, s.attr::<f32>("epsilon").unwrap_or(1e-9));
    let deviation = s.op(Add, &[s.op(Sqrt, &[mean_square(s, centered, &axes)]), epsilon]);
    s.replace(&[s.convert(s.op(Div, &[centered, deviation]), work, elem)])
}
