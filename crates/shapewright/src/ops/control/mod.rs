//! Operators with subgraphs.

mod branch;

super::rules! {
    evaluated {
        If => branch::If,
    }
}
