//! Symbolic integers.
//!
//! A [`Dim`] is a constant or a polynomial over [`Atom`]s, interned in a [`Dims`] pool, so equal
//! expressions are equal handles. The pool also holds what is known about its symbols, and uses
//! that to simplify what is built next.
//!
//! ```
//! use shapewright_dim::Dims;
//!
//! let d = Dims::default();
//! let height = d.input("height");
//! let quarter = d.ceil_div(d.ceil_div(height, 2), 2);
//! assert_eq!(d.show(quarter), "(height + 3) // 4");
//! assert_eq!(d.show_cond(&d.ge(quarter, 3)), "height >= 9");
//! ```

mod arithmetic;
mod cache;
mod compare;
mod cond;
mod dims;
mod knowledge;
mod poly;
mod pool;
mod print;
mod range;

pub use cond::Cond;
pub use dims::{Dims, Scope};
pub use pool::{Atom, Choice, Dim, MAX_DEPTH, MAX_WEIGHT, Origin, Symbol, SymbolKind};
pub use range::Range;
