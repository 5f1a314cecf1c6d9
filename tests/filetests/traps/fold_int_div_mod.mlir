// RUN: simplify
// Folding integer Div and both kinds of Mod on negative operands, and on values beyond 2**53, must match the runtime exactly.
opset 18
func.func @f(%x: tensor<N x 1 x i64>) {
  %a = onnx.Constant dense<[-7, 7, -7, 1152921504606846979]> : tensor<4xi64>
  %c = onnx.Constant dense<[-7, 7, -7, 7]> : tensor<4xi64>
  %b = onnx.Constant dense<[2, -2, -3, 1]> : tensor<4xi64>
  %q = "onnx.Div"(%a, %b)
  %r = "onnx.Mod"(%c, %b)
  %f = "onnx.Mod"(%c, %b) {fmod = 1}
  %k = "onnx.Concat"(%q, %r, %f) {axis = 0}
  %y = "onnx.Add"(%x, %k) // expect: int64[N, 12]
  return %y
}
//> %k = onnx.Constant dense<[-3, -3, 2, 1152921504606846979, 1, -1, -1, 0, -1, 1, -1, 0]> : tensor<12xi64>
//> %y = "onnx.Add"(%x, %k)
//> return %y
