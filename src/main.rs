//! The `threadline` command.

fn main() -> std::process::ExitCode {
    threadline::cli::run(std::env::args_os().skip(1)).into()
}
