// RUN: check
// A vector loses its axis, so two vectors give a scalar.
func.func @f(%v: tensor<4xf32>, %m: tensor<batch x 4 x 4 x f32>, %any: tensor<*xf32>) {
  %dot = "onnx.MatMul"(%v, %v) // expect: float32[]
  %left = "onnx.MatMul"(%v, %m) // expect: float32[batch, 4]
  %right = "onnx.MatMul"(%m, %v) // expect: float32[batch, 4]
  %open = "onnx.MatMul"(%any, %v) // expect: float32[*]
  return %dot, %left, %right, %open
}

// -----

// Batch sizes broadcast, and the inner sizes do not.
func.func @f(%a: tensor<batch x 1 x seq x k x f32>, %b: tensor<heads x 64 x n x f32>) {
  %y = "onnx.MatMul"(%a, %b) // expect: float32[batch, heads, seq, n]
  return %y
}
// requires: k == 64

// -----

func.func @f(%a: tensor<batch x seq x 768 x f32>, %b: tensor<1024x768xf32>, %one: tensor<2x1xf32>, %scalar: tensor<f32>) {
  %y = "onnx.MatMul"(%a, %b) // error: cannot multiply [batch, seq, 768] by [1024, 768]
  %z = "onnx.MatMul"(%one, %b) // error: has 1024 rows
  %s = "onnx.MatMul"(%scalar, %b) // error: needs `A` to have at least rank 1
  %t = "onnx.MatMul"(%b, %scalar) // error: needs `B` to have at least rank 1
  return %y, %z, %s, %t
}

// -----

func.func @f(%a: tensor<2x3x4xf32>, %b: tensor<5x4x3xf32>) {
  %y = "onnx.MatMul"(%a, %b) // error: batch sizes do not broadcast
  return %y
}

// -----

// Zero points and scales are single, or one for each row on the left and each column on the right.
func.func @f(%a: tensor<batch x 2 x 3 x ui8>, %b: tensor<3x4xi8>, %rows: tensor<2xui8>, %columns: tensor<4xi8>, %s: tensor<f32>, %z: tensor<ui8>, %ss: tensor<4xf32>) {
  %y = "onnx.MatMulInteger"(%a, %b, %rows, %columns) // expect: int32[batch, 2, 4]
  %q = "onnx.QLinearMatMul"(%a, %s, %z, %b, %ss, %columns, %s, %z) // expect: uint8[batch, 2, 4]
  return %y, %q
}

// -----

func.func @f(%a: tensor<2x3xui8>, %b: tensor<3x4xui8>, %inner: tensor<3xui8>, %s: tensor<f32>, %z: tensor<ui8>, %ss: tensor<4xf32>) {
  %y = "onnx.MatMulInteger"(%a, %b, %inner) // error: needs `a_zero_point` to broadcast to [2]
  %w = "onnx.MatMulInteger"(%a, %b, none, %inner) // error: needs `b_zero_point` to broadcast to [1, 4]
  %q = "onnx.QLinearMatMul"(%a, %s, %z, %b, %s, %z, %ss, %z) // error: needs `y_scale` to have one element
  return %y, %w, %q
}
