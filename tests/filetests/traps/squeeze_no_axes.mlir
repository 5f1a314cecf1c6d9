// RUN: check
// Squeeze without axes also removes a dynamic batch that happens to be 1, so the rank is not static.
opset 18
func.func @f(%x: tensor<N x 1 x 3 x f32>) {
  %m1 = onnx.Constant dense<-1> : tensor<1xi64>
  %t = "onnx.Squeeze"(%x) // expect: float32[*]
  %y = "onnx.Reshape"(%t, %m1)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
