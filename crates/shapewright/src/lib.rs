//! Verifies ONNX models, gives every tensor a shape formula, and simplifies them.

pub mod cost;
mod diagnostic;
pub mod fact;
mod files;
pub mod infer;
pub mod limits;
mod listing;
pub mod ops;
pub mod rewrite;
pub mod run;

pub use diagnostic::{Diagnostic, Label, Severity, describe_node, node_name};
pub use fact::Fact;
pub use files::{load, load_with_source, save};
pub use infer::{Analysis, InputSizes, analyze};
pub use listing::print;
pub use shapewright_dim as dim;
pub use shapewright_ir as ir;
pub use shapewright_ir::Model;
