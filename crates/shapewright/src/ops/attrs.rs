//! Typed access to a node's attributes.

use bytes::Bytes;
use shapewright_ir::{Attr, Attribute, ElemType, OpKind, RegionId, Schema, Tensor, Type};

use super::{Result, invalid};

/// A node's attributes, with references to a caller's attributes resolved.
#[derive(Clone, Copy)]
pub struct Attrs<'a> {
    pub op: OpKind,
    /// The opset in which this version of the operator appeared.
    pub version: i64,
    pub(crate) schema: &'static Schema,
    pub(crate) given: &'a [Attribute],
}

impl<'a> Attrs<'a> {
    /// The node's own attribute, without regard to defaults.
    pub fn given(&self, name: &str) -> Option<&'a Attr> {
        self.given.iter().find(|attribute| attribute.name == name).map(|attribute| &attribute.value)
    }

    pub fn all(&self) -> &'a [Attribute] {
        self.given
    }

    /// The attribute or its default. `None` if this version has neither.
    pub fn get<T: FromAttr<'a>>(&self, name: &str) -> Option<T> {
        T::from_attr(self.given(name).or_else(|| self.schema.attribute(name)?.default.as_ref())?)
    }

    /// The attribute or its default, one of which must exist.
    pub fn require<T: FromAttr<'a>>(&self, name: &str) -> Result<T> {
        self.get(name).ok_or_else(|| {
            let lacks = if self.given(name).is_some() { "has an unusable value in" } else { "lacks" };
            invalid!("{lacks} the attribute `{name}`").into()
        })
    }

    /// An integer attribute that is false if it is absent.
    pub fn flag(&self, name: &str) -> bool {
        self.get(name).unwrap_or(false)
    }

    /// A string attribute that is one of `choices`. If it is absent and has no default, the first.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let text: Option<&Bytes> = self.get(name);
        let found = choices.iter().find(|choice| text.is_none_or(|text| text == choice.0.as_bytes()));
        found.map(|choice| choice.1).ok_or_else(|| {
            let known = choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
            let text = String::from_utf8_lossy(text.map_or(&[], |text| text));
            invalid!("has `{text}` as its `{name}`, which must be one of: {known}").into()
        })
    }

    /// An attribute that holds the code of an element type. Zero counts as absent.
    pub fn elem_type(&self, name: &str) -> Result<Option<ElemType>> {
        let known = |code| {
            ElemType::from_code(code)
                .ok_or_else(|| invalid!("has the unknown type {code} as its `{name}`").into())
        };
        self.get(name).filter(|&code| code != 0).map(known).transpose()
    }
}

/// A Rust type that an attribute can be read as.
pub trait FromAttr<'a>: Sized {
    fn from_attr(attr: &'a Attr) -> Option<Self>;
}

macro_rules! from_attr {
    ($($target:ty: $variant:ident($value:ident) => $convert:expr,)*) => { $(
        impl<'a> FromAttr<'a> for $target {
            fn from_attr(attr: &'a Attr) -> Option<Self> {
                let Attr::$variant($value) = attr else { return None };
                Some($convert)
            }
        }
    )* };
}

from_attr! {
    i64: Int(value) => *value,
    usize: Int(value) => usize::try_from(*value).ok()?,
    bool: Int(value) => *value != 0,
    f32: Float(value) => *value,
    &'a str: String(text) => str::from_utf8(text).ok()?,
    &'a Bytes: String(text) => text,
    &'a [i64]: Ints(values) => values,
    Vec<i64>: Ints(values) => values.clone(),
    &'a [f32]: Floats(values) => values,
    &'a [Bytes]: Strings(texts) => texts,
    &'a Tensor: Tensor(tensor) => tensor,
    &'a Type: Type(ty) => ty,
    RegionId: Graph(region) => *region,
}
