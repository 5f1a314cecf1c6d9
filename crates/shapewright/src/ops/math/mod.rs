//! Elementwise operators.

mod binary;
mod cast;
pub mod formulas;
pub mod kernels;
mod select;
pub mod unary;

super::rules! {
    evaluated {
        Add | Sub | Mul | Div | Mod | Pow | Max | Min | Sum | Mean | PRelu => binary::Arithmetic,
        BitShift | BitwiseAnd | BitwiseOr | BitwiseXor | And | Or | Xor => binary::Arithmetic,
        Equal | Less | LessOrEqual | Greater | GreaterOrEqual => binary::Comparison,
        Cast | CastLike => cast::Cast,
        Where => select::Where,
        Clip => select::Clip,
        Abs | Neg | Sign | Relu | Floor | Ceil | Round | Reciprocal | Sqrt | Exp | Expm1 | Log | Log1p | Erf => unary::Unary,
        Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => unary::Unary,
        Sigmoid | HardSigmoid | HardSwish | Swish | Mish | Gelu | Softplus | Softsign | Shrink => unary::Unary,
        Elu | Celu | Selu | LeakyRelu | ThresholdedRelu | Not | BitwiseNot | IsNaN | IsInf => unary::Unary,
    }
}
