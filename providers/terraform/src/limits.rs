//! Bounds on what an input can make us do. Each is far above real use, and is listed in `docs/terraform.md`.

/// Bytes that we expand from one saved plan.
pub(crate) const SAVED_PLAN_BYTES: u64 = 512 << 20;

/// Bytes in one source file, in one file that a function reads, and in one string that we build.
pub(crate) const TEXT_BYTES: usize = 16 << 20;

/// Levels of nesting in one value.
pub(crate) const VALUE_DEPTH: usize = 128;

/// Elements in one value, counted through every level. Sixteen bytes of text count as one.
pub(crate) const VALUE_ELEMENTS: usize = 2_000_000;

/// Expressions under evaluation at once, through every local, variable and resource on the way.
pub(crate) const EVALUATION_DEPTH: usize = 2_000;

/// Evaluation steps for one plan, before [`STEPS_PER_INSTANCE`] are added for each of its instances.
pub(crate) const STEPS: usize = 5_000_000;
pub(crate) const STEPS_PER_INSTANCE: usize = 20_000;

/// Instances of one module call.
pub(crate) const MODULE_INSTANCES: usize = 100_000;

/// Directory entries that one `fileset` call looks at.
pub(crate) const DIRECTORY_ENTRIES: usize = 100_000;

/// Runs `work` with room for any recursion that the depth limits allow, whatever the thread's own stack.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, work)
}

/// The same for a parser, whose frames are far larger.
pub(crate) fn with_parser_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(6 << 20, 16 << 20, work)
}
