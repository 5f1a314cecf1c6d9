#![no_main]

mod pipeline;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(model) = shapewright::ir::onnx::from_bytes(bytes.to_vec().into(), None) {
        pipeline::exercise(model);
    }
});
