// RUN: check
// A step of -2 from the last element to INT64_MIN keeps ceil(L/2) elements, and none of an empty axis.
opset 18
func.func @f(%x: tensor<N x L x f32>) {
  %b = onnx.Constant dense<-1> : tensor<1xi64>
  %e = onnx.Constant dense<-9223372036854775808> : tensor<1xi64>
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %st = onnx.Constant dense<-2> : tensor<1xi64>
  %t = "onnx.Slice"(%x, %b, %e, %a, %st) // expect: float32[N, (L + 1) // 2]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
