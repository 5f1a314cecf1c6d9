// RUN: simplify
// Neutral operands go.
func.func @f(%x: tensor<n x 2 x f32>) {
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %zero = onnx.Constant dense<0.0> : tensor<f32>
  %minus = onnx.Constant dense<-0.0> : tensor<f32>
  %a = "onnx.Mul"(%one, %x)
  %b = "onnx.Div"(%a, %one)
  %c = "onnx.Pow"(%b, %one)
  %d = "onnx.Sub"(%c, %zero)
  %e = "onnx.Add"(%d, %minus)
  %y = "onnx.Sin"(%e)
  return %y
}
//> %y = "onnx.Sin"(%x)
//> return %y

// -----

// Adding +0 turns -0 into +0, which a reciprocal shows.
func.func @f(%x: tensor<n x 2 x f32>) {
  %zero = onnx.Constant dense<0.0> : tensor<f32>
  %a = "onnx.Add"(%x, %zero)
  %y = "onnx.Reciprocal"(%a)
  return %y
}
// unchanged

// -----

// Softmax cannot tell the two zeros apart.
func.func @f(%x: tensor<n x 2 x f32>) {
  %zero = onnx.Constant dense<0.0> : tensor<f32>
  %a = "onnx.Add"(%x, %zero)
  %y = "onnx.Softmax"(%a)
  return %y
}
//> %y = "onnx.Softmax"(%x)
//> return %y

// -----

// These ones add an axis.
func.func @f(%x: tensor<n x 2 x f32>) {
  %one = onnx.Constant dense<1.0> : tensor<1x1x1xf32>
  %a = "onnx.Mul"(%x, %one)
  %y = "onnx.Sin"(%a)
  return %y
}
// unchanged

// -----

// 1 is neutral only as the divisor, and a number near 1 is not.
func.func @f(%x: tensor<n x 2 x f32>) {
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %near = onnx.Constant dense<1.000005> : tensor<f32>
  %y = "onnx.Div"(%one, %x)
  %z = "onnx.Mul"(%x, %near)
  return %y, %z
}
// unchanged

// -----

// Two Negs cancel, and a second Relu does nothing.
func.func @f(%x: tensor<n x 2 x f32>) {
  %a = "onnx.Neg"(%x)
  %b = "onnx.Neg"(%a)
  %c = "onnx.Relu"(%b)
  %y = "onnx.Relu"(%c)
  return %y
}
//> %y = "onnx.Relu"(%x)
//> return %y

// -----

// Two different operators both count.
func.func @f(%x: tensor<n x 2 x f32>) {
  %a = "onnx.Abs"(%x)
  %y = "onnx.Neg"(%a)
  return %y
}
// unchanged

// -----

// A Neg merges into a sum, and a Not into a Where.
func.func @f(%x: tensor<n x 2 x f32>, %z: tensor<n x 2 x f32>, %c: tensor<n x 2 x i1>) {
  %a = "onnx.Neg"(%z)
  %b = "onnx.Add"(%a, %x)
  %d = "onnx.Not"(%c)
  %y = "onnx.Where"(%d, %b, %z)
  return %y
}
//> %b = "onnx.Sub"(%x, %z)
//> %y = "onnx.Where"(%c, %z, %b)
//> return %y

// -----

// The opposite of a comparison of integers.
func.func @f(%x: tensor<n x i64>, %z: tensor<n x i64>) {
  %a = "onnx.Less"(%x, %z)
  %y = "onnx.Not"(%a)
  return %y
}
//> %y = "onnx.GreaterOrEqual"(%x, %z)
//> return %y

// -----

// With NaN, a comparison of floats has no opposite.
func.func @f(%x: tensor<n x f32>, %z: tensor<n x f32>) {
  %a = "onnx.Less"(%x, %z)
  %y = "onnx.Not"(%a)
  return %y
}
// unchanged

// -----

// A product with a reciprocal is a quotient.
func.func @f(%x: tensor<n x 2 x f32>, %z: tensor<n x 1 x f32>) {
  %a = "onnx.Reciprocal"(%z)
  %y = "onnx.Mul"(%a, %x)
  return %y
}
//> %y = "onnx.Div"(%x, %z)
//> return %y

// -----

// The quotient would round differently, on the way to a Floor.
func.func @f(%x: tensor<n x 2 x f32>, %z: tensor<n x 1 x f32>) {
  %a = "onnx.Reciprocal"(%z)
  %b = "onnx.Mul"(%a, %x)
  %y = "onnx.Floor"(%b)
  return %y
}
// unchanged

// -----

