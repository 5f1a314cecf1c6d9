pub mod check;
pub mod compare;
pub mod cost;
pub mod explain;
pub mod infer;
pub mod print;
pub mod run;
pub mod simplify;
