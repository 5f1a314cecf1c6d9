// RUN: simplify
// A MatMul and an Add are a Gemm.
func.func @f(%x: tensor<n x 2 x f32>, %k: tensor<2 x 3 x f32>, %b: tensor<3 x f32>) {
  %p = "onnx.MatMul"(%x, %k)
  %y = "onnx.Add"(%b, %p)
  return %y
}
//> %y = "onnx.Gemm"(%x, %k, %b)
//> return %y

// -----

// This term enlarges the product.
func.func @f(%x: tensor<n x 2 x f32>, %k: tensor<2 x 3 x f32>, %b: tensor<4 x 1 x 3 x f32>) {
  %p = "onnx.MatMul"(%x, %k)
  %y = "onnx.Add"(%p, %b)
  return %y
}
// unchanged

// -----

// Runtimes have no Gemm for integers.
func.func @f(%x: tensor<n x 2 x i32>, %k: tensor<2 x 3 x i32>, %b: tensor<3 x i32>) {
  %t = "onnx.MatMul"(%x, %k)
  %y = "onnx.Add"(%t, %b)
  return %y
}
// unchanged

// -----

// A Gemm transposes for itself.
func.func @f(%x: tensor<n x 2 x f32>, %k: tensor<3 x 2 x f32>) {
  %t = "onnx.Transpose"(%k)
  %y = "onnx.MatMul"(%x, %t)
  return %y
}
//> %y = "onnx.Gemm"(%x, %k) {transB = 1}
//> return %y

// -----

// But not in batches.
func.func @f(%x: tensor<n x 4 x 2 x f32>, %k: tensor<3 x 2 x f32>) {
  %t = "onnx.Transpose"(%k)
  %y = "onnx.MatMul"(%x, %t)
  return %y
}
// unchanged

// -----

// Three projections are one. One of them has no bias.
func.func @f(%x: tensor<n x s x 2 x f32>) {
  %a = onnx.Constant dense<[[0.5, 4.0], [0.25, 3.0]]> : tensor<2x2xf32>
  %b = onnx.Constant dense<[[0.5], [4.0]]> : tensor<2x1xf32>
  %c = onnx.Constant dense<[[-1.0], [-2.0]]> : tensor<2x1xf32>
  %d = onnx.Constant dense<[3.0, 1.5]> : tensor<2xf32>
  %e = onnx.Constant dense<[-1.0]> : tensor<1xf32>
  %p = "onnx.MatMul"(%x, %a)
  %q = "onnx.Add"(%p, %d)
  %k = "onnx.MatMul"(%x, %b)
  %r = "onnx.MatMul"(%x, %c)
  %v = "onnx.Add"(%e, %r)
  return %q, %k, %v
}
//> %constant_11 = onnx.Constant dense<[[0.5, 4.0, 0.5, -1.0], [0.25, 3.0, 4.0, -2.0]]> : tensor<2x4xf32>
//> %constant_13 = onnx.Constant dense<[3.0, 1.5, -0.0, -1.0]> : tensor<4xf32>
//> %constant_15 = onnx.Constant dense<[2, 1, 1]> : tensor<3xi64>
//> %MatMul_12 = "onnx.MatMul"(%x, %constant_11)
//> %Add_14 = "onnx.Add"(%MatMul_12, %constant_13)
//> %q, %k, %v = "onnx.Split"(%Add_14, %constant_15) {axis = 2}
//> return %q, %k, %v

// -----

// A product and a Split are no fewer than two products.
func.func @f(%x: tensor<n x 2 x f32>) {
  %a = onnx.Constant dense<[[1.5, 3.0], [0.5, 0.5]]> : tensor<2x2xf32>
  %b = onnx.Constant dense<[[3.0], [0.25]]> : tensor<2x1xf32>
  %y = "onnx.MatMul"(%x, %a)
  %z = "onnx.MatMul"(%x, %b)
  return %y, %z
}
// unchanged

// -----

// Quantised projections are one, with their scales.
func.func @f(%x: tensor<n x 2 x ui8>, %s: tensor<f32>) {
  %a = onnx.Constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %b = onnx.Constant dense<[[5], [-6]]> : tensor<2x1xi8>
  %c = onnx.Constant dense<[0.5, 0.5]> : tensor<2xf32>
  %d = onnx.Constant dense<[4.0]> : tensor<1xf32>
  %p = "onnx.MatMulInteger"(%x, %a)
  %q = "onnx.MatMulInteger"(%x, %b)
  %e = "onnx.Cast"(%p) {to = 1}
  %f = "onnx.Cast"(%q) {to = 1}
  %g = "onnx.Mul"(%s, %c)
  %h = "onnx.Mul"(%s, %d)
  %y = "onnx.Mul"(%e, %g)
  %z = "onnx.Mul"(%f, %h)
  return %y, %z
}
//> %constant_14 = onnx.Constant dense<[[1, 2, 5], [3, 4, -6]]> : tensor<2x3xi8>
//> %constant_17 = onnx.Constant dense<[0.5, 0.5, 4.0]> : tensor<3xf32>
//> %constant_20 = onnx.Constant dense<[2, 1]> : tensor<2xi64>
//> %MatMulInteger_15 = "onnx.MatMulInteger"(%x, %constant_14)
//> %Cast_16 = "onnx.Cast"(%MatMulInteger_15) {to = f32}
//> %Mul_18 = "onnx.Mul"(%s, %constant_17)
//> %Mul_19 = "onnx.Mul"(%Cast_16, %Mul_18)
//> %y, %z = "onnx.Split"(%Mul_19, %constant_20) {axis = 1}
//> return %y, %z

