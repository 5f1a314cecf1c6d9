//! Quantisation.

super::rules! {
    evaluated {
    }
}
