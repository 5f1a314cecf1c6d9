//! Bounds on the work that a model can cause. Past one, a result is unknown or the model is refused.

pub use shapewright_dim::{MAX_DEPTH, MAX_WEIGHT};
pub use shapewright_ir::limits::{MAX_NESTING, MAX_RANK};

/// The most nodes that a model may have once every function call is expanded.
pub const MAX_EXPANDED_NODES: u64 = 5_000_000;

/// The most elements of a tensor that are tracked as formulas.
pub const MAX_TRACKED_ELEMENTS: usize = 128;

/// Inference evaluates integer constants of up to this many elements: they may be indices or sizes.
pub const MAX_INFERRED_INTEGERS: usize = 4096;

/// Inference evaluates a node on constants of up to this many elements if its shape depends on them.
pub const MAX_INSPECTED_ELEMENTS: usize = 1 << 16;

/// The most items of a sequence that are tracked one by one, except when a model is run.
pub const MAX_TRACKED_ITEMS: usize = 1024;

/// The most steps that inference, and that folding, spends on following one loop turn by turn.
pub const MAX_INFERRED_LOOP_STEPS: u64 = 5_000;
pub const MAX_FOLDED_LOOP_STEPS: u64 = 200_000;

/// The most steps for the loops of a model, in all. A step is a visit to a node in a loop's body,
/// or a thousand elements computed there.
pub const MAX_LOOP_STEPS: u64 = 1_000_000;

/// The most steps of an explanation whose sources are traced, and the most sources of one step.
pub const MAX_EXPLAINED_STEPS: usize = 10_000;
pub const MAX_EXPLAINED_SOURCES: usize = 64;
