//! Layers of neural networks.

pub mod attention;
pub mod batch_normalization;
pub mod causal_conv;
pub mod gated;
pub mod loss;
pub mod normalization;
pub mod recurrent;

super::rules! {
    evaluated {
        BatchNormalization => batch_normalization::BatchNormalization,
        InstanceNormalization => normalization::InstanceNormalization,
        GroupNormalization => normalization::GroupNormalization,
        LayerNormalization | SimplifiedLayerNormalization | RMSNormalization => normalization::LayerNormalization,
        LpNormalization => normalization::LpNormalization,
        MeanVarianceNormalization => normalization::MeanVarianceNormalization,
        NegativeLogLikelihoodLoss | SoftmaxCrossEntropyLoss => loss::Loss,
        RNN | GRU | LSTM => recurrent::Recurrent,
        Attention => attention::Attention,
        PreviewFlexAttention => attention::FlexAttention,
        LinearAttention => attention::LinearAttention,
        RotaryEmbedding => attention::RotaryEmbedding,
        TensorScatter => attention::TensorScatter,
        CausalConvWithState => causal_conv::CausalConvWithState,
        SwiGLU | GeGLU => gated::GatedUnit,
    }
}
