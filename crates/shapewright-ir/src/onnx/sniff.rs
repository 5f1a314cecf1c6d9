//! Names the files that people mistake for models.

/// What `bytes` is, if it is a well-known kind of file other than an ONNX model.
pub(super) fn other_format(bytes: &[u8]) -> Option<&'static str> {
    let head = &bytes[..bytes.len().min(512)];
    let text =
        String::from_utf8_lossy(head).trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']).to_lowercase();
    let at = |offset: usize, magic: &[u8]| head.get(offset..).is_some_and(|rest| rest.starts_with(magic));
    Some(if bytes.is_empty() {
        "empty"
    } else if text.starts_with("version https://git-lfs") {
        "a Git LFS pointer, not the model itself: run `git lfs pull`"
    } else if ["<!doctype html", "<html", "<head", "<?xml"].iter().any(|tag| text.starts_with(tag)) {
        "a web page, not a model: the download probably failed"
    } else if (at(0, b"PK\x03\x04") && text.contains("data.pkl")) || matches!(head, [0x80, 2..=5, ..]) {
        "a PyTorch checkpoint or another pickle: export it with `torch.onnx.export`"
    } else if at(0, b"PK\x03\x04") {
        "a zip archive, not an ONNX model"
    } else if at(0, b"\x1f\x8b") {
        "compressed with gzip: unpack it first"
    } else if at(8, b"{\"") {
        "a safetensors file, which holds weights but no graph"
    } else if at(0, b"GGUF") {
        "a GGUF file, not an ONNX model"
    } else if at(4, b"TFL3") {
        "a TensorFlow Lite model, not an ONNX model"
    } else if at(4, b"ORTM") {
        "in ONNX Runtime's own format: use the .onnx file that it was made from"
    } else if at(0, b"\x89HDF") {
        "an HDF5 (Keras) file, not an ONNX model"
    } else if text.starts_with("module") || text.contains("func.func") {
        "MLIR text, which is read only from a file whose name ends in .mlir"
    } else if text.starts_with('{') {
        "JSON text, not an ONNX model"
    } else {
        return None;
    })
}
