// RUN: simplify
// Folding this Tile turns a tiny file into 4 MB of constants.
opset 18
func.func @f(%x: tensor<N x 1024 x f32>) {
  %sh = onnx.Constant dense<[512, 512]> : tensor<2xi64>
  %c = onnx.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %k = "onnx.Tile"(%c, %sh)
  %t = "onnx.MatMul"(%x, %k) // expect: float32[N, 1024]
  %y = "onnx.Neg"(%t)
  return %y
}
// unchanged
