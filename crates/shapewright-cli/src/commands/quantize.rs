use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;
use shapewright::quantize::QuantizeOptions;
use shapewright::report;

use crate::arguments::ModelArguments;
use crate::data_files;
use crate::present::{self, Summary};
use crate::session::{Failure, Session};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("activations").multiple(true))]
pub struct Arguments {
    #[command(flatten)]
    pub model: ModelArguments,

    /// Write the quantised model here. It may be the model's own file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Quantise the activations that this JSON file names: {"tensor": [minimum, maximum]}
    #[arg(long, value_name = "FILE", group = "activations")]
    ranges: Option<PathBuf>,

    /// Quantise activations, with ranges measured on these inputs. An extra first axis counts samples
    #[arg(long, value_name = "FILE", group = "activations")]
    calibrate: Vec<String>,

    /// Make activations int8, not uint8
    #[arg(long, requires = "activations")]
    signed: bool,

    /// Leave the lowest code of activations unused
    #[arg(long, requires = "activations")]
    narrow: bool,

    /// Do not run the models to measure the error
    #[arg(long)]
    skip_error: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut session = Session::open_valid(&arguments.model)?;
    let (bytes_before, runner) = (session.bytes(), session.runner()?);
    let samples = arguments.calibrate.chunks(1).map(|source| data_files::read_inputs(&runner, source));
    let options = QuantizeOptions {
        ranges: arguments.ranges.as_deref().map(data_files::read_ranges).transpose()?.unwrap_or_default(),
        samples: samples.try_collect()?,
        signed: arguments.signed,
        narrow: arguments.narrow,
        skip_error: arguments.skip_error,
    };
    let done = session.quantize(&options)?;
    let saved = arguments.output.as_ref().map(|path| session.save(path)).transpose()?;

    if arguments.model.json {
        let mut report = session.json(report::quantization(&done));
        report["bytes"] = json!({"before": bytes_before, "after": saved.map(|saved| saved.bytes)});
        present::print_json(&report);
        return session.finish();
    }
    let mut summary = Summary::default();
    let counts = [("weights", done.weights), ("biases", done.biases), ("activations", done.activations)];
    summary.section("Quantised", counts.map(|(kind, count)| [kind.into(), format!("{count:>6}")]));
    let heading = match done.samples {
        0 => "Error on a random input".into(),
        1 => "Error on the sample".into(),
        count => format!("Error on the {count} samples"),
    };
    let errors = done.errors.iter().map(|error| {
        [
            error.name.to_string(),
            format!("{:.3}% relative", error.relative * 100.0),
            format!("at most {:.3e}", error.largest),
        ]
    });
    summary.section(&heading, errors);
    summary.section("Remarks", done.remarks.into_iter().map(|remark| [remark]));
    summary.written(&session, arguments.output.as_deref().zip(saved), bytes_before, "quantised");
    summary.print();
    session.finish()
}