// A Where with a known condition, and one with equal branches.
func.func @f(%x: tensor<n x 2 x f32>, %z: tensor<n x 2 x f32>, %c: tensor<n x 2 x i1>) {
  %t = onnx.Constant dense<true> : tensor<i1>
  %a = "onnx.Where"(%t, %x, %z)
  %b = "onnx.Where"(%c, %a, %a)
  %y = "onnx.Sin"(%b)
  return %y
}
//> %y = "onnx.Sin"(%x)
//> return %y

// -----

// The branch that is not taken gives the result its shape.
func.func @f(%x: tensor<2 x f32>, %z: tensor<n x 2 x f32>) {
  %t = onnx.Constant dense<true> : tensor<i1>
  %y = "onnx.Where"(%t, %x, %z)
  return %y
}
// unchanged

// -----

// A splat becomes a scalar.
func.func @f(%x: tensor<n x 2 x f32>) {
  %c = onnx.Constant dense<3.0> : tensor<2xf32>
  %y = "onnx.Pow"(%x, %c)
  return %y
}
//> %constant_3 = onnx.Constant dense<3.0> : tensor<f32>
//> %y = "onnx.Pow"(%x, %constant_3)
//> return %y

// -----

// This splat gives the result its shape.
func.func @f(%x: tensor<n x 1 x f32>) {
  %c = onnx.Constant dense<3.0> : tensor<2xf32>
  %y = "onnx.Pow"(%x, %c)
  return %y
}
// unchanged

// -----

// A Relu and a Min are a Clip.
func.func @f(%x: tensor<n x 2 x f32>) {
  %six = onnx.Constant dense<6.0> : tensor<f32>
  %a = "onnx.Relu"(%x)
  %y = "onnx.Min"(%a, %six)
  return %y
}
//> %six = onnx.Constant dense<6.0> : tensor<f32>
//> %constant_4 = onnx.Constant dense<0.0> : tensor<f32>
//> %y = "onnx.Clip"(%x, %constant_4, %six)
//> return %y

// -----

// Ranges that do not meet leave the nearer end of the second.
func.func @f(%x: tensor<n x 2 x f32>) {
  %a = onnx.Constant dense<1.0> : tensor<f32>
  %b = onnx.Constant dense<2.0> : tensor<f32>
  %c = onnx.Constant dense<5.0> : tensor<f32>
  %p = "onnx.Clip"(%x, %a, %b)
  %y = "onnx.Max"(%p, %c)
  return %y
}
//> %c = onnx.Constant dense<5.0> : tensor<f32>
//> %y = "onnx.Clip"(%x, %c, %c)
//> return %y

// -----

// The inner result is needed as well.
func.func @f(%x: tensor<n x 2 x f32>) {
  %six = onnx.Constant dense<6.0> : tensor<f32>
  %a = "onnx.Relu"(%x)
  %y = "onnx.Min"(%a, %six)
  return %y, %a
}
// unchanged

// -----

// The Cast in the middle loses nothing.
func.func @f(%x: tensor<n x i32>) {
  %a = "onnx.Cast"(%x) {to = 7}
  %y = "onnx.Cast"(%a) {to = 1}
  return %y
}
//> %y = "onnx.Cast"(%x) {to = f32}
//> return %y

// -----

// Float32 does not hold every int32, nor an integer every float.
func.func @f(%x: tensor<n x i32>, %z: tensor<n x f32>) {
  %a = "onnx.Cast"(%x) {to = 1}
  %y = "onnx.Cast"(%a) {to = 7}
  %b = "onnx.Cast"(%z) {to = 7}
  %w = "onnx.Cast"(%b) {to = 9}
  return %y, %w
}
// unchanged

// -----

// A table of labels is cast, and not each label.
func.func @f(%i: tensor<n x i64>) {
  %t = onnx.Constant dense<[4, 9, 2]> : tensor<3xi64>
  %a = "onnx.Gather"(%t, %i)
  %y = "onnx.Cast"(%a) {to = 1}
  return %y
}
//> %constant_4 = onnx.Constant dense<[4.0, 9.0, 2.0]> : tensor<3xf32>
//> %y = "onnx.Gather"(%constant_4, %i)
//> return %y

// -----

// What a float beyond the range of an integer becomes is up to the runtime.
func.func @f(%i: tensor<n x i64>) {
  %t = onnx.Constant dense<[1.0, 1.0e30]> : tensor<2xf32>
  %a = "onnx.Gather"(%t, %i)
  %y = "onnx.Cast"(%a) {to = 6}
  return %y
}
// unchanged

// -----

// The type that a CastLike asks for is known.
func.func @f(%x: tensor<n x i32>, %z: tensor<m x f32>) {
  %y = "onnx.CastLike"(%x, %z)
  return %y
}
//> %y = "onnx.Cast"(%x) {to = f32}
//> return %y
