//! What the commands do to a model that has been read. The mutation test shares it.

use shapewright::explain::explain_value;
use shapewright::ir::onnx;
use shapewright::ir::text::Style;
use shapewright::rewrite::{SimplifyError, SimplifyOptions, simplify};
use shapewright::{Model, analyze};

/// Panics on a fault of ours. Says whether the model was valid.
pub fn exercise(mut model: Model) -> bool {
    let mut analysis = analyze(&mut model);
    shapewright::print(&model, &mut analysis, Style::Screen, true);
    let requirements = analysis.requirements().into_iter().map(|requirement| requirement.cond);
    for cond in requirements.chain(analysis.assumptions().into_iter().map(|assumption| assumption.cond)) {
        analysis.dims.show_cond(&cond);
    }
    analysis.only_sizes(&model);
    for output in model.graph.outputs(model.main).take(4) {
        for step in explain_value(&model, &analysis, output).steps {
            step.describe(&model.graph, &analysis.dims);
        }
    }
    match simplify(&mut model, analysis, &SimplifyOptions::default()) {
        Ok(_) => {}
        Err(error @ SimplifyError::Unsound(_)) => panic!("{error}"),
        Err(_) => return false,
    }
    let bytes = onnx::to_bytes(&model).expect("a small model can be encoded");
    let mut written = onnx::from_bytes(bytes.into(), None).expect("what was written can be read");
    let analysis = analyze(&mut written);
    assert!(analysis.is_valid(), "what was written is invalid: {:?}", analysis.diagnostics());
    true
}
