// RUN: simplify
// An operator from another domain sits mid-graph and must be kept, with shapes after it known or left open.
opset 18
func.func @f(%x: tensor<N x 4 x f32>) {
  %tl = onnx.Constant dense<[2, 2]> : tensor<2xi64>
  %a = "com.microsoft.QuickGelu"(%x)
  %n = "onnx.Shape"(%a) {end = 1}
  %sh = "onnx.Concat"(%n, %tl) {axis = 0}
  %t = "onnx.Reshape"(%a, %sh) // expect: float32[N, 2, 2]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
//> %constant_9 = onnx.Constant dense<[0, 2, 2]> : tensor<3xi64>
//> %a = "com.microsoft.QuickGelu"(%x)
//> %t = "onnx.Reshape"(%a, %constant_9)
//> %s = "onnx.Shape"(%t)
//> %y = "onnx.Neg"(%t)
//> return %y, %s
