use serde_json::json;
use shapewright::{describe_node, report};

use crate::arguments::ModelArguments;
use crate::present::{self, Summary};
use crate::session::{Failure, Session};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub model: ModelArguments,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let session = Session::open(&arguments.model)?;
    let (graph, analysis) = (&session.model.graph, &session.analysis);
    let requirements = analysis.requirements();
    if arguments.model.json {
        present::print_json(&session.json(json!({"requires": report::requirements(&session)})));
    } else if analysis.is_valid() {
        let mut summary = Summary::default();
        summary.interface(&session);
        let rows = requirements.iter().map(|requirement| {
            [analysis.dims.show_cond(&requirement.cond), describe_node(graph, requirement.node)]
        });
        summary.section("Requires", rows);
        summary.section("Assumes", present::assumption_rows(&session));
        summary.line(format!("The model is valid. Checked in {}.", present::elapsed(&session)));
        summary.print();
    }
    if analysis.is_valid() { session.finish() } else { Err(Failure::Reported) }
}
