// RUN: check
// Grouped ConvTranspose has group*W[1] output channels, and dilation and output_padding enter the spatial size.
opset 18
func.func @f(%x: tensor<N x 4 x H x W x f32>) {
  %w = onnx.Constant dense<0.5> : tensor<4x3x3x2xf32>
  %t = "onnx.ConvTranspose"(%x, %w) {group = 2, strides = [2, 3], pads = [1, 0, 0, 1], dilations = [2, 1], output_padding = [1, 2]} // expect: float32[N, 6, 2*H + 3, 3*W]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// requires: W >= 1
