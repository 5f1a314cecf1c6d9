// RUN: simplify
// A measured half-precision tensor stays measured, because runtimes round it for that.
func.func @f(%x: tensor<b x s x 8 x f16>) {
  %t = onnx.Constant dense<[2, 4]> : tensor<2xi64>
  %a = "onnx.Exp"(%x)
  %sh = "onnx.Shape"(%a) {end = 2}
  %c = "onnx.Concat"(%sh, %t) {axis = 0}
  %b = "onnx.Tanh"(%a)
  %y = "onnx.Reshape"(%b, %c)
  return %y
}
// unchanged

// -----

// Not if its sizes are fixed.
func.func @f(%x: tensor<2 x 3 x 8 x f16>) {
  %t = onnx.Constant dense<[2, 4]> : tensor<2xi64>
  %a = "onnx.Exp"(%x)
  %sh = "onnx.Shape"(%a) {end = 2}
  %c = "onnx.Concat"(%sh, %t) {axis = 0}
  %y = "onnx.Reshape"(%a, %c)
  return %y
}
//> %c = onnx.Constant dense<[2, 3, 2, 4]> : tensor<4xi64>
//> %a = "onnx.Exp"(%x)
//> %y = "onnx.Reshape"(%a, %c)
//> return %y
