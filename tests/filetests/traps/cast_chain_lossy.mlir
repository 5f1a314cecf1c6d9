// RUN: simplify
// float to int to float, float to int to bool and int64 to uint8 to int64 each change values, so no middle Cast can go.
opset 18
func.func @f(%x: tensor<N x f32>, %k: tensor<N x i64>) {
  %a = "onnx.Cast"(%x) {to = i32}
  %b = "onnx.Cast"(%a) {to = f32}
  %y = "onnx.Neg"(%b) // expect: float32[N]
  %a2 = "onnx.Cast"(%x) {to = i64}
  %c = "onnx.Cast"(%a2) {to = i1}
  %y2 = "onnx.Not"(%c) // expect: bool[N]
  %d = "onnx.Cast"(%k) {to = ui8}
  %e = "onnx.Cast"(%d) {to = i64}
  %y3 = "onnx.Neg"(%e) // expect: int64[N]
  return %y, %y2, %y3
}
// unchanged
