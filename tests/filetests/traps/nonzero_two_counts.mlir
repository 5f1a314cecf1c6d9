// RUN: check
// Two NonZero results have unrelated data-dependent lengths, and either may be 0.
opset 18
func.func @f(%x: tensor<N x f32>) {
  %z = onnx.Constant dense<0.0> : tensor<f32>
  %p = "onnx.Greater"(%x, %z)
  %q = "onnx.Less"(%x, %z)
  %a = "onnx.NonZero"(%p)
  %b = "onnx.NonZero"(%q)
  %t = "onnx.Concat"(%a, %b) {axis = 1} // expect: int64[1, unknown_1 + unknown_2]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%b)
  return %y, %s
}
