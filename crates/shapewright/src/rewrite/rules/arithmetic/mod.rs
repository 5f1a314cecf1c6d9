//! Rewrites of arithmetic, and of the spelt-out forms of standard operators.

pub mod activations;
pub mod affine;
mod coefficients;
pub mod identities;
mod layers;
pub mod matrices;
pub mod normalizations;
pub mod padding;
pub mod reductions;
mod rescale;
mod terms;
pub mod siblings;
pub mod attention;
