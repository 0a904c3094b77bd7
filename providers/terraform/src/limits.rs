//! Bounds on what an input can make us do. Each is far above real use, and is listed in `docs/terraform.md`.

/// Bytes that we expand from one saved plan.
pub(crate) const SAVED_PLAN_BYTES: u64 = 512 << 20;

/// Levels of nesting in one value.
pub(crate) const VALUE_DEPTH: usize = 128;
