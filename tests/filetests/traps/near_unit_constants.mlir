// RUN: simplify
// Adding 1e-10 or multiplying by 1.000005 is close to a no-op but matters to a following Log or subtraction.
opset 18
func.func @f(%x: tensor<N x f32>) {
  %eps = onnx.Constant dense<1.0e-10> : tensor<f32>
  %k = onnx.Constant dense<1.000005> : tensor<f32>
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %big = onnx.Constant dense<1000000.0> : tensor<f32>
  %a = "onnx.Add"(%x, %eps)
  %y = "onnx.Log"(%a) // expect: float32[N]
  %x1 = "onnx.Add"(%x, %one)
  %b = "onnx.Mul"(%x1, %k)
  %c = "onnx.Sub"(%b, %x1)
  %y2 = "onnx.Mul"(%c, %big) // expect: float32[N]
  return %y, %y2
}
// unchanged
