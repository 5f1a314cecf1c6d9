//! Layers of neural networks.

pub mod batch_normalization;
pub mod loss;
pub mod normalization;

super::rules! {
    evaluated {
        BatchNormalization => batch_normalization::BatchNormalization,
        InstanceNormalization => normalization::InstanceNormalization,
        GroupNormalization => normalization::GroupNormalization,
        LayerNormalization | SimplifiedLayerNormalization | RMSNormalization => normalization::LayerNormalization,
        LpNormalization => normalization::LpNormalization,
        MeanVarianceNormalization => normalization::MeanVarianceNormalization,
        NegativeLogLikelihoodLoss | SoftmaxCrossEntropyLoss => loss::Loss,
    }
}
