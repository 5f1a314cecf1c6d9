//! Runs the files under `tests/filetests`, whose README describes them.
//!
//! A case is rewritten to say what really happens. It passes if that changes nothing.

mod case;
mod observe;

use std::fmt::Write;
use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use libtest_mimic::{Failed, Trial};
use walkdir::WalkDir;

const BLESS: &str = "SHAPEWRIGHT_BLESS";
pub const SEPARATOR: &str = "// -----\n";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/filetests")
}

pub fn paths() -> impl Iterator<Item = PathBuf> {
    let paths = WalkDir::new(root()).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "mlir"))
}

pub fn trials() -> Vec<Trial> {
    let files = paths().map(|path| {
        let name = format!("filetests/{}", path.strip_prefix(root()).unwrap().display());
        Trial::test(name.clone(), move || run_file(&path, &name))
    });
    files.chain(crate::trials![wrong_expectations_are_noticed]).collect()
}

fn run_file(path: &Path, name: &str) -> Result<(), Failed> {
    let original = fs::read_to_string(path)?.replace("\r\n", "\n");
    let is_blessing = std::env::var_os(BLESS).is_some_and(|value| !value.is_empty() && value != "0");
    let (mut command, mut line, mut report, mut cases) = (None, 1, String::new(), Vec::new());
    for text in original.split(SEPARATOR) {
        command = text.lines().find_map(|line| line.trim().strip_prefix("// RUN:")).or(command);
        let command = command.ok_or("the first case needs a `// RUN:` line")?;
        let actual = catch_unwind(|| corrected(text, command)).unwrap_or_else(|_| Err("it panicked".into()));
        match &actual {
            Err(problem) => writeln!(report, "tests/{name}:{line}: {problem}")?,
            Ok(actual) if actual != text && !is_blessing => {
                writeln!(report, "tests/{name}:{line}: the case differs (- expected, + actual)")?;
                let diff = similar::TextDiff::from_lines(text, actual);
                for hunk in diff.unified_diff().context_radius(1).iter_hunks() {
                    hunk.iter_changes()
                        .try_for_each(|change| write!(report, "  {}{change}", change.tag()))?;
                }
            }
            Ok(_) => {}
        }
        line += text.lines().count() + 1;
        cases.push(actual.unwrap_or_else(|_| text.to_owned()));
    }
    let blessed = cases.iter().join(SEPARATOR);
    if is_blessing && blessed != original {
        fs::write(path, blessed)?;
    }
    if report.is_empty() {
        Ok(())
    } else {
        Err(format!("{report}If the actual is right, set {BLESS}=1.").into())
    }
}

fn corrected(text: &str, command: &str) -> Result<String, String> {
    let command: Vec<&str> = command.split_whitespace().collect();
    Ok(case::correct(text, &observe::run(text, &command)?, command.first() == Some(&"check")))
}

fn wrong_expectations_are_noticed() {
    let case = |operand: &str, comment: &str| {
        format!(
            "func.func @f(%x: tensor<n x f32>) {{\n  %y = \"onnx.Neg\"({operand}){comment}\n  return %y\n}}\n"
        )
    };
    let right = case("%x", " // expect: float32[n]");
    assert_eq!(corrected(&right, "infer").unwrap(), right);
    assert_eq!(corrected(&case("%x", " // expect: float32[m]"), "infer").unwrap(), right);
    for wrong in [
        case("%x", " // error: anything"),
        case("%x", " // expect: float32[n] = [1.0]"),
        case("%x, %x", ""),
        case("%x, %x", " // warning: Neg"),
        case("%x, %x", " // error:"),
        case("%x, %x", " // error: something else"),
        case("%x", "") + "// requires: n <= 3\n",
        case("%x", "") + "//> return %x\n",
    ] {
        assert_ne!(corrected(&wrong, "infer").unwrap(), wrong);
    }
}
