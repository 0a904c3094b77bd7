//! The `willjoin` command. `docs/architecture.md` describes how its parts fit.

mod checks;
mod cli;
mod diagnose;
mod input;
mod registry;
mod report;
mod sim;

fn main() -> std::process::ExitCode {
    cli::run()
}
