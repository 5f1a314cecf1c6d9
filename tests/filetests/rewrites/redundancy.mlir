// RUN: simplify
// Nodes that give their operand back go.
func.func @f(%x: tensor<n x 3 x f32>) {
  %s = onnx.Constant dense<[-1, 3]> : tensor<2xi64>
  %a = "onnx.Reshape"(%x, %s)
  %b = "onnx.Cast"(%a) {to = 1}
  %c = "onnx.Dropout"(%b)
  %d = "onnx.Concat"(%c) {axis = 0}
  %y = "onnx.Neg"(%d)
  return %y
}
//> %y = "onnx.Neg"(%x)
//> return %y

// -----

// An Expand that may stretch an axis of size 1 stays.
func.func @f(%x: tensor<n x f32>) {
  %s = onnx.Constant dense<[3]> : tensor<1xi64>
  %y = "onnx.Expand"(%x, %s)
  return %y
}
// unchanged

// -----

// A Dropout that may be training stays.
func.func @f(%x: tensor<n x f32>, %mode: tensor<i1>) {
  %r = onnx.Constant dense<0.5> : tensor<f32>
  %y = "onnx.Dropout"(%x, %r, %mode)
  return %y
}
// unchanged

// -----

// A common subexpression is computed once, whatever the order of commuting operands.
func.func @f(%x: tensor<n x f32>, %z: tensor<n x f32>) {
  %a = "onnx.Add"(%x, %z)
  %b = "onnx.Add"(%z, %x)
  %y = "onnx.Mul"(%a, %b)
  return %y
}
//> %a = "onnx.Add"(%x, %z)
//> %y = "onnx.Mul"(%a, %a)
//> return %y

// -----

// Other attributes, another order where it matters, and random draws are not common.
func.func @f(%x: tensor<n x n x f32>, %z: tensor<n x n x f32>) {
  %a = "onnx.Sub"(%x, %z)
  %b = "onnx.Sub"(%z, %x)
  %c = "onnx.Softmax"(%a) {axis = 0}
  %d = "onnx.Softmax"(%a) {axis = 1}
  %e = "onnx.RandomUniformLike"(%x)
  %f = "onnx.RandomUniformLike"(%x)
  return %b, %c, %d, %e, %f
}
// unchanged

// -----

// Dead code goes.
func.func @f(%x: tensor<n x f32>) {
  %dead = "onnx.Exp"(%x)
  %y = "onnx.Neg"(%x)
  return %y
}
//> %y = "onnx.Neg"(%x)
//> return %y
