// RUN: check
func.func @f(%x: tensor<2x3xf33>) { // error: expected an element type such as `f32`, found `f33`
  return %x
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %y = "onnx.Neg"(%x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32> // error: one type for each operand (1), found 2
  return %y
}

// -----

func.func @f(%x: tensor<2xf32>) {
  %y = "onnx.Neg"(%x)
} // error: expected `return`

// -----

func.func @f() {
  %c = onnx.Constant dense<[1, 2, 3]> : tensor<2xi64> // error: expected values of the shape [2], found [3]
  return %c
}

// -----

func.func @f() {
  %c = onnx.Constant dense<[[1, 2], [3]]> : tensor<2x2xi64> // error: expected the shape of the items before
  return %c
}

// -----

func.func @f() {
  %c = onnx.Constant dense<256> : tensor<ui8> // error: expected a value of type `ui8`
  return %c
}

// -----

func.func @f() {
  %c = onnx.Constant dense<0> : tensor<1000000x1000000xi8> // error: one value may fill at most
  return %c
}

// -----

// A newer form is named as the cause, whatever follows.
module attributes {onnx.text_version = 2} { // error: a newer shapewright may read this file
  future.syntax
}

// -----

module attributes {onnx.opest = 13} { // error: `onnx.opest` is not an attribute that belongs here
  func.func @f(%x: tensor<2xf32>) {
    return %x
  }
}

// -----

// Unread fields cannot bring in a node that would pass by verification.
func.func @f(%x: tensor<2xf32>) attributes {onnx.extra = "0x0A00"} { // error: no other form in the text
  return %x
}

// -----

func.func @f() {
  %w = onnx.Constant #onnx.external<"../other.data", 0> : tensor<2xf32> // error: not a path within the model's folder
  return %w
}

// -----

opset 13
func.func @f(%x: tensor<1x2xf32>) {
  %y = "onnx.SqueezeV11"(%x) {axes = [0]} // error: version 11 of Squeeze is not in opset 13
  return %y
}

// -----

// The suffix asks for opset 12, where Softmax flattens its operand.
func.func @f(%x: tensor<1x2x3x4xf32>) {
  %y = "onnx.SqueezeV11"(%x) {axes = [0]}
  %z = "onnx.Softmax"(%y) {axis = 1 : si64} // error: Softmax means something else in opset 12
  return %z
}
