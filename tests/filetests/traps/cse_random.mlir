// RUN: simplify
// Two unseeded random nodes look identical but must not be merged; the output says whether their draws differ.
opset 18
func.func @f(%x: tensor<N x f32>) {
  %z = onnx.Constant dense<0.0> : tensor<f32>
  %a = "onnx.RandomUniformLike"(%x)
  %b = "onnx.RandomUniformLike"(%x)
  %d = "onnx.Sub"(%a, %b)
  %e = "onnx.Abs"(%d)
  %m = "onnx.ReduceMax"(%e) {keepdims = 0}
  %y = "onnx.Greater"(%m, %z) // expect: bool[]
  return %y
}
// unchanged
