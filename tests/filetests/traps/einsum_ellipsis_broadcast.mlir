// RUN: check
// Einsum broadcasts ellipsis dimensions, so a leading 1 in the first operand does not fix the result.
opset 18
func.func @f(%x: tensor<1 x M x 3 x f32>, %z: tensor<B x 3 x 2 x f32>) {
  %t = "onnx.Einsum"(%x, %z) {equation = "...ij,...jk->...ik"} // expect: float32[B, M, 2]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
