// RUN: simplify
// A reduction over an axis of size 1.
func.func @f(%x: tensor<n x 1 x f32>) {
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %m = "onnx.ReduceMax"(%x, %axes)
  %y = "onnx.Sin"(%m)
  return %y
}
//> %y = "onnx.Sin"(%x)
//> return %y

// -----

// This axis may have any size.
func.func @f(%x: tensor<n x 1 x f32>) {
  %axes = onnx.Constant dense<[0]> : tensor<1xi64>
  %y = "onnx.ReduceMax"(%x, %axes)
  return %y
}
// unchanged

// -----

// The reduction can keep its axis.
func.func @f(%x: tensor<n x 2 x f32>) {
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %m = "onnx.ReduceSum"(%x, %axes) {keepdims = 0}
  %y = "onnx.Unsqueeze"(%m, %axes)
  return %y
}
//> %axes = onnx.Constant dense<1> : tensor<1xi64>
//> %y = "onnx.ReduceSum"(%x, %axes) {keepdims = 1}
//> return %y

// -----

// The new axis is another.
func.func @f(%x: tensor<3 x 2 x f32>) {
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %first = onnx.Constant dense<[0]> : tensor<1xi64>
  %m = "onnx.ReduceSum"(%x, %axes) {keepdims = 0}
  %y = "onnx.Unsqueeze"(%m, %first)
  return %y
}
// unchanged

// -----

// A global pool that is flattened is a mean.
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %p = "onnx.GlobalAveragePool"(%x)
  %y = "onnx.Flatten"(%p)
  return %y
}
//> %constant_3 = onnx.Constant dense<[2, 3]> : tensor<2xi64>
//> %y = "onnx.ReduceMean"(%x, %constant_3) {keepdims = 0}
//> return %y

// -----

// Two sums are one.
func.func @f(%x: tensor<n x 2 x 3 x f32>) {
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %m = "onnx.ReduceSum"(%x, %axes) {keepdims = 0}
  %y = "onnx.ReduceSum"(%m, %axes) {keepdims = 0}
  return %y
}
//> %constant_4 = onnx.Constant dense<[1, 2]> : tensor<2xi64>
//> %y = "onnx.ReduceSum"(%x, %constant_4) {keepdims = 0}
//> return %y

// -----

// A sum of maxima is not.
func.func @f(%x: tensor<n x 2 x 3 x f32>) {
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %m = "onnx.ReduceMax"(%x, %axes) {keepdims = 0}
  %y = "onnx.ReduceSum"(%m, %axes) {keepdims = 0}
  return %y
}
// unchanged

// -----

// A sum over its count is a mean.
func.func @f(%x: tensor<n x 4 x f32>) {
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %k = onnx.Constant dense<0.25> : tensor<f32>
  %m = "onnx.ReduceSum"(%x, %axes)
  %y = "onnx.Mul"(%m, %k)
  return %y
}
//> %axes = onnx.Constant dense<1> : tensor<1xi64>
//> %y = "onnx.ReduceMean"(%x, %axes) {keepdims = 1}
//> return %y

// -----

// This divisor is not the count.
func.func @f(%x: tensor<n x 4 x f32>) {
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %k = onnx.Constant dense<3.0> : tensor<f32>
  %m = "onnx.ReduceSum"(%x, %axes)
  %y = "onnx.Div"(%m, %k)
  return %y
}
// unchanged

// -----

// Two halves are a Mean.
func.func @f(%x: tensor<n x 2 x f32>, %z: tensor<n x 2 x f32>) {
  %h = onnx.Constant dense<0.5> : tensor<f32>
  %a = "onnx.Mul"(%x, %h)
  %b = "onnx.Mul"(%z, %h)
  %y = "onnx.Add"(%a, %b)
  return %y
}
//> %y = "onnx.Mean"(%x, %z)
//> return %y

// -----

// Two quarters are not.
func.func @f(%x: tensor<n x 2 x f32>, %z: tensor<n x 2 x f32>) {
  %h = onnx.Constant dense<0.25> : tensor<f32>
  %a = "onnx.Mul"(%x, %h)
  %b = "onnx.Mul"(%z, %h)
  %y = "onnx.Add"(%a, %b)
  return %y
}
// unchanged

// -----

// The Euclidean norm.
func.func @f(%x: tensor<n x 4 x f32>) {
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %s = "onnx.Mul"(%x, %x)
  %m = "onnx.ReduceSum"(%s, %axes)
  %y = "onnx.Sqrt"(%m)
  return %y
}
//> %axes = onnx.Constant dense<1> : tensor<1xi64>
//> %y = "onnx.ReduceL2"(%x, %axes) {keepdims = 1}
//> return %y

// -----

// ONNX Runtime is slow at it along a leading axis.
func.func @f(%x: tensor<n x 4 x f32>) {
  %axes = onnx.Constant dense<[0]> : tensor<1xi64>
  %s = "onnx.Mul"(%x, %x)
  %m = "onnx.ReduceSum"(%s, %axes)
  %y = "onnx.Sqrt"(%m)
  return %y
}
// unchanged
