use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;
use shapewright::run::{CompareOptions, Comparison, Difference, Trial, Verdict};
use shapewright::{Diagnostic, report};

use crate::arguments::{InputArguments, ModelArguments};
use crate::present::{self, Summary};
use crate::session::{Failure, Session};
use crate::{data_files, diagnostics};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub model: ModelArguments,

    /// The model that should give the same outputs
    #[arg(value_name = "OTHER")]
    other: PathBuf,

    #[command(flatten)]
    inputs: InputArguments,

    /// How many sets of inputs to try, each at other sizes
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    trials: u16,

    /// The relative difference that floats may have [default: 1e-3, or 1e-2 in half precision]
    #[arg(long, value_parser = parse_tolerance)]
    tolerance: Option<f64>,
}

pub fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|tolerance| (0.0..f64::INFINITY).contains(tolerance))
        .ok_or("expected a number that is not negative, such as 1e-3")
}

pub fn run(arguments: &Arguments) -> Result<(), Failure> {
    let session = Session::open_valid(&arguments.model)?;
    // `--shape` and `--dim` narrow the first model, for which the inputs are made.
    let (path, json) = (arguments.other.clone(), arguments.model.json);
    let other_arguments = ModelArguments { path, shape: Vec::new(), dim: Vec::new(), json };
    let other = Session::open_valid(&other_arguments)?;
    let options = CompareOptions {
        trials: arguments.trials.into(),
        seed: arguments.inputs.seed,
        tolerance: arguments.tolerance,
        given: data_files::read_inputs(&session.runner()?, &arguments.inputs.input)?,
    };
    let comparison = session.compare(&other, &options)?;
    report(&session, &comparison, None)
}

/// Prints the comparison, and fails unless it is a pass. `consequence` is what follows from that.
pub fn report(session: &Session, comparison: &Comparison, consequence: Option<&str>) -> Result<(), Failure> {
    if session.arguments.json {
        present::print_json(&session.json(json!({"comparison": report::comparison(comparison)})));
    } else {
        let mut summary = Summary::default();
        describe(comparison, &mut summary);
        summary.print();
    }
    let Some(error) = comparison.failure().map(Diagnostic::error) else { return Ok(()) };
    diagnostics::print_plain(&consequence.into_iter().fold(error, Diagnostic::note));
    Err(Failure::Reported)
}

pub fn describe(comparison: &Comparison, summary: &mut Summary) {
    let trials = &comparison.trials;
    let inputs =
        |trial: &Trial| trial.inputs.iter().take(4).map(|(name, ty)| format!("{name}: {ty}")).join(", ");
    summary.section(
        "Trials",
        trials.iter().enumerate().map(|(index, trial)| [(index + 1).to_string(), inputs(trial)]),
    );
    let Some(last) = trials.last() else { return };
    let row = |(index, (name, latest)): (usize, &(_, Difference))| {
        let largest = trials.iter().map(|trial| trial.outputs[index].1.largest).fold(0.0, f64::max);
        [format!("{name}"), amount(&Difference { largest, ..latest.clone() })]
    };
    summary.section("Largest difference", last.outputs.iter().enumerate().map(row));
    let divergence = last.divergence.iter();
    summary.section(
        "First divergence",
        divergence.map(|first| {
            [first.tensor.to_string(), format!("from {}", first.node), amount(&first.difference)]
        }),
    );
    if comparison.verdict == Verdict::Same {
        let plural = if trials.len() == 1 { "" } else { "s" };
        summary.line(format!(
            "The outputs match in {} trial{plural}, within a tolerance of {:e}.",
            trials.len(),
            comparison.tolerance
        ));
    }
}

fn amount(difference: &Difference) -> String {
    let Difference { largest, beyond, elements, both_nan, mismatch } = difference;
    let size = if *largest == 0.0 { "0".into() } else { format!("{largest:.1e}") };
    match mismatch {
        Some(how) => how.clone(),
        None if *beyond > 0 => format!("{size}, with {beyond} of {elements} elements beyond the tolerance"),
        None if *both_nan > 0 => format!("{size}, with {both_nan} of {elements} elements NaN in both"),
        None => size,
    }
}
