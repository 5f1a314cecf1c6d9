// RUN: simplify
// A bias of higher rank than the product cannot be Gemm's C input.
opset 18
func.func @f(%x: tensor<N x 2 x f32>) {
  %w = onnx.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %b = onnx.Constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %a = "onnx.MatMul"(%x, %w)
  %t = "onnx.Add"(%a, %b) // expect: float32[2, N, 2]
  %y = "onnx.Neg"(%t)
  return %y
}
// unchanged
