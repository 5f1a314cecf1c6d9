// RUN: check
// A cache grows by the new keys.
opset 23
func.func @f(%q: tensor<batch x 4 x seq x 8 x f32>, %k: tensor<batch x 2 x seq x 8 x f32>, %v: tensor<batch x 2 x seq x 6 x f32>, %pk: tensor<batch x 2 x past x 8 x f32>, %pv: tensor<batch x 2 x past x 6 x f32>) {
  %y, %y1, %y2, %y3 = "onnx.Attention"(%q, %k, %v, none, %pk, %pv)
  // expect: float32[batch, 4, seq, 6]; float32[batch, 2, past + seq, 8]; float32[batch, 2, past + seq, 6]; float32[batch, 4, seq, past + seq]
  return %y, %y1, %y2, %y3
}

// -----

// Packed heads give a packed result, but a cache with an axis for the heads.
opset 23
func.func @f(%q: tensor<batch x seq x 32 x f32>, %k: tensor<batch x seq x 16 x f32>, %v: tensor<batch x seq x 12 x f32>) {
  %y, %y1 = "onnx.Attention"(%q, %k, %v) {q_num_heads = 4, kv_num_heads = 2}
  // expect: float32[batch, seq, 24]; float32[batch, 2, seq, 8]
  return %y, %y1
}

// -----

// Packed heads must be counted.
opset 23
func.func @f(%q: tensor<batch x seq x 32 x f32>, %k: tensor<batch x seq x 16 x f32>, %v: tensor<batch x seq x 12 x f32>) {
  %y = "onnx.Attention"(%q, %k, %v)
  // error: needs `q_num_heads`
  return %y
}

// -----

// Features divide evenly among heads.
opset 23
func.func @f(%q: tensor<batch x seq x 32 x f32>, %k: tensor<batch x seq x 16 x f32>, %v: tensor<batch x seq x 12 x f32>) {
  %y = "onnx.Attention"(%q, %k, %v) {q_num_heads = 6, kv_num_heads = 2}
  // error: cannot divide the 32 features of `Q` among 6 heads
  return %y
}

// -----

// Query heads divide evenly among key heads.
opset 23
func.func @f(%q: tensor<1 x 4 x 3 x 8 x f32>, %k: tensor<1 x 3 x 5 x 8 x f32>, %v: tensor<1 x 3 x 5 x 8 x f32>) {
  %y = "onnx.Attention"(%q, %k, %v)
  // error: cannot share 3 key heads evenly among 4
  return %y
}

// -----

// Queries and keys are of one size.
opset 23
func.func @f(%q: tensor<1 x 4 x 3 x 8 x f32>, %k: tensor<1 x 2 x 5 x 6 x f32>, %v: tensor<1 x 2 x 5 x 8 x f32>) {
  %y = "onnx.Attention"(%q, %k, %v)
  // error: features per head
  return %y
}

// -----

// From opset 24 on, a mask may end before the last key.
opset 24
func.func @f(%q: tensor<1 x 4 x 3 x 8 x f32>, %k: tensor<1 x 2 x 5 x 8 x f32>, %v: tensor<1 x 2 x 5 x 8 x f32>, %m: tensor<3 x n x i1>) {
  %y = "onnx.Attention"(%q, %k, %v, %m)
  // expect: float32[1, 4, 3, 8]
  return %y
}
// requires: n <= 5

// -----

// Before that, it must broadcast.
opset 23
func.func @f(%q: tensor<1 x 4 x 3 x 8 x f32>, %k: tensor<1 x 2 x 5 x 8 x f32>, %v: tensor<1 x 2 x 5 x 8 x f32>, %m: tensor<3 x 4 x i1>) {
  %y = "onnx.Attention"(%q, %k, %v, %m)
  // error: broadcast to [1, 4, 3, 5]
  return %y
}

// -----

// Past keys come with past values.
opset 23
func.func @f(%q: tensor<1 x 4 x 3 x 8 x f32>, %k: tensor<1 x 2 x 5 x 8 x f32>, %v: tensor<1 x 2 x 5 x 8 x f32>, %pk: tensor<1 x 2 x 7 x 8 x f32>) {
  %y = "onnx.Attention"(%q, %k, %v, none, %pk)
  // error: needs both `past_key` and `past_value`
  return %y
}

// -----

