// RUN: simplify
// With allowzero=1 a computed 0 means an empty axis, and that meaning must survive merging and folding.
opset 18
func.func @f(%x: tensor<N x 6 x f32>) {
  %m1 = onnx.Constant dense<-1> : tensor<1xi64>
  %two = onnx.Constant dense<2> : tensor<1xi64>
  %three = onnx.Constant dense<3> : tensor<1xi64>
  %n = "onnx.Shape"(%x) {end = 1}
  %f = "onnx.Reshape"(%x, %m1)
  %sh = "onnx.Concat"(%two, %n, %three) {axis = 0}
  %t = "onnx.Reshape"(%f, %sh) {allowzero = 1} // expect: float32[2, N, 3]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
//> %constant_11 = onnx.Constant dense<[2, -1, 3]> : tensor<3xi64>
//> %t = "onnx.Reshape"(%x, %constant_11)
//> %s = "onnx.Shape"(%t)
//> %y = "onnx.Neg"(%t)
//> return %y, %s
