// RUN: simplify
// Outputs that copy an input, copy each other or repeat one computation must all keep their names and order.
opset 18
func.func @f(%x: tensor<N x f32>) {
  %same = "onnx.Identity"(%x)
  %t = "onnx.Relu"(%x) // expect: float32[N]
  %a = "onnx.Identity"(%t)
  %b = "onnx.Identity"(%t)
  %c = "onnx.Neg"(%a)
  %d = "onnx.Neg"(%a)
  return %same, %a, %b, %c, %d
}
//> %same = "onnx.Identity"(%x)
//> %a = "onnx.Relu"(%x)
//> %b = "onnx.Identity"(%a)
//> %c = "onnx.Neg"(%a)
//> %d = "onnx.Identity"(%c)
//> return %same, %a, %b, %c, %d
