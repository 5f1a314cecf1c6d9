// RUN: simplify
// Two Reshape chains share one target holding -1, which resolves to a different number in each.
opset 18
func.func @f(%x: tensor<2x6xf32>, %z: tensor<4x6xf32>, %k: tensor<N x f32>) {
  %f = onnx.Constant dense<-1> : tensor<1xi64>
  %tg = onnx.Constant dense<[-1, 4]> : tensor<2xi64>
  %a = "onnx.Reshape"(%x, %f)
  %b = "onnx.Reshape"(%a, %tg)
  %c = "onnx.Reshape"(%z, %f)
  %d = "onnx.Reshape"(%c, %tg)
  %y = "onnx.Neg"(%b) // expect: float32[3, 4]
  %y2 = "onnx.Neg"(%d) // expect: float32[6, 4]
  %y3 = "onnx.Neg"(%k) // expect: float32[N]
  return %y, %y2, %y3
}
//> %constant_12 = onnx.Constant dense<[3, 4]> : tensor<2xi64>
//> %constant_14 = onnx.Constant dense<[6, 4]> : tensor<2xi64>
//> %b = "onnx.Reshape"(%x, %constant_12)
//> %d = "onnx.Reshape"(%z, %constant_14)
//> %y = "onnx.Neg"(%b)
//> %y2 = "onnx.Neg"(%d)
//> %y3 = "onnx.Neg"(%k)
//> return %y, %y2, %y3