// ONNX Runtime gives this a result of rank 3.
opset 25
func.func @f(%q: tensor<1 x 4 x 3 x 8 x f32>, %k: tensor<1 x 2 x 5 x 8 x f32>, %v: tensor<1 x 2 x 5 x 8 x f32>) {
  %y = "onnx.Attention"(%q, %k, %v) {q_num_heads = 4, kv_num_heads = 2}
  // warning: is not portable
  return %y
}

// -----

// Constant positions must be in the table.
opset 23
func.func @f(%x: tensor<1 x 2 x 2 x 8 x f32>, %cos: tensor<4 x 4 x f32>, %sin: tensor<4 x 4 x f32>) {
  %p = onnx.Constant dense<[[3, 4]]> : tensor<1 x 2 x i64>
  %y = "onnx.RotaryEmbedding"(%x, %cos, %sin, %p)
  // error: has the index 4
  return %y
}

// -----

// A table has one angle for each pair of features.
opset 23
func.func @f(%x: tensor<batch x seq x 16 x f32>, %cos: tensor<9 x 4 x f32>, %sin: tensor<9 x 4 x f32>, %p: tensor<batch x seq x i64>) {
  %y = "onnx.RotaryEmbedding"(%x, %cos, %sin, %p) {num_heads = 2, rotary_embedding_dim = 4}
  // error: needs `cos_cache` to be [9, 2]
  return %y
}

// -----

// Without positions, the angles are given for each token.
opset 23
func.func @f(%x: tensor<batch x 2 x seq x 8 x f32>, %cos: tensor<batch x seq x 4 x f32>, %sin: tensor<batch x seq x 4 x f32>) {
  %y = "onnx.RotaryEmbedding"(%x, %cos, %sin)
  // expect: float32[batch, 2, seq, 8]
  return %y
}

// -----

// An update must fit in its cache.
opset 24
func.func @f(%cache: tensor<2 x 128 x 8 x f32>, %new: tensor<2 x seq x 8 x f32>) {
  %at = onnx.Constant dense<[0, 100]> : tensor<2 x i64>
  %y = "onnx.TensorScatter"(%cache, %new, %at)
  // expect: float32[2, 128, 8]
  return %y
}
// requires: seq <= 28

// -----

// A circular one wraps around.
opset 24
func.func @f(%cache: tensor<2 x 128 x 8 x f32>, %new: tensor<2 x seq x 8 x f32>) {
  %at = onnx.Constant dense<[0, 100]> : tensor<2 x i64>
  %y = "onnx.TensorScatter"(%cache, %new, %at) {mode = "circular"}
  // expect: float32[2, 128, 8]
  return %y
}
// requires: seq <= 128

// -----

// The batch is not a sequence.
opset 24
func.func @f(%cache: tensor<2 x 8 x f32>, %new: tensor<2 x 8 x f32>) {
  %y = "onnx.TensorScatter"(%cache, %new)
  // error: which is that of the batch
  return %y
}

// -----

// The state of linear attention keeps its own type.
opset 29
func.func @f(%q: tensor<batch x seq x 32 x f16>, %k: tensor<batch x seq x 16 x f16>, %v: tensor<batch x seq x 12 x f16>, %s: tensor<batch x 2 x 8 x 6 x f32>) {
  %y, %y1, %y2 = "onnx.LinearAttention"(%q, %k, %v, %s) {q_num_heads = 4, kv_num_heads = 2, update_rule = "linear"}
  // expect: float16[batch, seq, 24]; float32[batch, 2, 8, 6]; float32[batch, seq, 2, 8, 6]
  return %y, %y1, %y2
}

// -----

// Its default rule has a decay.
opset 27
func.func @f(%q: tensor<batch x seq x 32 x f32>, %k: tensor<batch x seq x 16 x f32>, %v: tensor<batch x seq x 12 x f32>) {
  %y, %y1 = "onnx.LinearAttention"(%q, %k, %v) {q_num_heads = 4, kv_num_heads = 2}
  // error: needs `decay`
  return %y, %y1
}

// -----

// A causal convolution keeps what its kernel reaches back to.
opset 29
func.func @f(%x: tensor<batch x 6 x seq x f32>, %w: tensor<6 x 1 x 4 x f32>) {
  %y, %y1 = "onnx.CausalConvWithState"(%x, %w) {dilation = 2}
  // expect: float32[batch, 6, seq]; float32[batch, 6, 6]
  return %y, %y1
}

// -----

// Gated units do not broadcast.
opset 28
func.func @f(%a: tensor<batch x 8 x f32>, %b: tensor<8 x f32>) {
  %y = "onnx.SwiGLU"(%a, %b)
  // error: needs `B` to be [batch, 8]
  return %y
}
