// RUN: check
// Negative pads crop, and the axes input says which axes the pads belong to.
opset 18
func.func @f(%x: tensor<N x 3 x L x f32>) {
  %p = onnx.Constant dense<[-2, -1]> : tensor<2xi64>
  %a = onnx.Constant dense<-1> : tensor<1xi64>
  %t = "onnx.Pad"(%x, %p, none, %a) // expect: float32[N, 3, L - 3]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// requires: L >= 3
