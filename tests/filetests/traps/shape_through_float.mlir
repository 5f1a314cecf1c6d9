// RUN: check
// A size that goes through float, a multiplication by 1.5 and a truncating Cast is floor(1.5*L).
opset 18
func.func @f(%x: tensor<L x f32>) {
  %k = onnx.Constant dense<1.5> : tensor<1xf32>
  %l = "onnx.Shape"(%x)
  %f = "onnx.Cast"(%l) {to = f32}
  %g = "onnx.Mul"(%f, %k)
  %n = "onnx.Cast"(%g) {to = i64}
  %t = "onnx.ConstantOfShape"(%n) // expect: float32[(3*L) // 2]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// assumes: L <= 5592405
