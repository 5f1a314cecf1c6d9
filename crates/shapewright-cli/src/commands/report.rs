use std::io::Write;
use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;
use shapewright::ir::onnx::write_atomically;

use crate::arguments::ModelArguments;
use crate::present::{self, Summary};
use crate::session::{Failure, Session};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub model: ModelArguments,

    /// A later version of the model, to show what changed. `--shape` and `--dim` apply to both
    #[arg(value_name = "OTHER")]
    other: Option<PathBuf>,

    /// Write the page here
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
}

/// An invalid model gets its page too, which shows why.
pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (first, output) = (&arguments.model, &arguments.output);
    let other = arguments.other.clone().map(|path| ModelArguments { path, ..first.clone() });
    let sessions: Vec<Session> = [first].into_iter().chain(&other).map(Session::open).try_collect()?;
    let mut sources = sessions.iter().flat_map(|one| one.model.files.iter().chain([&one.arguments.path]));
    if output
        .canonicalize()
        .is_ok_and(|page| sources.any(|file| file.canonicalize().is_ok_and(|file| file == page)))
    {
        return Err(Failure::Usage(format!("the page would replace the model's file {}", output.display())));
    }
    let page = crate::report::page(&sessions);
    write_atomically(output, |file| file.write_all(page.as_bytes()))?;
    let invalid = sessions.iter().find(|session| !session.analysis.is_valid());
    let session = invalid.unwrap_or(&sessions[0]);
    if first.json {
        present::print_json(&session.json(json!({"bytes": page.len()})));
    } else {
        let (mut summary, size) = (Summary::default(), present::bytes(page.len() as u64));
        summary.line(format!("Wrote {} ({size}) in {}.", output.display(), present::elapsed(session)));
        summary.print();
    }
    invalid.map_or(Ok(()), |_| Err(Failure::Reported))
}
