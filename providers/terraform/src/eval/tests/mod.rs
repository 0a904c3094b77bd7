//! The evaluator against real Terraform, as the oracle.

mod plans;
