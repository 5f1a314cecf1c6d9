//! ONNX Runtime's own operators.

super::rules! {
    evaluated {
    }
}
