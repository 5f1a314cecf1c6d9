// RUN: check
// An input dimension is named 'past + seq', which should line up with a concatenation, including when past is 0.
opset 18
func.func @f(%kv: tensor<B x past x f32>, %x: tensor<B x seq x f32>, %mask: tensor<B x "past + seq" x f32>) {
  %c = "onnx.Concat"(%kv, %x) {axis = 1}
  %t = "onnx.Mul"(%c, %mask) // expect: float32[B, broadcast("past + seq", past + seq)]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// requires: "past + seq" == past + seq or past + seq == 1 or "past + seq" == 1
