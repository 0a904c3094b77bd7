//! Walks each need of a model, and turns the outcomes into findings and verdicts. It does no I/O.

pub mod checks;
pub mod probe;
pub mod rules;
pub mod sim;
