// RUN: check
// A 6-row table sliced up to the sequence length has min(L, 6) rows, not L.
opset 18
func.func @f(%x: tensor<N x L x f32>) {
  %tab = onnx.Constant dense<[[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]]> : tensor<6x1xf32>
  %z = onnx.Constant dense<0> : tensor<1xi64>
  %l = "onnx.Shape"(%x) {start = 1}
  %t = "onnx.Slice"(%tab, %z, %l, %z) // expect: float32[min(L, 6), 1]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
