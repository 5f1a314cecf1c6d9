// RUN: simplify
// Fusing this BatchNormalization into float16 Conv weights overflows to infinity although the original stays finite.
opset 18
func.func @f(%x: tensor<N x 1 x L x f16>) {
  %w = onnx.Constant dense<400.0> : tensor<1x1x1xf16>
  %g = onnx.Constant dense<4.0> : tensor<1xf16>
  %b = onnx.Constant dense<0.0> : tensor<1xf16>
  %m = onnx.Constant dense<0.0> : tensor<1xf16>
  %v = onnx.Constant dense<0.000100016594> : tensor<1xf16>
  %a = "onnx.Conv"(%x, %w)
  %t = "onnx.BatchNormalization"(%a, %g, %b, %m, %v) // expect: float16[N, 1, L]
  %y = "onnx.Neg"(%t)
  return %y
}
//> %w = onnx.Constant dense<400.0> : tensor<1x1x1xf16>
//> %g = onnx.Constant dense<4.0> : tensor<1xf16>
//> %b = onnx.Constant dense<0.0> : tensor<1xf16>
//> %v = onnx.Constant dense<0.000100016594> : tensor<1xf16>
//> %a = "onnx.Conv"(%x, %w)
//> %t = "onnx.BatchNormalization"(%a, %g, %b, %b, %v)
//> %y = "onnx.Neg"(%t)
//> return %y
