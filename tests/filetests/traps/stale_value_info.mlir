// RUN: simplify
// value_info still says batch 1 after the input was made dynamic, and trusting it bakes the wrong size into Shape.
opset 18
func.func @f(%x: tensor<N x 3 x f32>) {
  %t = "onnx.Relu"(%x) : (tensor<?x3xf32>) -> tensor<1x3xf32> // expect: float32[N, 3] // warning: `t` is declared as float32[1, 3], but it is float32[N, 3]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
//> %t = "onnx.Relu"(%x)
//> %s = "onnx.Shape"(%x)
//> %y = "onnx.Neg"(%t)
//> return %y, %s
