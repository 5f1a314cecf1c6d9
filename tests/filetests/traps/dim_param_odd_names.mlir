// RUN: check
// Dimension names with dots, or that a maths library reserves, are plain names.
opset 18
func.func @f(%x: tensor<Dynamic.0 x lambda x "batch-size" x f32>) {
  %c = "onnx.Concat"(%x, %x) {axis = 0}
  %t = "onnx.Flatten"(%c) {axis = 2} // expect: float32[2*"Dynamic.0"*"lambda", batch-size]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