// -----

// The heads of a query, a key and a value are made at once.
func.func @f(%x: tensor<n x s x 2 x f32>) {
  %a = onnx.Constant dense<[[1.5, 2.0, -1.0, 3.0], [0.5, 0.25, 0.5, 1.5]]> : tensor<2x4xf32>
  %b = onnx.Constant dense<[[-2.0, 2.0, -1.0, 4.0], [0.5, -2.0, 3.0, 3.0]]> : tensor<2x4xf32>
  %c = onnx.Constant dense<[[1.5, 1.5, 2.0, 3.0], [-1.0, 2.0, 0.5, 4.0]]> : tensor<2x4xf32>
  %to = onnx.Constant dense<[0, 0, 2, 2]> : tensor<4xi64>
  %q1 = "onnx.MatMul"(%x, %a)
  %q2 = "onnx.Reshape"(%q1, %to)
  %q = "onnx.Transpose"(%q2) {perm = [0, 2, 1, 3]}
  %k1 = "onnx.MatMul"(%x, %b)
  %k2 = "onnx.Reshape"(%k1, %to)
  %k = "onnx.Transpose"(%k2) {perm = [0, 2, 3, 1]}
  %v1 = "onnx.MatMul"(%x, %c)
  %v2 = "onnx.Reshape"(%v1, %to)
  %v = "onnx.Transpose"(%v2) {perm = [0, 2, 1, 3]}
  return %q, %k, %v
}
//> %constant_14 = onnx.Constant dense<[[1.5, 2.0, -1.0, 3.0, -2.0, 2.0, -1.0, 4.0, 1.5, 1.5, 2.0, 3.0], [0.5, 0.25, 0.5, 1.5, 0.5, -2.0, 3.0, 3.0, -1.0, 2.0, 0.5, 4.0]]> : tensor<2x12xf32>
//> %constant_20 = onnx.Constant dense<[0, 0, 6, 2]> : tensor<4xi64>
//> %constant_22 = onnx.Constant dense<[2, 2, 2]> : tensor<3xi64>
//> %MatMul_15 = "onnx.MatMul"(%x, %constant_14)
//> %Reshape_21 = "onnx.Reshape"(%MatMul_15, %constant_20)
//> %Transpose_26 = "onnx.Transpose"(%Reshape_21) {perm = [0, 2, 1, 3]}
//> %q, %Split_28, %v = "onnx.Split"(%Transpose_26, %constant_22) {axis = 1}
//> %k = "onnx.Transpose"(%Split_28) {perm = [0, 1, 3, 2]}
//> return %q, %k, %v

// -----

// A Split of a part of a Split.
func.func @f(%x: tensor<n x 4 x f32>) {
  %at = onnx.Constant dense<[1, 3]> : tensor<2xi64>
  %then = onnx.Constant dense<[2, 1]> : tensor<2xi64>
  %a, %b = "onnx.Split"(%x, %at) {axis = 1}
  %c, %d = "onnx.Split"(%b, %then) {axis = 1}
  return %a, %c, %d
}
//> %constant_7 = onnx.Constant dense<[1, 2, 1]> : tensor<3xi64>
//> %a, %c, %d = "onnx.Split"(%x, %constant_7) {axis = 1}
//> return %a, %c, %d

// -----

// These two cut different axes.
func.func @f(%x: tensor<3 x 4 x f32>) {
  %at = onnx.Constant dense<[1, 3]> : tensor<2xi64>
  %then = onnx.Constant dense<[2, 1]> : tensor<2xi64>
  %a, %b = "onnx.Split"(%x, %at) {axis = 1}
  %c, %d = "onnx.Split"(%b, %then) {axis = 0}
  return %a, %c, %d
}
// unchanged

// -----

