//! The vocabulary that willjoin's providers and analyzer share. It does no I/O and names no cloud.

mod cluster;
mod finding;
mod origin;
mod rule;

pub use cluster::Os;
pub use finding::{Finding, Severity};
pub use origin::{Location, Origin};
pub use rule::Rule;
