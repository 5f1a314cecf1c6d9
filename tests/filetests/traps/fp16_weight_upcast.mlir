// RUN: simplify
// Folding a Cast of float16 weights to float doubles the stored size.
opset 18
func.func @f(%x: tensor<N x 64 x f32>) {
  %w = onnx.Constant dense<0.5> : tensor<64x96xf16>
  %wf = "onnx.Cast"(%w) {to = f32}
  %t = "onnx.MatMul"(%x, %wf) // expect: float32[N, 96]
  %y = "onnx.Relu"(%t)
  return %y
}
// unchanged
