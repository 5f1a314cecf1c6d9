// RUN: check
// Rank 2 is valid, and rank 1 has one channel.
func.func @f(%image: tensor<batch x c x h x w x f32>, %rows: tensor<batch x 3 x f32>, %v: tensor<n x f32>, %p: tensor<3xf32>, %one: tensor<1xf32>) {
  %a = "onnx.BatchNormalization"(%image, %p, %p, %p, %p) // expect: float32[batch, 3, h, w]
  %b = "onnx.BatchNormalization"(%rows, %p, %p, %p, %p) // expect: float32[batch, 3]
  %c = "onnx.BatchNormalization"(%v, %one, %one, %one, %one) // expect: float32[n]
  %d, %mean, %var = "onnx.BatchNormalization"(%rows, %p, %p, %p, %p) {training_mode = 1} // expect: float32[batch, 3]; float32[3]; float32[3]
  return %a, %b, %c, %d, %mean, %var
}
// requires: c == 3

// -----

func.func @f(%x: tensor<batch x 3 x 8 x f32>, %p: tensor<3xf32>, %bad: tensor<4xf32>, %row: tensor<1x3xf32>, %scalar: tensor<f32>) {
  %a = "onnx.BatchNormalization"(%x, %bad, %p, %p, %p) // error: needs `scale` to be [3]
  %b = "onnx.BatchNormalization"(%x, %p, %row, %p, %p) // error: needs `B` to be [3]
  %c = "onnx.BatchNormalization"(%x, %p, %p, %bad, %p) // error: needs `input_mean` to be [3]
  %d = "onnx.BatchNormalization"(%x, %p, %p, %p, %bad) // error: needs `input_var` to be [3]
  %e = "onnx.BatchNormalization"(%scalar, %p, %p, %p, %p) // error: at least rank 1
  %f = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) {training_mode = 1} // error: needs 3 as its number of results
  %g, %mean, %var = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) // error: without `training_mode`
  return %a, %b, %c, %d, %e, %f, %g, %mean, %var
}

// -----

opset 7
func.func @f(%x: tensor<batch x 3 x 8 x f32>, %p: tensor<3x8xf32>) {
  %y = "onnx.BatchNormalization"(%x, %p, %p, %p, %p) {spatial = 0} // expect: float32[batch, 3, 8]
  return %y
}

// -----

// The statistics have the stash type, and either may be left out.
func.func @f(%x: tensor<batch x seq x 8 x f16>, %scale: tensor<8xf16>, %bias: tensor<1xf16>) {
  %y, %mean, %inverse = "onnx.LayerNormalization"(%x, %scale, %bias) // expect: float16[batch, seq, 8]; float32[batch, seq, 1]; float32[batch, seq, 1]
  %z, _, %only = "onnx.LayerNormalization"(%x, %scale) {axis = 1} // expect: float16[batch, seq, 8]; float32[batch, 1, 1]
  return %y, %mean, %inverse, %z, %only
}
// requires: seq >= 1

// -----

// ONNX Runtime has these in every opset, and the result has the scale's type.
opset 14
func.func @f(%x: tensor<batch x 8 x f32>, %scale: tensor<8xf16>) {
  %y = "onnx.LayerNormalization"(%x, %scale) // expect: float16[batch, 8]
  %z, %inverse = "onnx.SimplifiedLayerNormalization"(%x, %scale) // expect: float16[batch, 8]; float32[batch, 1]
  return %y, %z, %inverse
}

// -----

opset 23
func.func @f(%x: tensor<batch x 2 x 3 x f32>, %flat: tensor<6xf32>, %scale: tensor<3xf32>) {
  %a = "onnx.LayerNormalization"(%x, %flat) {axis = 1} // error: needs `Scale` to broadcast to [batch, 2, 3]
  %b = "onnx.RMSNormalization"(%x, %scale) {axis = 3} // error: has the axis 3
  return %a, %b
}

// -----

// The scale was one for each group, and is one for each channel from opset 21 on.
opset 18
func.func @f(%x: tensor<batch x c x h x f32>, %p: tensor<4xf32>) {
  %y = "onnx.GroupNormalization"(%x, %p, %p) {num_groups = 4} // expect: float32[batch, c, h]
  return %y
}
// requires: c % 4 == 0

// -----

opset 21
func.func @f(%x: tensor<batch x 8 x h x f32>, %rows: tensor<batch x 8 x f32>, %groups: tensor<4xf32>, %p: tensor<8xf32>) {
  %a = "onnx.GroupNormalization"(%x, %groups, %groups) {num_groups = 4} // error: needs `scale` to be [8]
  %b = "onnx.GroupNormalization"(%x, %p, %p) {num_groups = 3} // error: a multiple of 3 channels
  %c = "onnx.GroupNormalization"(%x, %p, %p) {num_groups = 0} // error: must be positive
  %d = "onnx.InstanceNormalization"(%x, %p, %groups) // error: needs `B` to be [8]
  %e = "onnx.InstanceNormalization"(%rows, %p, %p) // error: at least rank 3
  %f = "onnx.LpNormalization"(%x) {p = 3} // error: must be 1 or 2
  %g = "onnx.LpNormalization"(%x) {axis = 3} // error: has the axis 3
  return %a, %b, %c, %d, %e, %f, %g
}

// -----

func.func @f(%x: tensor<batch x 8 x h x f32>) {
  %y = "onnx.MeanVarianceNormalization"(%x) // warning: the axis 3 is out of range
  return %y
}
