// RUN: simplify
// Nested Concats flatten, and an empty part goes.
func.func @f(%x: tensor<n x 2 x f32>, %z: tensor<m x 2 x f32>, %e: tensor<0 x 2 x f32>) {
  %a = "onnx.Concat"(%x, %z) {axis = 0}
  %y = "onnx.Concat"(%a, %e, %x) {axis = -2}
  return %y
}
//> %y = "onnx.Concat"(%x, %z, %x) {axis = 0}
//> return %y

// -----

// Not across axes.
func.func @f(%x: tensor<n x 2 x f32>, %z: tensor<n x 2 x f32>, %w: tensor<m x 4 x f32>) {
  %a = "onnx.Concat"(%x, %z) {axis = 1}
  %y = "onnx.Concat"(%a, %w) {axis = 0}
  return %y
}
// unchanged

// -----

// The parts of a Split, joined in order, are its operand.
func.func @f(%x: tensor<4 x f32>) {
  %p, %q = "onnx.Split"(%x) {num_outputs = 2}
  %c = "onnx.Concat"(%p, %q) {axis = 0}
  %y = "onnx.Neg"(%c)
  return %y
}
//> %y = "onnx.Neg"(%x)
//> return %y

// -----

// A Slice within one part reads that part.
func.func @f(%x: tensor<2 x f32>, %z: tensor<n x f32>) {
  %k = onnx.Constant dense<[2]> : tensor<1xi64>
  %m = onnx.Constant dense<[9223372036854775807]> : tensor<1xi64>
  %c = "onnx.Concat"(%x, %z) {axis = 0}
  %s = "onnx.Slice"(%c, %k, %m)
  %y = "onnx.Neg"(%s)
  return %y
}
//> %y = "onnx.Neg"(%z)
//> return %y

// -----

// Not if that depends on the sizes.
func.func @f(%x: tensor<m x f32>, %z: tensor<n x f32>) {
  %k = onnx.Constant dense<[2]> : tensor<1xi64>
  %m = onnx.Constant dense<[9223372036854775807]> : tensor<1xi64>
  %c = "onnx.Concat"(%x, %z) {axis = 0}
  %y = "onnx.Slice"(%c, %k, %m)
  return %y
}
// unchanged

// -----

// Pads with one value merge.
func.func @f(%x: tensor<n x f32>) {
  %a = onnx.Constant dense<[1, 2]> : tensor<2xi64>
  %p = "onnx.Pad"(%x, %a)
  %y = "onnx.Pad"(%p, %a)
  return %y
}
//> %constant_4 = onnx.Constant dense<[2, 4]> : tensor<2xi64>
//> %y = "onnx.Pad"(%x, %constant_4)
//> return %y

// -----

// Padding does not undo cropping.
func.func @f(%x: tensor<5 x f32>) {
  %a = onnx.Constant dense<[-1, 0]> : tensor<2xi64>
  %b = onnx.Constant dense<[1, 0]> : tensor<2xi64>
  %p = "onnx.Pad"(%x, %a)
  %y = "onnx.Pad"(%p, %b)
  return %y
}
// unchanged
