// RUN: simplify
// A 0 in the second Reshape copies a dimension of the intermediate tensor, so the first Reshape cannot simply be dropped.
opset 18
func.func @f(%x: tensor<N x 4 x 6 x f32>) {
  %s1 = onnx.Constant dense<[-1, 6]> : tensor<2xi64>
  %s2 = onnx.Constant dense<[0, 2, -1]> : tensor<3xi64>
  %p = "onnx.Reshape"(%x, %s1)
  %t = "onnx.Reshape"(%p, %s2) // expect: float32[4*N, 2, 3]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
//> %constant_8 = onnx.Constant dense<[-1, 2, 3]> : tensor<3xi64>
//> %t = "onnx.Reshape"(%x, %constant_8)
//> %s = "onnx.Shape"(%t)
//> %y = "onnx.Neg"(%t)
//> return %y, %s
