use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use shapewright::ir::text::Style;

use crate::arguments::ModelArguments;
use crate::present::{self, Summary};
use crate::session::{Failure, Session};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub model: ModelArguments,

    /// Show attributes with their defaults filled in, and in explicit form
    #[arg(long)]
    normalize: bool,

    /// Use the short forms for writing by hand: no signatures, and dimension names in types
    #[arg(long)]
    short: bool,

    /// Write the whole model here, weights included: as text if the name ends in .mlir, or else as ONNX
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["normalize", "short"])]
    output: Option<PathBuf>,
}

/// An invalid model is printed too, so that it can be read and repaired.
pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut session = Session::open(&arguments.model)?;
    if let Some(path) = &arguments.output {
        let saved = session.save(path)?;
        if arguments.model.json {
            present::print_json(&session.json(json!({"bytes": saved.bytes})));
        } else {
            let (mut summary, size) = (Summary::default(), present::bytes(saved.bytes));
            summary.line(format!("Wrote {} ({size}) in {}.", path.display(), present::elapsed(&session)));
            summary.print();
        }
    } else {
        let style = if arguments.short { Style::Brief } else { Style::Screen };
        let shapewright::Analyzed { model, analysis, .. } = &mut session.analyzed;
        let text = shapewright::print(model, analysis, style, arguments.normalize).text;
        if arguments.model.json {
            present::print_json(&session.json(json!({"text": text})));
        } else {
            // A reader that has gone away is no failure of ours.
            match std::io::stdout().write_all(text.as_bytes()) {
                Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                    return Err(Failure::File(format!("cannot write to standard output: {error}")));
                }
                _ => {}
            }
        }
    }
    if session.analysis.is_valid() { session.finish() } else { Err(Failure::Reported) }
}
