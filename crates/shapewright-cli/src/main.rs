use std::process::ExitCode;

fn main() -> ExitCode {
    shapewright_cli::run(std::env::args_os()).into()
}
