// RUN: simplify
// The dropped last ceil_mode window with fixed spatial sizes at opset 17, where a wrong inferred size can be folded into Shape.
opset 17
func.func @f(%x: tensor<N x 1 x 7 x 5 x f32>) {
  %t = "onnx.AveragePool"(%x) {kernel_shape = [2, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1} // expect: float32[N, 1, 4, 3] // warning: AveragePool `t` is not portable: with `ceil_mode` the standard gives 5 windows before opset 22, and ONNX Runtime 4 // warning: AveragePool `t` is not portable: with `ceil_mode` the standard gives 4 windows before opset 22, and ONNX Runtime 3
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t) {start = 2}
  return %y, %s
}
//> %s = onnx.Constant dense<[4, 3]> : tensor<2xi64>
//> %t = "onnx.AveragePool"(%x) {kernel_shape = [2, 2], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1}
//> %y = "onnx.Neg"(%t)
//> return %y, %s
