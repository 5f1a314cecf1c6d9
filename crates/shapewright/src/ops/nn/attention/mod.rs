//! Attention, and the operators that prepare its positions and caches.

mod cache;
mod flex;
pub mod heads;
mod linear;
mod rotary;
mod scaled;
mod scores;

pub use cache::TensorScatter;
pub use flex::FlexAttention;
pub use linear::{LinearAttention, state_macs};
pub use rotary::RotaryEmbedding;
pub use scaled::Attention;
