//! The classical models and preprocessors of `ai.onnx.ml`.

super::rules! {
    evaluated {
    }
}
