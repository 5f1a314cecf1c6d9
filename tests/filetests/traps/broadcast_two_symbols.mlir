// RUN: check
// Adding axes of sizes A and B does not make them equal, because either can be 1.
opset 18
func.func @f(%x: tensor<A x 3 x f32>, %z: tensor<B x 3 x f32>) {
  %t = "onnx.Add"(%x, %z) // expect: float32[broadcast(A, B), 3]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// requires: A == B or A == 1 or B == 1
