//! Runs Terraform or OpenTofu for `willjoin apply`.

mod arguments;
mod plan;
mod runner;

pub(crate) use self::arguments::Arguments;
pub(crate) use self::plan::Plan;
pub(crate) use self::runner::{Runner, Tool};
