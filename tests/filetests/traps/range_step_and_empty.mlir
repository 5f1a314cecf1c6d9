// RUN: check
// Range has max(ceil((limit-start)/delta), 0) elements, for both signs of delta.
opset 18
func.func @f(%x: tensor<L x f32>) {
  %z = onnx.Constant dense<0> : tensor<i64>
  %four = onnx.Constant dense<4> : tensor<i64>
  %three = onnx.Constant dense<3> : tensor<i64>
  %m2 = onnx.Constant dense<-2> : tensor<i64>
  %sh = "onnx.Shape"(%x)
  %l = "onnx.Gather"(%sh, %z)
  %p = "onnx.Range"(%four, %l, %three)
  %q = "onnx.Range"(%l, %z, %m2)
  %t = "onnx.Concat"(%p, %q) {axis = 0} // expect: int64[(L + 1) // 2 + max((L + 1) // 3 - 1, 0)]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
