// RUN: simplify
// Integer MatMul plus Add runs in ONNX Runtime, but the equivalent integer Gemm has no CPU kernel.
opset 18
func.func @f(%x: tensor<N x 3 x i32>) {
  %w = onnx.Constant dense<[[1, -3], [-3, -3], [-2, 4]]> : tensor<3x2xi32>
  %b = onnx.Constant dense<[1, 1]> : tensor<2xi32>
  %a = "onnx.MatMul"(%x, %w)
  %t = "onnx.Add"(%a, %b) // expect: int32[N, 2]
  %y = "onnx.Neg"(%t)
  return %y
}
//> %w = onnx.Constant dense<[[1, -3], [-3, -3], [-2, 4]]> : tensor<3x2xi32>
//> %constant_6 = onnx.Constant dense<1> : tensor<i32>
//> %a = "onnx.MatMul"(%x, %w)
//> %t = "onnx.Add"(%a, %constant_6)
//> %y = "onnx.Neg"(%t)
//> return %y
