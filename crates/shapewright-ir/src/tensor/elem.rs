use std::fmt;

macro_rules! elem_types {
    ($($variant:ident = $code:literal, $name:literal, $bits:literal;)*) => {
        /// The type of a tensor's elements. The discriminant is the `TensorProto.DataType` code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum ElemType { $($variant = $code,)* }

        impl ElemType {
            pub fn from_code(code: i64) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }

            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$variant,)*].into_iter()
            }

            /// The name in NumPy's style: `float32`, `int4`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The stored size of one element; 0 for strings.
            pub fn bits(self) -> usize {
                match self { $(Self::$variant => $bits,)* }
            }
        }
    };
}

elem_types! {
    F32 = 1, "float32", 32;
    U8 = 2, "uint8", 8;
    I8 = 3, "int8", 8;
    U16 = 4, "uint16", 16;
    I16 = 5, "int16", 16;
    I32 = 6, "int32", 32;
    I64 = 7, "int64", 64;
    String = 8, "string", 0;
    Bool = 9, "bool", 8;
    F16 = 10, "float16", 16;
    F64 = 11, "float64", 64;
    U32 = 12, "uint32", 32;
    U64 = 13, "uint64", 64;
    Complex64 = 14, "complex64", 64;
    Complex128 = 15, "complex128", 128;
    BF16 = 16, "bfloat16", 16;
    F8E4M3Fn = 17, "float8e4m3fn", 8;
    F8E4M3Fnuz = 18, "float8e4m3fnuz", 8;
    F8E5M2 = 19, "float8e5m2", 8;
    F8E5M2Fnuz = 20, "float8e5m2fnuz", 8;
    U4 = 21, "uint4", 4;
    I4 = 22, "int4", 4;
    F4E2M1 = 23, "float4e2m1", 4;
    F8E8M0 = 24, "float8e8m0", 8;
    U2 = 25, "uint2", 2;
    I2 = 26, "int2", 2;
    F6E2M3 = 27, "float6e2m3", 6;
    F6E3M2 = 28, "float6e3m2", 6;
}

impl ElemType {
    pub fn code(self) -> i64 {
        self as i64
    }

    pub fn is_signed_int(self) -> bool {
        matches!(self, Self::I2 | Self::I4 | Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_unsigned_int(self) -> bool {
        matches!(self, Self::U2 | Self::U4 | Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub fn is_int(self) -> bool {
        self.is_signed_int() || self.is_unsigned_int()
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::Complex64 | Self::Complex128)
    }

    pub fn is_float(self) -> bool {
        !(self.is_int() || self.is_complex() || matches!(self, Self::Bool | Self::String))
    }

    /// The type that stands for this one in NumPy. It holds every value of it.
    pub fn in_numpy(self) -> Self {
        match self {
            Self::F16 | Self::String => self,
            _ if self.is_float() && self.bits() < 32 => Self::F32,
            _ if self.bits() >= 8 => self,
            _ if self.is_signed_int() => Self::I8,
            _ => Self::U8,
        }
    }

    /// The least and greatest value of an integer or boolean type.
    pub fn int_range(self) -> Option<(i128, i128)> {
        let span = 1i128.checked_shl(self.bits() as u32)?;
        match self {
            Self::Bool => Some((0, 1)),
            _ if self.is_signed_int() => Some((-span / 2, span / 2 - 1)),
            _ if self.is_unsigned_int() => Some((0, span - 1)),
            _ => None,
        }
    }

    /// The bytes that `count` elements take in a file, where sub-byte types are packed.
    pub fn stored_bytes(self, count: usize) -> Option<usize> {
        Some(count.checked_mul(self.bits())?.div_ceil(8))
    }
}

impl fmt::Display for ElemType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
