// RUN: check
// Negative pads crop, and `axes` says where.
func.func @f(%x: tensor<batch x n x f32>) {
  %pads = onnx.Constant dense<[0, 1, 0, 2]> : tensor<4xi64>
  %a = "onnx.Pad"(%x, %pads) // expect: float32[batch, n + 3]
  %crop = onnx.Constant dense<[-1, -2]> : tensor<2xi64>
  %axes = onnx.Constant dense<[-1]> : tensor<1xi64>
  %b = "onnx.Pad"(%x, %crop, none, %axes) // expect: float32[batch, n - 3]
  return %b
}
// requires: n >= 3

// -----

// A reflection is shorter than its axis.
func.func @f(%x: tensor<1 x n x f32>) {
  %pads = onnx.Constant dense<[0, 4, 0, 4]> : tensor<4xi64>
  %y = "onnx.Pad"(%x, %pads) {mode = "reflect"} // expect: float32[1, n + 8]
  return %y
}
// requires: n >= 5

// -----

// In an empty batch, ONNX Runtime asks only that the axis is not empty too.
func.func @f(%x: tensor<batch x n x f32>) {
  %pads = onnx.Constant dense<[0, 4, 0, 4]> : tensor<4xi64>
  %y = "onnx.Pad"(%x, %pads) {mode = "reflect"} // expect: float32[batch, n + 8]
  return %y
}
// requires: n >= 1
// requires: batch == 0 or n >= 5

// -----

// An edge needs an element.
func.func @f(%x: tensor<n x f32>) {
  %pads = onnx.Constant dense<[1, 0]> : tensor<2xi64>
  %y = "onnx.Pad"(%x, %pads) {mode = "edge"} // expect: float32[n + 1]
  return %y
}
// requires: n >= 1

// -----

func.func @f(%x: tensor<2xf32>) {
  %three = onnx.Constant dense<[1, 1, 1]> : tensor<3xi64>
  %a = "onnx.Pad"(%x, %three) // error: needs two for each of 1 axes
  %crop = onnx.Constant dense<[-2, -1]> : tensor<2xi64>
  %b = "onnx.Pad"(%x, %crop) // error: crops more than there is
  %pads = onnx.Constant dense<[2, 0]> : tensor<2xi64>
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %c = "onnx.Pad"(%x, %pads, none, %axes) // error: out of range
  %d = "onnx.Pad"(%x, %pads) {mode = "mirror"} // error: must be one of
  %e = "onnx.Pad"(%x, %pads, %x) // error: have one element
  %f = "onnx.Pad"(%x, %pads) {mode = "reflect"} // warning: is not portable
  return %f
}
