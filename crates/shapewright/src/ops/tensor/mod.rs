//! Operators that make, measure and rearrange tensors.

pub mod gather;
pub mod generate;
pub mod join;
pub mod pad;
pub mod repeat;
pub mod reshape;
pub mod slice;
pub mod views;

super::rules! {
    evaluated {
        Constant => generate::Constant,
        ConstantOfShape => generate::ConstantOfShape,
        Range => generate::Arange,
        Shape => generate::Shape,
        Size => generate::Size,
        Identity => views::Identity,
        Flatten => views::Flatten,
        Squeeze => views::Squeeze,
        Unsqueeze => views::Unsqueeze,
        Reshape => reshape::Reshape,
        Transpose => repeat::Transpose,
        Expand => repeat::Expand,
        Tile => repeat::Tile,
        Concat => join::Concat,
        Split => join::Split,
        Slice => slice::Slice,
        Gather => gather::Gather,
        Pad => pad::Pad,
    }
}
