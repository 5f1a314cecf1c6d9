//! Matrix products, reductions and scans along an axis.

super::rules! {
    evaluated {
    }
}
