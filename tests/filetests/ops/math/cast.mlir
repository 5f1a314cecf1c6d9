// RUN: check
func.func @f(%x: tensor<batch x 3 x f32>, %like: tensor<7xi8>) {
  %a = "onnx.Cast"(%x) {to = 9} // expect: bool[batch, 3]
  %b = "onnx.Cast"(%x) {to = 8} // expect: string[batch, 3]
  %c = "onnx.CastLike"(%x, %like) // expect: int8[batch, 3]
  return %a, %b, %c
}

// -----

func.func @f(%x: tensor<3xf32>) {
  %a = "onnx.Cast"(%x) {to = 99} // error: has the unknown type 99
  %b = "onnx.Cast"(%x) {to = 0} // error: has no known type
  %c = "onnx.Cast"(%x) {to = 14} // error: cannot give complex64
  %d = "onnx.Cast"(%x) // error: lacks the attribute `to`
  return %a, %b, %c, %d
}

// -----

// Floats truncate, integers wrap, and what is out of range is up to the runtime.
func.func @f() {
  %f = onnx.Constant dense<[1.9, -1.9, 0.5]> : tensor<3xf32>
  %i = onnx.Constant dense<[300, -1]> : tensor<2xi64>
  %huge = onnx.Constant dense<[3.0e10]> : tensor<1xf32>
  %a = "onnx.Cast"(%f) {to = 6} // expect: int32[3] = [1, -1, 0]
  %b = "onnx.Cast"(%f) {to = 9} // expect: bool[3] = [true, true, true]
  %c = "onnx.Cast"(%i) {to = 2} // expect: uint8[2] = [44, 255]
  %d = "onnx.Cast"(%huge) {to = 6} // expect: int32[1] = ?
  return %a, %b, %c, %d
}

// -----

// Strings, both ways. Large integers do not pass through a float.
func.func @f() {
  %text = onnx.Constant dense<["9007199254740993", "-7"]> : tensor<2x!onnx.String>
  %f = onnx.Constant dense<[0.5, 100.0]> : tensor<2xf32>
  %a = "onnx.Cast"(%text) {to = 7} // expect: int64[2] = [9007199254740993, -7]
  %b = "onnx.Cast"(%f) {to = 8} // expect: string[2] = ["0.5", "100"]
  return %a, %b
}
