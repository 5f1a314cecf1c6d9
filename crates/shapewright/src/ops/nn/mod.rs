//! Layers of neural networks.

super::rules! {
    evaluated {
    }
}
