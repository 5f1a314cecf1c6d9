// RUN: simplify
// Two unrelated input axes are both marked '?', which must be read as unknown and not as a number or as proof that they are equal.
opset 18
func.func @f(%x: tensor<"?" x "?" x f32>) {
  %p = "onnx.Transpose"(%x)
  %sh = "onnx.Shape"(%x)
  %t = "onnx.Reshape"(%p, %sh) // expect: float32[x_dim0, x_dim1]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
//> %p = "onnx.Transpose"(%x)
//> %Shape_8 = "onnx.Shape"(%x)
//> %t = "onnx.Reshape"(%p, %Shape_8)
//> %s = "onnx.Shape"(%t)
//> %y = "onnx.Neg"(%t)
//> return %y, %s
