// RUN: simplify
// With a negative step and end INT64_MAX ONNX Runtime reverses the whole axis although the specification gives an empty result.
opset 18
func.func @f(%x: tensor<N x 4 x f32>) {
  %b = onnx.Constant dense<-1> : tensor<1xi64>
  %e = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
  %a = onnx.Constant dense<1> : tensor<1xi64>
  %st = onnx.Constant dense<-1> : tensor<1xi64>
  %t = "onnx.Slice"(%x, %b, %e, %a, %st) // expect: float32[N, unknown_1] // warning: Slice `t` is not portable: with a negative step and this end the standard takes nothing, and ONNX Runtime everything up to the front
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
//> %b = onnx.Constant dense<-1> : tensor<1xi64>
//> %e = onnx.Constant dense<9223372036854775807> : tensor<1xi64>
//> %a = onnx.Constant dense<1> : tensor<1xi64>
//> %t = "onnx.Slice"(%x, %b, %e, %a, %b)
//> %s = "onnx.Shape"(%t)
//> %y = "onnx.Neg"(%t)
//> return %y, %s
