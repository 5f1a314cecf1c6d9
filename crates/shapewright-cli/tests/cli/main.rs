//! Every test of the command, in one binary. To add some, list them in a module's `trials`.

mod filetests;
mod mutations;
mod operators;
mod text;

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::Trial;

fn main() -> ExitCode {
    let trials = [filetests::trials(), mutations::trials(), operators::trials(), text::trials()];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect())
        .exit_code()
}

/// Trials of functions that fail by panicking.
macro_rules! trials {
    ($($test:ident),* $(,)?) => { vec![$(crate::trial(module_path!(), stringify!($test), $test)),*] };
}
pub(crate) use trials;

fn trial(module: &str, name: &str, test: fn()) -> Trial {
    Trial::test(format!("{}::{name}", module.trim_start_matches("cli::")), move || {
        test();
        Ok(())
    })
}

struct Outcome {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Runs the built command in `folder`.
fn shapewright(folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shapewright"));
    let output = command.current_dir(folder).env("NO_COLOR", "1").args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}
