//! The IR version that goes with an opset.

use shapewright_ir::{ElemType, Initializer, Model};

use crate::Analysis;

/// That of the release of ONNX that brought `opset`.
fn of_opset(opset: i64) -> i64 {
    match opset {
        ..=8 => 3,
        9 => 4,
        10 => 5,
        11 => 6,
        12..=14 => 7,
        15..=18 => 8,
        19 | 20 => 9,
        21 | 22 => 10,
        23 => 11,
        24 => 12,
        25..=27 => 13,
        _ => 14,
    }
}

fn of_ml_opset(opset: i64) -> i64 {
    match opset {
        ..=1 => 3,
        2 => 6,
        3 => 8,
        4 => 9,
        _ => 10,
    }
}

fn of_type(elem: ElemType) -> i64 {
    match elem.code() {
        ..=16 => 4,
        17..=20 => 9,
        21 | 22 => 10,
        23 => 11,
        24 => 12,
        25 | 26 => 13,
        _ => 14,
    }
}

pub(super) fn raise(model: &mut Model, opset: i64) {
    let was_overridable = model.defaults_are_overridable();
    model.ir_version = model.ir_version.max(of_opset(opset));
    // Weights that had to be listed as inputs must not become real ones.
    if model.defaults_are_overridable() && !was_overridable {
        for region in model.graph.regions_within(model.main) {
            model.graph.retain_inputs(region, |graph, input| graph[input].initializer.is_none());
        }
    }
}

/// Goes as low as the rest of the model allows, but not to 3, in which an input's default is fixed.
pub(super) fn lower(model: &mut Model, analysis: &Analysis, opset: i64) {
    let graph = &model.graph;
    let values = graph.regions_within(model.main).into_iter().flat_map(|region| graph.values(region));
    let of_values = values.map(|value| {
        let is_sparse = matches!(graph[value].initializer, Some(Initializer::Sparse(_)));
        analysis.fact(value).elem.map_or(4, of_type).max(if is_sparse { 6 } else { 4 })
    });
    let of_functions = model.functions.iter().map(|function| match &function.name.overload {
        overload if !overload.is_empty() => 10,
        _ => 8 + i64::from(!function.defaults.is_empty()),
    });
    let has_devices = graph.nodes_within(model.main).any(|node| crate::devices::is_annotated(&graph[node]));
    let needed = of_values
        .chain(of_functions)
        .chain(model.opsets.version("ai.onnx.ml").map(of_ml_opset))
        .chain(has_devices.then_some(11))
        .fold(of_opset(opset).max(4), i64::max);
    model.ir_version = model.ir_version.min(needed);
}
