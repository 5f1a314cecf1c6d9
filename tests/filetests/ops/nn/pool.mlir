// RUN: check
// A kernel that is too long by less than a stride still fits once.
func.func @f(%x: tensor<1 x 1 x n x f32>) {
  %y = "onnx.MaxPool"(%x) {kernel_shape = [2], strides = [2]} // expect: float32[1, 1, max(n // 2, 1)]
  return %y
}
// requires: n >= 1

// -----

// With `ceil_mode` the last window starts inside the input.
func.func @f(%x: tensor<1x1x2xf32>) {
  %y = "onnx.MaxPool"(%x) {kernel_shape = [1], strides = [2], ceil_mode = 1} // expect: float32[1, 1, 1]
  return %y
}

// -----

// Older opsets keep that window. Only a node that can have one is not portable.
opset 21
func.func @f(%x: tensor<1 x 1 x n x f32>) {
  %y = "onnx.MaxPool"(%x) {kernel_shape = [1], strides = [2], ceil_mode = 1} // warning: not portable
  %safe = "onnx.MaxPool"(%x) {kernel_shape = [3], strides = [2], ceil_mode = 1} // expect: float32[1, 1, n // 2]
  return %y, %safe
}
// requires: n >= 1

// -----

// ONNX Runtime pads as if there were no dilation.
func.func @f(%x: tensor<1x1x8xf32>) {
  %y = "onnx.MaxPool"(%x) {kernel_shape = [3], dilations = [2], auto_pad = "SAME_UPPER"} // expect: float32[1, 1, unknown_0]
  // warning: not portable
  return %y
}

// -----

// A pool may give an empty result, but not a negative size.
func.func @f(%x: tensor<1 x 1 x n x f32>) {
  %long = "onnx.MaxPool"(%x) {kernel_shape = [5]} // expect: float32[1, 1, n - 4]
  return %long
}
// requires: n >= 4
