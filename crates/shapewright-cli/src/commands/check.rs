use serde_json::{Value, json};
use shapewright::{describe_node, node_name};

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
        let entries = requirements.iter().map(|requirement| {
            json!({"condition": analysis.dims.show_cond(&requirement.cond), "node": node_name(graph, requirement.node)})
        });
        present::print_json(&session.json(json!({"requires": entries.collect::<Value>()})));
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
