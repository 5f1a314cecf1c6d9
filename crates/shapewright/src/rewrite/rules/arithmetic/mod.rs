//! Rewrites of arithmetic, and of the spelt-out forms of standard operators.

pub mod activations;
pub mod affine;
pub mod attention;
mod coefficients;
pub mod identities;
mod layers;
pub mod matrices;
mod movement;
pub mod normalizations;
pub mod padding;
pub mod reductions;
mod rescale;
pub mod siblings;
mod terms;
