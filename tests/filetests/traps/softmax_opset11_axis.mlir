// RUN: simplify
// Before opset 13 Softmax normalises over all axes from axis onward, and its default axis is 1, also when it is folded.
opset 11
func.func @f(%x: tensor<N x 2 x 2 x f32>) {
  %c = onnx.Constant dense<[[[0.0, 0.0], [0.0, 0.0]]]> : tensor<1x2x2xf32>
  %a = "onnx.Softmax"(%x)
  %l = "onnx.Log"(%a)
  %b = "onnx.Softmax"(%c) {axis = 1}
  %y = "onnx.Add"(%l, %b) // expect: float32[N, 2, 2]
  return %y
}
//> %constant_7 = onnx.Constant dense<0.25> : tensor<f32>
//> %a = "onnx.Softmax"(%x)
//> %l = "onnx.Log"(%a)
//> %y = "onnx.Add"(%l, %constant_7)
//> return %y
