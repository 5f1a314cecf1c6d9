// RUN: check
func.func @f(%q: tensor<batch x heads x seq x 64 x f32>, %k: tensor<batch x heads x past x 64 x f32>, %m: tensor<2x3xf32>, %any: tensor<*xf32>) {
  %scores = "onnx.Einsum"(%q, %k) {equation = "bhqd, bhkd -> bhqk"} // expect: float32[batch, heads, seq, past]
  %dots = "onnx.Einsum"(%q, %k) {equation = "...qd,...kd"} // expect: float32[batch, heads, past, seq]
  %sorted = "onnx.Einsum"(%m) {equation = "ji"} // expect: float32[3, 2]
  %sum = "onnx.Einsum"(%any) {equation = "ij->"} // expect: float32[]
  return %scores, %dots, %sorted, %sum
}

// -----

// A letter broadcasts between operands, as in ONNX Runtime, but not along a diagonal.
func.func @f(%a: tensor<2 x k x f32>, %b: tensor<3x4xf32>, %m: tensor<n x 5 x f32>) {
  %y = "onnx.Einsum"(%a, %b) {equation = "ij,jk"} // expect: float32[2, 4]
  %d = "onnx.Einsum"(%m) {equation = "ii->i"} // expect: float32[5]
  return %y, %d
}
// requires: k == 3 or k == 1
// requires: n == 5

// -----

func.func @f(%m: tensor<2x3xf32>, %t: tensor<4x2x3xf32>) {
  %a = "onnx.Einsum"(%m, %m) {equation = "ij,jk"} // error: has both 3 and 2 as the size of `j`
  %b = "onnx.Einsum"(%m) {equation = "ii"} // error: equal sizes along a diagonal
  %c = "onnx.Einsum"(%m) {equation = "ij,jk"} // error: its equation is for 2
  %d = "onnx.Einsum"(%m) {equation = "ijk"} // error: have rank 3
  %e = "onnx.Einsum"(%m) {equation = "ij->k"} // error: that no operand has
  %f = "onnx.Einsum"(%m) {equation = "ij->ii"} // error: repeats a letter
  %g = "onnx.Einsum"(%m) {equation = "i1"} // error: may hold only letters
  %h = "onnx.Einsum"(%m) {equation = "...j->j"} // error: but not in its result
  %i = "onnx.Einsum"(%m, %t) {equation = "...j,...j"} // error: in place of `...`
  return %a, %b, %c, %d, %e, %f, %g, %h, %i
}

// -----

func.func @f(%x: tensor<batch x n x 3 x f32>) {
  %y = "onnx.Det"(%x) // expect: float32[batch]
  return %y
}
// requires: n == 3

// -----

func.func @f(%x: tensor<2x3xf32>, %v: tensor<2xf32>) {
  %y = "onnx.Det"(%x) // error: square matrices
  %z = "onnx.Det"(%v) // error: at least rank 2
  return %y, %z
}
