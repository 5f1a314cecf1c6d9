//! Matrix products, reductions and scans along an axis.

pub mod kernel;

super::rules! {
    evaluated {
    }
}
