//! The expectations in a case's comments, and how they are made to fit what was observed.

use itertools::Itertools;

use super::observe::{Observed, Output, Problem, Value};

const INLINE: [&str; 3] = ["expect", "error", "warning"];

struct Line<'a> {
    /// What stands before the first expectation.
    code: &'a str,
    notes: Vec<(&'static str, String)>,
    /// The line of code that the notes are about: this one, or the nearest above.
    subject: Option<usize>,
    /// Kept to the letter unless a note changes.
    original: Option<&'a str>,
}

/// `lists_conditions`: conditions are compared even if the case has none.
pub fn correct(text: &str, observed: &Observed, lists_conditions: bool) -> String {
    let mut lines = split(text);
    correct_values(&mut lines, &observed.values);
    correct_problems(&mut lines, &observed.problems);
    let mut lines: Vec<String> = lines.iter().filter_map(Line::text).collect();
    for (prefix, conditions) in [("// requires:", &observed.requires), ("// assumes:", &observed.assumes)] {
        let stated: Vec<&str> =
            lines.iter().filter_map(|line| Some(line.trim().strip_prefix(prefix)?.trim())).collect();
        if (lists_conditions || !stated.is_empty())
            && !stated.into_iter().sorted().eq(conditions.iter().sorted())
        {
            let block = conditions.iter().map(|condition| format!("{prefix} {condition}"));
            replace(&mut lines, |line| line.starts_with(prefix), block.collect());
        }
    }
    let output = match &observed.output {
        Output::None => Vec::new(),
        Output::Unchanged => vec!["// unchanged".into()],
        Output::Text(text) => text.lines().map(|line| format!("//> {line}")).collect(),
    };
    replace(&mut lines, |line| line.starts_with("//>") || line == "// unchanged", output);
    lines.join("\n")
}

fn split(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut subject) = (Vec::new(), None);
    for (index, line) in text.split('\n').enumerate() {
        // Formulas hold `//` too, so only these words end a note.
        let starts =
            |kind| line.match_indices(&format!("// {kind}:")).map(|found| (found.0, kind)).collect_vec();
        let (mut code, mut notes) = (line, Vec::new());
        for (start, kind) in INLINE.into_iter().flat_map(starts).sorted().rev() {
            notes.insert(0, (kind, code[start + "// :".len() + kind.len()..].trim().to_owned()));
            code = &code[..start];
        }
        if !code.trim().is_empty() && !code.trim().starts_with("//") {
            subject = Some(index);
        }
        lines.push(Line { code, notes, subject, original: Some(line) });
    }
    lines
}

impl Line<'_> {
    /// `None` if nothing is left of it.
    fn text(&self) -> Option<String> {
        if let Some(original) = self.original {
            return Some(original.into());
        }
        let notes = self.notes.iter().map(|(kind, text)| format!("// {kind}: {text}")).join(" ");
        let gap = if self.code.is_empty() || self.code.ends_with(' ') { "" } else { " " };
        Some(format!("{}{gap}{notes}", self.code).trim_end().to_owned()).filter(|text| !text.is_empty())
    }
}

fn correct_values(lines: &mut [Line], values: &[Value]) {
    for line in lines {
        for (_, expected) in line.notes.iter_mut().filter(|note| note.0 == "expect") {
            let mut parts = expected.split(';');
            let shown = values.iter().filter(|value| Some(value.line) == line.subject).map(|value| {
                let has_contents = parts.next().is_some_and(|part| part.contains('='));
                if has_contents { format!("{} = {}", value.ty, value.contents) } else { value.ty.clone() }
            });
            let actual = shown.pad_using(1, |_| "no value".into()).join("; ");
            if *expected != actual {
                (*expected, line.original) = (actual, None);
            }
        }
    }
}

fn correct_problems(lines: &mut Vec<Line>, problems: &[Problem]) {
    let mut unexpected: Vec<&Problem> = problems.iter().collect();
    for line in lines.iter_mut() {
        let count = line.notes.len();
        line.notes.retain(|(kind, text)| {
            let fits = |problem: &&Problem| {
                (problem.severity == *kind && !text.is_empty())
                    && (problem.line.is_none() || problem.line == line.subject)
                    && problem
                        .details
                        .iter()
                        .chain([&problem.message])
                        .any(|said| one_line(said).contains(text))
            };
            *kind == "expect"
                || unexpected.iter().position(fits).map(|index| unexpected.remove(index)).is_some()
        });
        line.original.take_if(|_| line.notes.len() != count);
    }
    // One that is about no node goes above the code, after the others have found their lines.
    for problem in unexpected.into_iter().sorted_by_key(|problem| problem.line.is_none()) {
        let index = problem.line.unwrap_or_else(|| {
            let first = lines.iter().position(|line| line.subject.is_some()).unwrap_or(0);
            lines.insert(first, Line { code: "", notes: Vec::new(), subject: None, original: None });
            first
        });
        lines[index].notes.push((problem.severity, one_line(&problem.message)));
        lines[index].original = None;
    }
}

fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

/// Puts `block` where the first of the old lines was, or else at the end of the case.
fn replace(lines: &mut Vec<String>, is_old: impl Fn(&str) -> bool, block: Vec<String>) {
    let end = lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
    let place = lines.iter().position(|line| is_old(line.trim())).unwrap_or(end);
    lines.retain(|line| !is_old(line.trim()));
    lines.splice(place..place, block);
}
