// RUN: check
// The kernel must fit.
func.func @f(%x: tensor<b x 1 x samples x f32>, %w: tensor<8x1x400xf32>) {
  %y = "onnx.Conv"(%x, %w) {strides = [160]} // expect: float32[b, 8, (samples + 80) // 160 - 2]
  return %y
}
// requires: samples >= 400

// -----

// SAME gives the input divided by the stride, rounded up.
func.func @f(%x: tensor<b x 4 x n x f32>, %w: tensor<6x4x3xf32>) {
  %y = "onnx.Conv"(%x, %w) {auto_pad = "SAME_UPPER", strides = [2]} // expect: float32[b, 6, (n + 1) // 2]
  return %y
}
// requires: n >= 1

// -----

// Integer convolution gives int32.
func.func @f(%x: tensor<1x4x8xui8>, %w: tensor<6x2x3xui8>) {
  %y = "onnx.ConvInteger"(%x, %w) {group = 2} // expect: int32[1, 6, 6]
  return %y
}

// -----

// Operands that do not match.
func.func @f(%x: tensor<1x4x8xf32>, %w: tensor<6x4x3xf32>, %v: tensor<3x2x3xf32>, %flat: tensor<6x4xf32>, %bias: tensor<4xf32>) {
  %a = "onnx.Conv"(%x, %w) {group = 2} // error: channels
  %b = "onnx.Conv"(%x, %v) {group = 2} // error: divide into 2 groups
  %c = "onnx.Conv"(%x, %flat) // error: have rank 3
  %d = "onnx.Conv"(%x, %w, %bias) // error: be [6]
  %e = "onnx.Conv"(%x, %w) {kernel_shape = [2]} // error: kernel_shape
  %f = "onnx.Conv"(%x, %w) {dilations = [4]} // error: at least 9
  return %a, %b, %c, %d, %e, %f
}

// -----

// Attributes that no shape could make right.
func.func @f(%x: tensor<b x 4 x n x f32>, %w: tensor<6x4x3xf32>) {
  %a = "onnx.Conv"(%x, %w) {strides = [0]} // error: at least 1
  %b = "onnx.Conv"(%x, %w) {pads = [-1, 0]} // error: at least 0
  %c = "onnx.Conv"(%x, %w) {pads = [1]} // error: length 2
  %d = "onnx.Conv"(%x, %w) {auto_pad = "SAME"} // error: must be one of
  %e = "onnx.Conv"(%x, %w) {auto_pad = "VALID", pads = [1, 1]} // error: both
  return %a, %b, %c, %d, %e
}

// -----

// A transposed convolution has W[1] * group channels.
func.func @f(%x: tensor<b x 4 x n x f32>, %w: tensor<4x3x3xf32>) {
  %y = "onnx.ConvTranspose"(%x, %w) {group = 2, strides = [2], output_padding = [1], pads = [1, 1]} // expect: float32[b, 6, 2*n]
  %same = "onnx.ConvTranspose"(%x, %w) {auto_pad = "SAME_UPPER", strides = [2]} // expect: float32[b, 3, 2*n]
  %fixed = "onnx.ConvTranspose"(%x, %w) {output_shape = [10], strides = [2]} // expect: float32[b, 3, 10]
  return %y, %same, %fixed
}
// requires: n >= 4
