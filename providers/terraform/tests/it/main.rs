//! Tests of the crate through its public interface.

// The helpers here are test code too, which Clippy does not see.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]

mod inputs;
mod limits;
mod origins;
mod sources;
mod support;
mod terraform;
mod values;
mod without_sources;
