//! Operators with subgraphs.

mod body;
mod branch;
mod fixed_point;
mod map;
mod repeat;
mod scan;

super::rules! {
    evaluated {
        If => branch::If,
        Loop => repeat::Loop,
        Scan => scan::Scan,
        SequenceMap => map::SequenceMap,
    }
}
