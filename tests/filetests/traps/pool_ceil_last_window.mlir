// RUN: check
// With ceil_mode a last window that would start in the right padding is dropped, so the plain ceil formula is one too large for odd lengths.
opset 18
func.func @f(%x: tensor<N x 1 x L x f32>) {
  %t = "onnx.MaxPool"(%x) {kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1} // expect: float32[N, 1, L // 2 + 1] // warning: MaxPool `t` is not portable: with `ceil_mode` the standard gives (L + 1) // 2 + 1 windows before opset 22, and ONNX Runtime L // 2 + 1
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// requires: L >= 1 or N == 0
