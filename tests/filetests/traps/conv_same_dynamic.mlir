// RUN: check
// SAME padding with stride gives ceil(size/stride), also for odd sizes and inputs smaller than the kernel.
opset 18
func.func @f(%x: tensor<N x 2 x H x W x f32>) {
  %w = onnx.Constant dense<0.5> : tensor<3x2x4x3xf32>
  %t = "onnx.Conv"(%x, %w) {auto_pad = "SAME_LOWER", strides = [2, 3]} // expect: float32[N, 3, (H + 1) // 2, (W + 2) // 3]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// requires: H >= 1
// requires: W >= 1
