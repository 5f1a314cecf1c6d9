// RUN: simplify
// Zero padding wins the maximum over negative data, so it cannot become MaxPool's own padding.
opset 18
func.func @f(%x: tensor<N x 1 x H x W x f32>) {
  %pd = onnx.Constant dense<[0, 0, 1, 1, 0, 0, 1, 1]> : tensor<8xi64>
  %p = "onnx.Pad"(%x, %pd)
  %t = "onnx.MaxPool"(%p) {kernel_shape = [3, 3], strides = [2, 2]} // expect: float32[N, 1, max((H + 1) // 2, 1), max((W + 1) // 2, 1)]
  %y = "onnx.Neg"(%t)
  return %y
}
// unchanged
