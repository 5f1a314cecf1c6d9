use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments) {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::Arguments::command(), "shapewright", &mut script);
    // A reader that has gone away is no failure of ours.
    let _ = std::io::stdout().write_all(&script);
}
