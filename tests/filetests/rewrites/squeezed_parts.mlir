// RUN: simplify
// Three of four parts lose their last axis.
func.func @f(%x: tensor<n x 8 x 1 x f32>) {
  %at = onnx.Constant dense<[1, 2, 2, 3]> : tensor<4xi64>
  %last = onnx.Constant dense<[2]> : tensor<1xi64>
  %a, %b, %c, %d = "onnx.Split"(%x, %at) {axis = 1}
  %p = "onnx.Squeeze"(%a, %last)
  %q = "onnx.Squeeze"(%b, %last)
  %r = "onnx.Squeeze"(%c, %last)
  return %p, %q, %r, %d
}
//> %at = onnx.Constant dense<[1, 2, 2, 3]> : tensor<4xi64>
//> %last = onnx.Constant dense<2> : tensor<1xi64>
//> %Squeeze_10 = "onnx.Squeeze"(%x, %last)
//> %p, %q, %r, %Split_14 = "onnx.Split"(%Squeeze_10, %at) {axis = 1}
//> %d = "onnx.Unsqueeze"(%Split_14, %last)
//> return %p, %q, %r, %d

// -----

// Two of four are too few.
func.func @f(%x: tensor<n x 8 x 1 x f32>) {
  %at = onnx.Constant dense<[1, 2, 2, 3]> : tensor<4xi64>
  %last = onnx.Constant dense<[2]> : tensor<1xi64>
  %a, %b, %c, %d = "onnx.Split"(%x, %at) {axis = 1}
  %p = "onnx.Squeeze"(%a, %last)
  %q = "onnx.Squeeze"(%b, %last)
  return %p, %q, %c, %d
}
// unchanged

// -----

// The parts are the halves of an axis of 6.
func.func @f(%x: tensor<n x s x 12 x f32>) {
  %to = onnx.Constant dense<[0, 0, 2, 3, 2]> : tensor<5xi64>
  %at = onnx.Constant dense<[1, 1]> : tensor<2xi64>
  %first = onnx.Constant dense<[0]> : tensor<1xi64>
  %r = "onnx.Reshape"(%x, %to)
  %t = "onnx.Transpose"(%r) {perm = [2, 0, 3, 1, 4]}
  %a, %b = "onnx.Split"(%t, %at) {axis = 0}
  %y = "onnx.Squeeze"(%a, %first)
  %z = "onnx.Squeeze"(%b, %first)
  return %y, %z
}
//> %constant_10 = onnx.Constant dense<[0, 0, 6, 2]> : tensor<4xi64>
//> %constant_13 = onnx.Constant dense<[3, 3]> : tensor<2xi64>
//> %Reshape_11 = "onnx.Reshape"(%x, %constant_10)
//> %Transpose_12 = "onnx.Transpose"(%Reshape_11) {perm = [0, 2, 1, 3]}
//> %y, %z = "onnx.Split"(%Transpose_12, %constant_13) {axis = 1}
//> return %y, %z

// -----

// No axis follows the one that is taken apart.
func.func @f(%x: tensor<n x s x 12 x f32>) {
  %to = onnx.Constant dense<[0, 0, 2, 3, 2]> : tensor<5xi64>
  %at = onnx.Constant dense<[1, 1]> : tensor<2xi64>
  %first = onnx.Constant dense<[0]> : tensor<1xi64>
  %r = "onnx.Reshape"(%x, %to)
  %t = "onnx.Transpose"(%r) {perm = [4, 0, 3, 1, 2]}
  %a, %b = "onnx.Split"(%t, %at) {axis = 0}
  %y = "onnx.Squeeze"(%a, %first)
  %z = "onnx.Squeeze"(%b, %first)
  return %y, %z
}
// unchanged
