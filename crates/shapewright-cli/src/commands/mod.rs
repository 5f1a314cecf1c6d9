pub mod check;
pub mod infer;
