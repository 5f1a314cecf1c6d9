// RUN: check
func.func @f(%a: tensor<batch x 3 x f32>, %b: tensor<3x5xf32>, %c: tensor<5xf32>, %any: tensor<*xf32>) {
  %y = "onnx.Gemm"(%a, %b, %c) // expect: float32[batch, 5]
  %t = "onnx.Gemm"(%b, %a) {transA = 1, transB = 1} // expect: float32[5, batch]
  %open = "onnx.Gemm"(%any, %b) // expect: float32[unknown_1, 5]
  return %y, %t, %open
}

// -----

// The bias broadcasts to the product, and never the other way.
func.func @f(%a: tensor<1x3xf32>, %b: tensor<3x5xf32>, %c: tensor<2x5xf32>, %deep: tensor<1x1x3xf32>) {
  %y = "onnx.Gemm"(%a, %b, %c) // error: needs `C` to broadcast to [1, 5]
  %z = "onnx.Gemm"(%deep, %b) // error: needs `A` to have rank 2
  %t = "onnx.Gemm"(%a, %b) {transB = 1} // error: needs the columns of `A` (3) to equal the columns of `B` (5)
  return %y, %z, %t
}

// -----

// From opset 29 on, `A` has any rank but 0.
opset 29
func.func @f(%a: tensor<batch x 3 x seq x f32>, %v: tensor<3xf32>, %b: tensor<3x5xf32>, %c: tensor<5xf32>) {
  %y = "onnx.Gemm"(%a, %b, %c) {transA = 1} // expect: float32[batch, seq, 5]
  %z = "onnx.Gemm"(%v, %b, %c) {transA = 1} // expect: float32[5]
  return %y, %z
}

// -----

// `alpha` scales the product and `beta` the bias, which is not read if `beta` is zero.
func.func @f() {
  %a = onnx.Constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %c = onnx.Constant dense<[10.0]> : tensor<1xf32>
  %nan = onnx.Constant dense<[0x7FC00000]> : tensor<1xf32>
  %y = "onnx.Gemm"(%a, %a, %c) {transB = 1, alpha = 2.0, beta = 0.5} // expect: float32[1, 1] = [[15.0]]
  %z = "onnx.Gemm"(%a, %a, %nan) {transB = 1, beta = 0.0} // expect: float32[1, 1] = [[5.0]]
  return %y, %z
}

// -----

opset 29
func.func @f(%x: tensor<tokens x 8 x f32>, %w: tensor<4x6x8xf32>, %chosen: tensor<tokens x 2 x i64>, %bias: tensor<4x6xf32>) {
  %y = "onnx.GroupedMatMul"(%x, %w, %chosen, %bias) {transB = 1} // expect: float32[tokens, 2, 6]
  return %y
}

// -----

opset 29
func.func @f(%x: tensor<1x8xf32>, %w: tensor<4x8x6xf32>, %chosen: tensor<1x2xi64>, %more: tensor<3x2xi64>, %bias: tensor<6xf32>) {
  %beyond = onnx.Constant dense<[[0, 4]]> : tensor<1x2xi64>
  %a = "onnx.GroupedMatMul"(%x, %w, %chosen) {transB = 1} // error: has 6 input features
  %b = "onnx.GroupedMatMul"(%x, %w, %more) // error: has 3 rows
  %c = "onnx.GroupedMatMul"(%x, %w, %chosen, %bias) // error: needs `bias` to be [4, 6]
  %d = "onnx.GroupedMatMul"(%x, %w, %beyond) // error: has the index 4
  return %a, %b, %c, %d
}
