//! Constants: [`Tensor`] is one as it is stored, [`Array`] one whose values are in memory.

mod array;
mod blob;
mod elem;
pub mod layout;
mod minifloat;
mod movement;
mod number;
mod packing;
mod sparse;
mod stored;

pub use array::{Array, Element, Sizes};
pub use blob::{Blob, Source};
pub use elem::ElemType;
pub use minifloat::Minifloat;
pub use number::Number;
pub use sparse::SparseTensor;
pub use stored::{DataField, Payload, Tensor, TensorInfo};
