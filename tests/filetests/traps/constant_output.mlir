// RUN: simplify
// An output that folds to a constant, here also inside an If branch, must still be produced.
opset 18
func.func @f(%x: tensor<N x f32>, %c: tensor<i1>) {
  %k = onnx.Constant dense<[2.0, 3.0]> : tensor<2xf32>
  %k2 = "onnx.Add"(%k, %k)
  %t = "onnx.If"(%c) ({ // expect: float32[2]
    %o1 = "onnx.Mul"(%k, %k)
    onnx.Yield %o1
  }, {
    %o2 = "onnx.Add"(%x, %k2)
    onnx.Yield %o2
  })
  %y = "onnx.Neg"(%t)
  return %y, %k2
}
//> %k2 = onnx.Constant dense<[4.0, 6.0]> : tensor<2xf32>
//> %t = "onnx.If"(%c) ({
//>   %o1_1 = onnx.Constant dense<[4.0, 9.0]> : tensor<2xf32>
//>   %o1 = "onnx.Identity"(%o1_1)
//>   onnx.Yield %o1
//> }, {
//>   %o2 = "onnx.Add"(%x, %k2)
//>   onnx.Yield %o2
//> })
//> %y = "onnx.Neg"(%t)
//> return %y, %k2
