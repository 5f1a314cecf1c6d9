// RUN: simplify --space-to-depth
// The padding of 1 becomes a whole block, so the taps start at the second row and column of one.
func.func @f(%x: tensor<n x 1 x h x w x f32>) {
  %k = onnx.Constant dense<[[[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]]]]> : tensor<1x1x3x3xf32>
  %pads = onnx.Constant dense<[0, 0, 1, 1, 0, 0, 1, 1]> : tensor<8xi64>
  %p = "onnx.Pad"(%x, %pads)
  %y = "onnx.Conv"(%p, %k) {strides = [2, 2]}
  return %y
}
//> %k_blocks = onnx.Constant dense<[[[[0.0, 0.0], [0.0, 5.0]], [[0.0, 0.0], [4.0, 6.0]], [[0.0, 2.0], [0.0, 8.0]], [[1.0, 3.0], [7.0, 9.0]]]]> : tensor<1x4x2x2xf32>
//> %x_blocks = "onnx.SpaceToDepth"(%x) {blocksize = 2}
//> %y = "onnx.Conv"(%x_blocks, %k_blocks) {pads = [1, 1, 0, 0], kernel_shape = [2, 2]}
//> return %y

// -----

// RUN: simplify
// It happens only on request.
func.func @f(%x: tensor<n x 1 x h x w x f32>) {
  %k = onnx.Constant dense<1.0> : tensor<1x1x2x2xf32>
  %y = "onnx.Conv"(%x, %k) {strides = [2, 2]}
  return %y
}
// unchanged
