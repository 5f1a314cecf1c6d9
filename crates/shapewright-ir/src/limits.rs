//! Bounds on what a file may hold. They keep recursion shallow, and lie well above real models.

/// How deep graphs, types and function calls may nest.
pub const MAX_NESTING: usize = 64;

/// The most axes that a tensor may have.
pub const MAX_RANK: usize = 64;
