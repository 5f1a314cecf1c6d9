// RUN: simplify
// An input that is unused, or becomes unused after folding, must stay feedable.
opset 18
func.func @f(%x: tensor<N x 3 x f32>, %ref: tensor<2x3xf32>, %spare: tensor<1xi64>) {
  %n = "onnx.Size"(%ref)
  %f = "onnx.Cast"(%n) {to = f32}
  %t = "onnx.Mul"(%x, %f) // expect: float32[N, 3]
  %y = "onnx.Neg"(%t)
  return %y
}
//> %f = onnx.Constant dense<6.0> : tensor<f32>
//> %t = "onnx.Mul"(%x, %f)
//> %y = "onnx.Neg"(%t)
//> return %y
