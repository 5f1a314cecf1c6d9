// RUN: simplify
// Multiplying by ones and adding zeros are not no-ops when the constant enlarges the rank or a size-1 axis.
opset 18
func.func @f(%x: tensor<N x f32>) {
  %one = onnx.Constant dense<1.0> : tensor<1x1xf32>
  %zero = onnx.Constant dense<[0.0, 0.0, 0.0, 0.0]> : tensor<4xf32>
  %a = "onnx.Mul"(%x, %one)
  %y = "onnx.Neg"(%a) // expect: float32[1, N]
  %b = "onnx.Add"(%x, %zero)
  %y2 = "onnx.Neg"(%b) // expect: float32[4]
  return %y, %y2
}
// unchanged
