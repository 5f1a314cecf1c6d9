// RUN: check
// With keep_aspect_ratio_policy the sizes input is a bound on the listed axes, not the result.
opset 18
func.func @f(%x: tensor<1 x 1 x H x W x f32>) {
  %sz = onnx.Constant dense<[6, 6]> : tensor<2xi64>
  %t = "onnx.Resize"(%x, none, none, %sz) {mode = "nearest", axes = [2, 3], keep_aspect_ratio_policy = "not_larger"} // expect: float32[1, 1, unknown_2, unknown_3]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
