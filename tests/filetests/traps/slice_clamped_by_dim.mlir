// RUN: check
// x[:, :8] and x[:, -3:] are shorter than 8 and 3 when the sequence is short.
opset 18
func.func @f(%x: tensor<N x L x f32>) {
  %z = onnx.Constant dense<0> : tensor<1xi64>
  %e = onnx.Constant dense<8> : tensor<1xi64>
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %m3 = onnx.Constant dense<-3> : tensor<1xi64>
  %big = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
  %p = "onnx.Slice"(%x, %z, %e, %a)
  %q = "onnx.Slice"(%x, %m3, %big, %a)
  %t = "onnx.Concat"(%p, %q) {axis = 1} // expect: float32[N, min(L, 3) + min(L, 8)]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t) {start = 1}
  return %y, %s
}
