// RUN: check
// Resize by scales floors the float32 product, so neither rounding nor exact rational arithmetic matches at every size.
opset 18
func.func @f(%x: tensor<1 x 1 x H x W x f32>) {
  %sc = onnx.Constant dense<[1.0, 1.0, 0.7, 0.5]> : tensor<4xf32>
  %t = "onnx.Resize"(%x, none, %sc) {mode = "nearest"} // expect: float32[1, 1, unknown_2, W // 2]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// assumes: W <= 16777216
