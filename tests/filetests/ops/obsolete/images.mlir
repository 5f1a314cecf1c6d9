// RUN: check
opset 9
func.func @f(%x: tensor<batch x c x h x w x f32>) {
  %scaled = "onnx.ImageScaler"(%x) {bias = [0.0, 0.0, 0.0]} // expect: float32[batch, 3, h, w]
  %shifted = "onnx.Affine"(%scaled) // expect: float32[batch, 3, h, w]
  %a = "onnx.Crop"(%shifted) {border = [1, 2, 3, 4]} // expect: float32[batch, 3, h - 6, w - 4]
  %b = "onnx.Crop"(%shifted) {border = [1, 2, 0, 0], scale = [8, 9]} // expect: float32[batch, 3, 8, 9]
  return %b
}
// requires: c == 3
// requires: h >= 10
// requires: w >= 10

// -----

opset 9
func.func @f(%x: tensor<batch x n x f32>) {
  %start = onnx.Constant dense<[0]> : tensor<1xi64>
  %end = onnx.Constant dense<[4]> : tensor<1xi64>
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %y = "onnx.DynamicSlice"(%x, %start, %end, %axes) // expect: float32[batch, min(n, 4)]
  return %y
}
