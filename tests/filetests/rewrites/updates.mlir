// RUN: simplify
// A scatter over a whole index ramp is its updates.
func.func @f(%x: tensor<n x 3 x f32>, %u: tensor<n x 3 x f32>) {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %ax = onnx.Constant dense<[1]> : tensor<1xi64>
  %s = "onnx.Shape"(%x)
  %e = "onnx.Gather"(%s, %zero)
  %r = "onnx.Range"(%zero, %e, %one)
  %i = "onnx.Unsqueeze"(%r, %ax)
  %t = "onnx.ScatterND"(%x, %i, %u)
  %y = "onnx.Neg"(%t)
  return %y
}
//> %y = "onnx.Neg"(%u)
//> return %y

// -----

// A scatter that adds is not an update.
func.func @f(%x: tensor<2 x 3 x f32>, %u: tensor<2 x 3 x f32>) {
  %i = onnx.Constant dense<[[0], [1]]> : tensor<2x1xi64>
  %y = "onnx.ScatterND"(%x, %i, %u) {reduction = "add"}
  return %y
}
// unchanged

// -----

// Nor is one in another order.
func.func @f(%x: tensor<2 x 3 x f32>, %u: tensor<2 x 3 x f32>) {
  %i = onnx.Constant dense<[[1], [0]]> : tensor<2x1xi64>
  %y = "onnx.ScatterND"(%x, %i, %u)
  return %y
}
// unchanged

// -----

// A GatherND with one coordinate is a Gather.
func.func @f(%x: tensor<n x 3 x f32>, %i: tensor<k x i64>) {
  %ax = onnx.Constant dense<[1]> : tensor<1xi64>
  %u = "onnx.Unsqueeze"(%i, %ax)
  %y = "onnx.GatherND"(%x, %u)
  return %y
}
//> %y = "onnx.Gather"(%x, %i)
//> return %y

// -----

// With two it is not.
func.func @f(%x: tensor<n x 3 x f32>, %i: tensor<k x 2 x i64>) {
  %y = "onnx.GatherND"(%x, %i)
  return %y
}
// unchanged

// -----

// A chain that gives one value everywhere is one ConstantOfShape.
func.func @f(%x: tensor<n x 3 x f32>) {
  %s = "onnx.Shape"(%x)
  %z = "onnx.ConstantOfShape"(%s)
  %t = "onnx.Transpose"(%z)
  %y = "onnx.Cast"(%t) {to = 7}
  return %y
}
//> %constant_10 = onnx.Constant dense<[1, 0]> : tensor<2xi64>
//> %Shape_9 = "onnx.Shape"(%x)
//> %Gather_11 = "onnx.Gather"(%Shape_9, %constant_10)
//> %y = "onnx.ConstantOfShape"(%Gather_11) {value = dense<0> : tensor<1xi64>}
//> return %y

// -----

// A zero state is the default.
func.func @f(%x: tensor<s x b x 2 x f32>, %w: tensor<1 x 3 x 2 x f32>, %r: tensor<1 x 3 x 3 x f32>, %h: tensor<1 x b x 3 x f32>) {
  %sh = "onnx.Shape"(%h)
  %z = "onnx.ConstantOfShape"(%sh)
  %y = "onnx.RNN"(%x, %w, %r, none, none, %z) {hidden_size = 3}
  return %y
}
//> %y = "onnx.RNN"(%x, %w, %r) {hidden_size = 3}
//> return %y

// -----

// Another state is not.
func.func @f(%x: tensor<s x 1 x 2 x f32>, %w: tensor<1 x 3 x 2 x f32>, %r: tensor<1 x 3 x 3 x f32>) {
  %h = onnx.Constant dense<[[[1.0, 1.0, 1.0]]]> : tensor<1x1x3xf32>
  %y = "onnx.RNN"(%x, %w, %r, none, none, %h) {hidden_size = 3}
  return %y
}
// unchanged
