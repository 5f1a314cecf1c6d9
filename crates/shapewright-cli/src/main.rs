use std::process::ExitCode;

/// A graph is many small allocations, and most of a short run is spent on them and their page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    shapewright_cli::run(std::env::args_os()).into()
}
