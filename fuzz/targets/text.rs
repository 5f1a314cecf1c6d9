#![no_main]

mod pipeline;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match shapewright::ir::text::parse(String::from_utf8_lossy(bytes), None) {
        Ok((model, _)) => drop(pipeline::exercise(model)),
        Err(error) => drop(error.to_string()),
    }
});
