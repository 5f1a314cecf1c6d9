// RUN: simplify
// Folding a float to float16 to float constant must round to even, flush tiny values and keep infinity.
opset 18
func.func @f(%x: tensor<N x 1 x f32>) {
  %c = onnx.Constant dense<[2049.0, 2051.0, 1.0e-9, 70000.0]> : tensor<4xf32>
  %k = onnx.Constant dense<[1.0, 1.0, 1000000000.0, 1.0]> : tensor<4xf32>
  %a = "onnx.Cast"(%c) {to = f16}
  %b = "onnx.Cast"(%a) {to = f32}
  %d = "onnx.Sub"(%b, %c)
  %e = "onnx.Mul"(%d, %k)
  %y = "onnx.Add"(%x, %e) // expect: float32[N, 4]
  return %y
}
//> %e = onnx.Constant dense<[-1.0, 1.0, -1.0, 0x7F800000]> : tensor<4xf32>
//> %y = "onnx.Add"(%x, %e)
//> return %y
