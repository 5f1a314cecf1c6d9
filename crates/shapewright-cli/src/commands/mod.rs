pub mod check;
pub mod infer;
pub mod print;
pub mod simplify;
