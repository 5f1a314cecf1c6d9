// RUN: check
// Negative indices count from the end.
func.func @f(%x: tensor<batch x seq x 8 x f32>, %ids: tensor<a x b x i64>) {
  %s = "onnx.Shape"(%x)
  %back = onnx.Constant dense<[-2, -3]> : tensor<2xi64>
  %p = "onnx.Gather"(%s, %back) // expect: int64[2] = [seq, batch]
  %q = "onnx.Gather"(%x, %ids) {axis = -1} // expect: float32[batch, seq, a, b]
  return %q
}

// -----

// A constant index needs a long enough axis.
func.func @f(%x: tensor<m x n x f32>) {
  %third = onnx.Constant dense<2> : tensor<i64>
  %fourth_last = onnx.Constant dense<-4> : tensor<i64>
  %p = "onnx.Gather"(%x, %third) // expect: float32[n]
  %q = "onnx.Gather"(%x, %fourth_last) {axis = 1} // expect: float32[m]
  return %q
}
// requires: m >= 3
// requires: n >= 4

// -----

// A table of positions bounds the length.
func.func @f(%table: tensor<512x8xf32>, %x: tensor<seq x f32>) {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %seq = "onnx.Size"(%x)
  %positions = "onnx.Range"(%zero, %seq, %one)
  %y = "onnx.Gather"(%table, %positions) // expect: float32[seq, 8]
  return %y
}
// requires: seq <= 512

// -----

func.func @f(%x: tensor<3xf32>, %scalar: tensor<f32>) {
  %high = onnx.Constant dense<[0, 3]> : tensor<2xi64>
  %low = onnx.Constant dense<[-4]> : tensor<1xi64>
  %a = "onnx.Gather"(%x, %high) // error: has the index 3
  %b = "onnx.Gather"(%x, %low) // error: has the index -4
  %c = "onnx.Gather"(%scalar, %low) // error: at least rank 1
  %d = "onnx.Gather"(%x, %low) {axis = 1} // error: out of range for rank 1
  return %d
}
