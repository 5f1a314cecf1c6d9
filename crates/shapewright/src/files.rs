//! Models on disk.

use std::path::Path;

use shapewright_ir::onnx::{self, SaveOptions, Saved};
use shapewright_ir::{Model, Result};

/// Reads a model. Its weights are mapped, and read only when they are needed.
pub fn load(path: &Path) -> Result<Model> {
    onnx::load(path)
}

/// Writes a model atomically. `path` may be the file that it was read from.
pub fn save(model: &Model, path: &Path, options: SaveOptions) -> Result<Saved> {
    onnx::save(model, path, options)
}
