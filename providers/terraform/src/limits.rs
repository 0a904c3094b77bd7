//! Bounds on what an input can make us do. Each is far above real use, and is listed in `docs/limits.md`.

use willjoin_text::json;

/// Bytes that we expand from one saved plan.
pub(crate) const SAVED_PLAN_BYTES: u64 = 512 << 20;

/// Bytes in one source file, in one file that a function reads, and in one string that we build.
pub(crate) const TEXT_BYTES: usize = 16 << 20;

/// Levels of blocks, brackets and templates in a source.
pub(crate) const SYNTAX_DEPTH: usize = 64;
/// Binary operators in one expression, outside its brackets.
pub(crate) const OPERATORS: usize = 128;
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

/// Module calls below a root module without a plan, and how deep they nest.
pub(crate) const MODULE_CALLS: usize = 10_000;
pub(crate) const MODULE_DEPTH: usize = 32;

/// Directory entries that one `fileset` call looks at.
pub(crate) const DIRECTORY_ENTRIES: usize = 100_000;

/// Elements of one `range`. This is Terraform's own limit, so `try` catches it.
pub(crate) const RANGE: usize = 1024;

/// Levels of nesting in one YAML document, and its nodes once each alias is expanded.
pub(crate) const YAML_DEPTH: usize = 64;
pub(crate) const YAML_NODES: usize = 250_000;

/// A limit that an input has passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says it")]
pub enum Limit {
    #[error("the saved plan expands to more than the limit of {} MiB", SAVED_PLAN_BYTES >> 20)]
    SavedPlan,
    #[error("its JSON nests deeper than the limit of {} levels", json::DEPTH)]
    JsonDepth,
    #[error("a file is larger than the limit of {} MiB", TEXT_BYTES >> 20)]
    FileSize,

    #[error("the source nests deeper than the limit of {SYNTAX_DEPTH} levels")]
    SyntaxDepth,
    #[error("an expression chains more than the limit of {OPERATORS} operators")]
    Operators,
    #[error("a string is longer than the limit of {} MiB", TEXT_BYTES >> 20)]
    Text,
    #[error("a value nests deeper than the limit of {VALUE_DEPTH} levels")]
    ValueDepth,
    #[error("a value is larger than the limit of {VALUE_ELEMENTS} elements")]
    ValueSize,
    #[error("evaluation goes deeper than the limit of {EVALUATION_DEPTH} levels")]
    EvaluationDepth,
    #[error(
        "evaluation takes more than the limit of {STEPS} steps, and {STEPS_PER_INSTANCE} for each resource"
    )]
    Steps,
    #[error("a module call has more than the limit of {MODULE_INSTANCES} instances")]
    ModuleInstances,
    #[error("module calls pass the limit of {MODULE_CALLS}, or of {MODULE_DEPTH} levels")]
    ModuleCalls,
    #[error("`fileset` looks at more than the limit of {DIRECTORY_ENTRIES} entries")]
    DirectoryEntries,
    #[error("`range` gives more than the limit of {RANGE} elements")]
    Range,
    #[error("YAML nests or expands past the limit of {YAML_DEPTH} levels and {YAML_NODES} nodes")]
    Yaml,
}

/// Runs `work` with room for any recursion that the depth limits allow, whatever the thread's own stack.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, work)
}

/// The same for the parsers of JSON and YAML, whose frames are far larger.
pub(crate) fn with_parser_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(6 << 20, 16 << 20, work)
}
