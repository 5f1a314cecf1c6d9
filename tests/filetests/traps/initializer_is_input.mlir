// RUN: simplify
// An initializer that is also an input is only a default, which a caller may override.
opset 18
func.func @f(%x: tensor<N x 3 x f32>, %k: tensor<3xf32> {onnx.default = dense<[0.0, 0.0, 0.0]> : tensor<3xf32>}) {
  %e = "onnx.Exp"(%k)
  %t = "onnx.Mul"(%x, %e) // expect: float32[N, 3]
  %y = "onnx.Neg"(%t)
  return %y
}
// unchanged
