//! Runs Terraform or OpenTofu for `willjoin apply`.

mod arguments;
mod runner;

pub(crate) use self::arguments::Arguments;
pub(crate) use self::runner::{Runner, Tool};