// A factor crosses a rotation into the weight.
func.func @f(%x: tensor<n x 2 x f32>, %c: tensor<n x 4 x f32>, %t: tensor<n x 4 x f32>) {
  %k = onnx.Constant dense<[[0.25, 0.5, -1.0, 3.0], [-1.0, 0.25, 0.5, 4.0]]> : tensor<2x4xf32>
  %at = onnx.Constant dense<[2, 2]> : tensor<2xi64>
  %s = onnx.Constant dense<0.5> : tensor<f32>
  %q = "onnx.MatMul"(%x, %k)
  %q1, %q2 = "onnx.Split"(%q, %at) {axis = 1}
  %q3 = "onnx.Neg"(%q2)
  %q4 = "onnx.Concat"(%q3, %q1) {axis = 1}
  %r = "onnx.Mul"(%q4, %t)
  %p = "onnx.Mul"(%q, %c)
  %a = "onnx.Add"(%p, %r)
  %y = "onnx.Mul"(%a, %s)
  return %y
}
//> %at = onnx.Constant dense<[2, 2]> : tensor<2xi64>
//> %constant_15 = onnx.Constant dense<[[0.125, 0.25, -0.5, 1.5], [-0.5, 0.125, 0.25, 2.0]]> : tensor<2x4xf32>
//> %MatMul_16 = "onnx.MatMul"(%x, %constant_15)
//> %Mul_17 = "onnx.Mul"(%MatMul_16, %c)
//> %Split_18, %Split_19 = "onnx.Split"(%MatMul_16, %at) {axis = 1}
//> %Neg_20 = "onnx.Neg"(%Split_19)
//> %Concat_21 = "onnx.Concat"(%Neg_20, %Split_18) {axis = 1}
//> %Mul_22 = "onnx.Mul"(%Concat_21, %t)
//> %y = "onnx.Add"(%Mul_17, %Mul_22)
//> return %y

// -----

// Two rotations share one table with the signs in it.
func.func @f(%q: tensor<n x 4 x f32>, %k: tensor<n x 4 x f32>, %t: tensor<n x 4 x f32>) {
  %at = onnx.Constant dense<[2, 2]> : tensor<2xi64>
  %q1, %q2 = "onnx.Split"(%q, %at) {axis = 1}
  %q3 = "onnx.Neg"(%q2)
  %q4 = "onnx.Concat"(%q3, %q1) {axis = 1}
  %y = "onnx.Mul"(%q4, %t)
  %k1, %k2 = "onnx.Split"(%k, %at) {axis = 1}
  %k3 = "onnx.Neg"(%k2)
  %k4 = "onnx.Concat"(%k3, %k1) {axis = 1}
  %z = "onnx.Mul"(%k4, %t)
  return %y, %z
}
//> %at = onnx.Constant dense<[2, 2]> : tensor<2xi64>
//> %constant_14 = onnx.Constant dense<[-1.0, -1.0, 1.0, 1.0]> : tensor<4xf32>
//> %q1, %q2 = "onnx.Split"(%q, %at) {axis = 1}
//> %Concat_15 = "onnx.Concat"(%q2, %q1) {axis = 1}
//> %Mul_16 = "onnx.Mul"(%t, %constant_14)
//> %y = "onnx.Mul"(%Concat_15, %Mul_16)
//> %k1, %k2 = "onnx.Split"(%k, %at) {axis = 1}
//> %Concat_18 = "onnx.Concat"(%k2, %k1) {axis = 1}
//> %z = "onnx.Mul"(%Concat_18, %Mul_16)
//> return %y, %z

// -----

// One rotation alone gains nothing.
func.func @f(%q: tensor<n x 4 x f32>, %t: tensor<n x 4 x f32>) {
  %at = onnx.Constant dense<[2, 2]> : tensor<2xi64>
  %q1, %q2 = "onnx.Split"(%q, %at) {axis = 1}
  %q3 = "onnx.Neg"(%q2)
  %q4 = "onnx.Concat"(%q3, %q1) {axis = 1}
  %y = "onnx.Mul"(%q4, %t)
  return %y
}
// unchanged

// -----

// Attention shares heads for itself.
opset 23
func.func @f(%q: tensor<1 x 4 x s x 2 x f32>, %k: tensor<1 x 2 x 3 x 2 x f32>, %v: tensor<1 x 2 x 3 x 2 x f32>) {
  %at = onnx.Constant dense<[2]> : tensor<1xi64>
  %copies = onnx.Constant dense<[2, 1, 1]> : tensor<3xi64>
  %to = onnx.Constant dense<[1, 4, 3, 2]> : tensor<4xi64>
  %k1 = "onnx.Unsqueeze"(%k, %at)
  %k2 = "onnx.Expand"(%k1, %copies)
  %k3 = "onnx.Reshape"(%k2, %to)
  %v1 = "onnx.Unsqueeze"(%v, %at)
  %v2 = "onnx.Expand"(%v1, %copies)
  %v3 = "onnx.Reshape"(%v2, %to)
  %y = "onnx.Attention"(%q, %k3, %v3)
  return %y
}
//> %y = "onnx.Attention"(%q, %k, %v)
//> return %y

// -----

// These heads are repeated as a whole, which is another order.
opset 23
func.func @f(%q: tensor<1 x 4 x s x 2 x f32>, %k: tensor<1 x 2 x 3 x 2 x f32>) {
  %times = onnx.Constant dense<[1, 2, 1, 1]> : tensor<4xi64>
  %r = "onnx.Tile"(%k, %times)
  %y = "onnx.Attention"(%q, %r, %r)
  return %y
}
// unchanged
