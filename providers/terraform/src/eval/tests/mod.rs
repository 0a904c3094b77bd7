//! The evaluator against real Terraform, as the oracle.

mod console;
mod partial;
mod plans;
