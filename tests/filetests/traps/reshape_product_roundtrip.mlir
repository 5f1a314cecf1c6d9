// RUN: check
// Flattening B and L and then splitting with -1 needs the product B*L to recover L.
opset 18
func.func @f(%x: tensor<B x L x 6 x f32>) {
  %s1 = onnx.Constant dense<[-1, 6]> : tensor<2xi64>
  %s2 = onnx.Constant dense<[-1, 3]> : tensor<2xi64>
  %f = "onnx.Reshape"(%x, %s1)
  %r = "onnx.Relu"(%f)
  %b = "onnx.Shape"(%x) {end = 1}
  %sh = "onnx.Concat"(%b, %s2) {axis = 0}
  %t = "onnx.Reshape"(%r, %sh) // expect: float32[B, 2*L, 3]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// requires: B >= 1
