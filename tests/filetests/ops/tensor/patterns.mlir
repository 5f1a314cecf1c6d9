// RUN: check
func.func @f(%ids: tensor<batch x seq x i64>, %x: tensor<classes x f32>) {
  %depth = "onnx.Size"(%x)
  %values = onnx.Constant dense<[0.0, 1.0]> : tensor<2xf32>
  %y = "onnx.OneHot"(%ids, %depth, %values) {axis = 1} // expect: float32[batch, classes, seq]
  return %y
}
// requires: classes >= 1

// -----

// A triangle of a splat is no splat.
func.func @f(%x: tensor<n x n x f32>) {
  %s = "onnx.Shape"(%x)
  %ones = "onnx.ConstantOfShape"(%s) {value = dense<[1]> : tensor<1xi64>}
  %y = "onnx.Trilu"(%ones) // expect: int64[n, n] = ?
  %z = "onnx.EyeLike"(%x) {dtype = 6} // expect: int32[n, n]
  return %z
}

// -----

func.func @f(%ids: tensor<3xi64>, %x: tensor<2x2xf32>) {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %two = onnx.Constant dense<2> : tensor<i64>
  %values = onnx.Constant dense<[0.0, 1.0]> : tensor<2xf32>
  %a = "onnx.OneHot"(%ids, %zero, %values) // error: must be positive
  %b = "onnx.OneHot"(%ids, %two, %x) // error: needs `values` to be [2]
  %c = "onnx.OneHot"(%ids, %two, %values) {axis = 2} // error: out of range
  %d = "onnx.Trilu"(%ids) // error: at least rank 2
  %e = "onnx.Trilu"(%x, %ids) // error: have one element
  %f = "onnx.EyeLike"(%ids) // error: have rank 2
  return %f
}
