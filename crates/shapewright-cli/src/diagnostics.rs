//! Errors and warnings, on standard error and as JSON.

use std::io::Write;

use annotate_snippets::{Group, Level, Renderer};
use serde_json::{Value, json};
use shapewright::{Diagnostic, node_name};

use crate::present::safe;
use crate::session::Session;

pub fn print(session: &Session) {
    session.analysis.diagnostics().iter().for_each(print_plain);
}

pub fn print_plain(diagnostic: &Diagnostic) {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let notes = diagnostic.notes.iter().map(|note| Level::NOTE.message(safe(note)));
    let group = Group::with_title(level.primary_title(safe(&diagnostic.message))).elements(notes);
    let _ = writeln!(anstream::stderr(), "{}", Renderer::styled().render(&[group]));
}

pub fn json(session: &Session) -> Value {
    let entry = |diagnostic: &Diagnostic| {
        json!({
            "severity": if diagnostic.is_error() { "error" } else { "warning" },
            "message": diagnostic.message,
            "node": diagnostic.node.map(|node| node_name(&session.model.graph, node)),
            "notes": diagnostic.notes,
        })
    };
    session.analysis.diagnostics().iter().map(entry).collect()
}
