//! Sequences and optionals.

super::rules! {
    evaluated {
    }
}
