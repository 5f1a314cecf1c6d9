// RUN: check
// Dilation widens the pooling window, which changes the output length of a dynamic axis.
opset 18
func.func @f(%x: tensor<N x 1 x L x f32>) {
  %t = "onnx.MaxPool"(%x) {kernel_shape = [3], strides = [2], dilations = [2]} // expect: float32[N, 1, max((L + 1) // 2 - 2, min(L // 2 - 1, 1))]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// requires: L >= 2
