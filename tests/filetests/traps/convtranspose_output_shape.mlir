// RUN: check
// The output_shape attribute lists spatial sizes only and overrides the usual formula.
opset 18
func.func @f(%x: tensor<N x 4 x 3 x 3 x f32>) {
  %w = onnx.Constant dense<0.5> : tensor<4x1x3x3xf32>
  %t = "onnx.ConvTranspose"(%x, %w) {group = 2, strides = [2, 2], output_shape = [6, 5]} // expect: float32[N, 2, 6, 5]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
