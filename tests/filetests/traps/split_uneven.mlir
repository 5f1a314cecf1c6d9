// RUN: check
// Split by num_outputs gives ceil(L/3) to the first parts and the remainder to the last.
opset 18
func.func @f(%x: tensor<N x L x f32>) {
  %a, %b, %t = "onnx.Split"(%x) {axis = 1, num_outputs = 3} // expect: float32[N, (L + 2) // 3]; float32[N, (L + 2) // 3]; float32[N, L - 2*((L + 2) // 3)]
  %u = "onnx.Add"(%a, %b)
  %y = "onnx.Concat"(%t, %u) {axis = 1}
  %s = "onnx.Shape"(%t)
  return %y, %s
}
// requires: L >= 2*((L + 2) // 3)
