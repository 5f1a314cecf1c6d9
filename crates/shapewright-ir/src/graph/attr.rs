use std::sync::Arc;

use bytes::Bytes;

use super::{Extra, Name, RegionId, Type};
use crate::{SparseTensor, Tensor};

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: Name,
    pub value: Attr,
    pub extra: Extra,
}

impl Attribute {
    pub fn new(name: &str, value: impl Into<Attr>) -> Self {
        Self { name: name.into(), value: value.into(), extra: Extra::NONE }
    }
}

macro_rules! attr_kinds {
    ($($variant:ident($payload:ty) = $code:literal, $name:literal;)*) => {
        /// The value of an attribute. Strings are bytes: a model may keep anything in them.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Attr {
            $($variant($payload),)*
            /// In a function body: the value of the caller's attribute of this name.
            Ref(Name, AttrKind),
        }

        /// The discriminant is the `AttributeProto.AttributeType` code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum AttrKind { $($variant = $code,)* }

        impl AttrKind {
            pub fn from_code(code: i64) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }

            /// For messages: "a list of integers".
            pub fn described(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }

        impl Attr {
            pub fn kind(&self) -> AttrKind {
                match self { $(Self::$variant(_) => AttrKind::$variant,)* Self::Ref(_, kind) => *kind }
            }
        }

        $(impl From<$payload> for Attr {
            fn from(value: $payload) -> Self { Self::$variant(value) }
        })*
    };
}

attr_kinds! {
    Float(f32) = 1, "a float";
    Int(i64) = 2, "an integer";
    String(Bytes) = 3, "a string";
    Tensor(Tensor) = 4, "a tensor";
    Graph(RegionId) = 5, "a graph";
    Floats(Vec<f32>) = 6, "a list of floats";
    Ints(Vec<i64>) = 7, "a list of integers";
    Strings(Vec<Bytes>) = 8, "a list of strings";
    Tensors(Vec<Tensor>) = 9, "a list of tensors";
    Graphs(Vec<RegionId>) = 10, "a list of graphs";
    Sparse(Arc<SparseTensor>) = 11, "a sparse tensor";
    Sparses(Vec<Arc<SparseTensor>>) = 12, "a list of sparse tensors";
    Type(Arc<Type>) = 13, "a type";
    Types(Vec<Arc<Type>>) = 14, "a list of types";
}

impl From<&str> for Attr {
    fn from(text: &str) -> Self {
        Self::String(Bytes::copy_from_slice(text.as_bytes()))
    }
}

impl Attr {
    pub fn regions(&self) -> &[RegionId] {
        match self {
            Self::Graph(region) => std::slice::from_ref(region),
            Self::Graphs(regions) => regions,
            _ => &[],
        }
    }

    pub(crate) fn regions_mut(&mut self) -> &mut [RegionId] {
        match self {
            Self::Graph(region) => std::slice::from_mut(region),
            Self::Graphs(regions) => regions,
            _ => &mut [],
        }
    }

    pub fn tensors(&self) -> &[Tensor] {
        match self {
            Self::Tensor(tensor) => std::slice::from_ref(tensor),
            Self::Tensors(tensors) => tensors,
            _ => &[],
        }
    }

    pub fn sparse_tensors(&self) -> &[Arc<SparseTensor>] {
        match self {
            Self::Sparse(tensor) => std::slice::from_ref(tensor),
            Self::Sparses(tensors) => tensors,
            _ => &[],
        }
    }

    /// Equality that tells `0.0` from `-0.0`.
    pub fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Floats(a), Self::Floats(b)) => {
                a.iter().map(|a| a.to_bits()).eq(b.iter().map(|b| b.to_bits()))
            }
            _ => self == other,
        }
    }
}
