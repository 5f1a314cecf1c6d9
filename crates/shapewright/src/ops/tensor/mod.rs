//! Operators that make, measure and rearrange tensors.

mod generate;

super::rules! {
    evaluated {
        Constant => generate::Constant,
        ConstantOfShape => generate::ConstantOfShape,
        Range => generate::Arange,
        Shape => generate::Shape,
        Size => generate::Size,
    }
}
