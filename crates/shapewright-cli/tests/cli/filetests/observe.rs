//! What happens when a case is run.

use std::path::Path;

use clap::Parser;
use itertools::Itertools;
use shapewright::Fact;
use shapewright::dim::Dims;
use shapewright::fact::Contents;
use shapewright::ir::text::{self, Span, Style, Unannotated};
use shapewright_cli::{Arguments, Failure, Session};

#[derive(Default)]
pub struct Observed {
    pub problems: Vec<Problem>,
    pub values: Vec<Value>,
    pub requires: Vec<String>,
    pub assumes: Vec<String>,
    pub output: Output,
}

pub struct Problem {
    /// Counted from 0, as all lines here are.
    pub line: Option<usize>,
    pub severity: &'static str,
    pub message: String,
    /// The labels and notes.
    pub details: Vec<String>,
}

pub struct Value {
    pub line: usize,
    pub ty: String,
    pub contents: String,
}

#[derive(Default)]
pub enum Output {
    #[default]
    None,
    Unchanged,
    Text(String),
}

pub fn run(text: &str, command: &[&str]) -> Result<Observed, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("case.mlir");
    std::fs::write(&path, text).unwrap();
    let words = ["shapewright"].iter().chain(command).copied().chain(path.to_str());
    let arguments = Arguments::try_parse_from(words).map_err(|error| error.to_string())?;
    let refused = |line, message| {
        let problems = vec![Problem { line, severity: "error", message, details: Vec::new() }];
        Ok(Observed { problems, ..Observed::default() })
    };
    let session = match Session::read(arguments.model().ok_or("the command reads no model")?) {
        Ok(session) => session,
        Err(Failure::Syntax(error)) => return refused(Some(error.position().0 - 1), error.message),
        Err(Failure::Usage(message) | Failure::File(message)) => return refused(None, message),
        Err(_) => return Err("the model cannot be read".into()),
    };
    let mut observed = analysis(&session, text);
    if session.analysis.is_valid() {
        observed.output = output(&session, folder.path(), command)?;
    }
    Ok(observed)
}

fn analysis(session: &Session, text: &str) -> Observed {
    let (graph, analysis, d) = (&session.model.graph, &session.analysis, &session.analysis.dims);
    let spans = &session.source.as_ref().unwrap().spans;
    let line = |span: Span| text[..span.start].matches('\n').count();
    let problems = analysis.diagnostics().iter().map(|diagnostic| Problem {
        line: diagnostic.node.and_then(|node| spans.node(node)).map(line),
        severity: if diagnostic.is_error() { "error" } else { "warning" },
        message: diagnostic.message.clone(),
        details: diagnostic
            .labels
            .iter()
            .map(|label| &label.text)
            .chain(&diagnostic.notes)
            .cloned()
            .collect(),
    });
    let regions = session.model.roots().flat_map(|root| graph.regions_within(root));
    let values = regions.flat_map(|region| graph.values(region)).filter_map(|value| {
        let fact = analysis.fact(value);
        Some(Value { line: line(spans.value(value)?), ty: fact.show(d), contents: contents(fact, d) })
    });
    Observed {
        problems: problems.collect(),
        values: values.collect(),
        requires: analysis.requirements().iter().map(|requirement| d.show_cond(&requirement.cond)).collect(),
        assumes: analysis.assumptions().iter().map(|assumption| d.show_cond(&assumption.cond)).collect(),
        output: Output::None,
    }
}

fn contents(fact: &Fact, d: &Dims) -> String {
    match &fact.contents {
        Contents::Const(_) => fact.small_array(256).map_or("constant".into(), |array| text::elements(&array)),
        Contents::Splat(value) => format!("splat({})", text::elements(value)),
        Contents::Dims(elements) if fact.rank() == Some(0) => d.show(elements[0]),
        Contents::Dims(elements) => d.show_shape(elements),
        Contents::Ratios(ratios) => {
            let parts = ratios.iter().map(|ratio| (d.show(ratio.numerator), d.show(ratio.denominator)));
            format!("[{}]", parts.map(|(top, bottom)| format!("ratio({top}, {bottom})")).join(", "))
        }
        Contents::Ramp(ramp) => {
            format!("ramp(axis {}, from {}, by {})", ramp.axis, d.show(ramp.start), ramp.step)
        }
        _ => "?".into(),
    }
}

fn output(session: &Session, folder: &Path, command: &[&str]) -> Result<Output, String> {
    let run = |more: &[&str]| {
        let outcome = crate::shapewright(folder, command.iter().chain(more));
        if outcome.status == Some(0) {
            Ok(outcome.stdout)
        } else {
            Err(format!("the command failed: {}", outcome.stderr))
        }
    };
    match command[0] {
        "print" => return run(&["case.mlir"]).map(Output::Text),
        "simplify" => run(&["case.mlir", "-o", "out.mlir"])?,
        _ => return Ok(Output::None),
    };
    let mut model = shapewright::load(&folder.join("out.mlir")).map_err(|error| error.to_string())?;
    let [before, after] =
        [&session.model, &model].map(|model| text::print(model, Style::Brief, &Unannotated).text);
    if let Some(error) =
        shapewright::analyze(&mut model).diagnostics().iter().find(|diagnostic| diagnostic.is_error())
    {
        return Err(format!("the output is invalid: {}\n{after}", error.message));
    }
    if before == after {
        return Ok(Output::Unchanged);
    }
    // The body is enough where the inputs are as they were and there are no other functions.
    let lines: Vec<&str> = after.lines().collect();
    Ok(Output::Text(match &lines[..] {
        [header, body @ .., _] if before.lines().next() == Some(header) && model.functions.is_empty() => {
            body.iter().map(|line| &line[2..]).join("\n")
        }
        _ => after,
    }))
}
