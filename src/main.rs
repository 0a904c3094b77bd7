//! The `willjoin` command. `docs/architecture.md` describes how its parts fit.

mod apply;
mod cli;
mod coverage;
mod diagnose;
mod estate;
mod files;
mod fix;
#[cfg(test)]
mod generated;
mod input;
mod manual;
mod policy;
mod probe;
mod proposal;
mod providers;
mod report;
mod rules;

/// A check makes millions of small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::run()
}
