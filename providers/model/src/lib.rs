//! The vocabulary that willjoin's providers and analyzer share. It does no I/O and names no cloud.

mod finding;
mod origin;
mod rule;

pub use finding::{Finding, Severity};
pub use origin::{Location, Origin};
pub use rule::Rule;
