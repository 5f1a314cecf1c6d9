//! The ONNX file format.
//!
//! Messages are decoded straight into the graph, and encoded straight from it. Field numbers are
//! those of `onnx.proto`; every field that is not read stays encoded in an [`Extra`](crate::Extra).

mod blocks;
mod data;
mod data_files;
mod encoder;
mod read;
mod read_parts;
mod save;
mod sniff;
pub mod wire;
mod write;

pub use data::Data;
pub use data_files::DataFiles;
pub(crate) use encoder::Encoder;
pub use read::{from_bytes, load};
pub use read_parts::tensor_from_bytes;
pub(crate) use read_parts::type_from_bytes;
pub(crate) use save::save_with_data;
pub use save::{Encoded, Progress, SaveOptions, Saved, Storage, save, to_bytes, write_atomically};
pub(crate) use write::{DataFile, type_to_bytes};
