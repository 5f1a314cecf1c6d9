// RUN: check
// A position table bounds the sequence.
func.func @f(%ids: tensor<1 x seq x i32>, %words: tensor<100 x 8 x f32>, %positions: tensor<512 x 8 x f32>, %gamma: tensor<8 x f32>, %beta: tensor<8 x f32>) {
  %y, %y1 = "com.microsoft.EmbedLayerNormalization"(%ids, none, %words, %positions, none, %gamma, %beta)
  // expect: float32[1, seq, 8]; int32[1]
  return %y, %y1
}
// requires: seq <= 512

// -----

// Not if the positions are given: they may repeat.
func.func @f(%ids: tensor<1 x seq x i32>, %words: tensor<100 x 8 x f32>, %positions: tensor<512 x 8 x f32>, %gamma: tensor<8 x f32>, %beta: tensor<8 x f32>, %p: tensor<1 x seq x i32>) {
  %y = "com.microsoft.EmbedLayerNormalization"(%ids, none, %words, %positions, none, %gamma, %beta, none, %p)
  // expect: float32[1, seq, 8]
  return %y
}

// -----

// A sequence that is too long.
func.func @f(%ids: tensor<1 x 600 x i32>, %words: tensor<100 x 8 x f32>, %positions: tensor<512 x 8 x f32>, %gamma: tensor<8 x f32>, %beta: tensor<8 x f32>) {
  %y = "com.microsoft.EmbedLayerNormalization"(%ids, none, %words, %positions, none, %gamma, %beta)
  // error: needs 600 positions, but `position_embedding` has 512
  return %y
}

// -----

// Statistics are in single precision.
func.func @f(%x: tensor<batch x seq x 8 x f16>, %skip: tensor<seq x 8 x f16>, %gamma: tensor<8 x f16>) {
  %y, %y1, %y2, %y3 = "com.microsoft.SkipLayerNormalization"(%x, %skip, %gamma)
  // expect: float16[batch, seq, 8]; float32[batch, seq, 1]; float32[batch, seq, 1]; float16[batch, seq, 8]
  return %y, %y1, %y2, %y3
}

// -----

// Channels come last unless it is said otherwise.
func.func @f(%x: tensor<batch x h x w x 12 x f16>, %gamma: tensor<12 x f32>, %beta: tensor<12 x f32>) {
  %y = "com.microsoft.GroupNorm"(%x, %gamma, %beta) {groups = 8, activation = 0}
  // error: cannot divide 12 channels into 8 groups
  return %y
}

// -----

// A bias does not broadcast.
func.func @f(%x: tensor<batch x 8 x f32>, %b: tensor<1 x f32>) {
  %y = "com.microsoft.BiasGelu"(%x, %b)
  // error: needs `B` to be [8]
  return %y
}

// -----

// Half of the features gate the other half.
func.func @f(%x: tensor<batch x seq x 2560 x f16>, %b: tensor<2560 x f16>) {
  %y = "com.microsoft.BiasSplitGelu"(%x, %b)
  // expect: float16[batch, seq, 1280]
  return %y
}

// -----

// Packed weights have the shape that the attributes give.
func.func @f(%x: tensor<batch x 31 x f32>, %w: tensor<5 x 2 x 8 x ui8>, %scales: tensor<5 x 2 x f32>) {
  %y = "com.microsoft.MatMulNBits"(%x, %w, %scales) {K = 32, N = 5, bits = 4, block_size = 16}
  // error: the columns of `A` (31)
  return %y
}

// -----

// Four-bit elements are not packed by the operator.
func.func @f(%table: tensor<100 x 32 x i4>, %ids: tensor<batch x seq x i64>, %scales: tensor<100 x 2 x f16>) {
  %y = "com.microsoft.GatherBlockQuantized"(%table, %ids, %scales) {block_size = 16}
  // expect: float16[batch, seq, 32]
  return %y
}

// -----

// Each token is routed.
func.func @f(%x: tensor<2 x 3 x 8 x f32>, %router: tensor<3 x 4 x f32>, %up: tensor<4 x 16 x 8 x f32>, %down: tensor<4 x 8 x 16 x f32>) {
  %y = "com.microsoft.MoE"(%x, %router, %up, none, %down)
  // error: the tokens of `input` (6)
  return %y
}

// -----

// A quantised mean.
func.func @f(%x: tensor<batch x 8 x seq x ui8>, %s: tensor<f32>, %z: tensor<ui8>, %t: tensor<f32>) {
  %y = "com.microsoft.QLinearReduceMean"(%x, %s, %z, %t) {axes = [-1], keepdims = 0}
  // expect: uint8[batch, 8]
  return %y
}
