// RUN: simplify
// Folding this ConstantOfShape turns a tiny file into 4 MB of constants.
opset 18
func.func @f(%x: tensor<N x 1024 x f32>) {
  %sh = onnx.Constant dense<[1024, 1024]> : tensor<2xi64>
  %k = "onnx.ConstantOfShape"(%sh) {value = dense<0.5> : tensor<1xf32>}
  %t = "onnx.MatMul"(%x, %k) // expect: float32[N, 1024]
  %y = "onnx.Neg"(%t)
  return %y
}
// unchanged
