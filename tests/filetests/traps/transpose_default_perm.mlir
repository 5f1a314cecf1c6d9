// RUN: simplify
// A Transpose without perm reverses the axes, which matters when it is merged with its neighbour.
opset 18
func.func @f(%x: tensor<A x B x C x f32>) {
  %p = "onnx.Transpose"(%x)
  %t = "onnx.Transpose"(%p) {perm = [1, 0, 2]} // expect: float32[B, C, A]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
//> %t = "onnx.Transpose"(%x) {perm = [1, 2, 0]}
//> %s = "onnx.Shape"(%t)
//> %y = "onnx.Neg"(%t)
//> return %y, %s
