// RUN: simplify
// A Pad before a Conv with auto_pad cannot be turned into the pads attribute unchanged.
opset 18
func.func @f(%x: tensor<N x 2 x H x W x f32>) {
  %pd = onnx.Constant dense<[0, 0, 1, 1, 0, 0, 1, 1]> : tensor<8xi64>
  %w = onnx.Constant dense<0.5> : tensor<2x2x3x3xf32>
  %p = "onnx.Pad"(%x, %pd)
  %t = "onnx.Conv"(%p, %w) {auto_pad = "SAME_UPPER"} // expect: float32[N, 2, H + 2, W + 2]
  %y = "onnx.Neg"(%t)
  return %y
}
// unchanged
