// RUN: check
func.func @f() {
  %a = "onnx.Constant"() {value_int = 3} // expect: int64[]
  %b = "onnx.Constant"() {value_floats = [0.5, 2.0]} // expect: float32[2]
  %c = "onnx.Constant"() {value_strings = ["a", "b"]} // expect: string[2]
  %d = "onnx.Constant"() {sparse_value = sparse<[[1]], [7]> : tensor<3xi64>} // expect: int64[3] = [0, 7, 0]
  %e = "onnx.Constant"() // error: exactly one value attribute
  %f = "onnx.Constant"() {value_int = 3, value_float = 1.0} // error: exactly one value attribute
  return %f
}

// -----

// The default is a float32 zero, and an empty shape gives a scalar.
func.func @f(%x: tensor<n x 2 x f32>, %scalar: tensor<f32>) {
  %s = "onnx.Shape"(%x)
  %a = "onnx.ConstantOfShape"(%s) // expect: float32[n, 2] = splat(0.0)
  %empty = "onnx.Shape"(%scalar) // expect: int64[0]
  %b = "onnx.ConstantOfShape"(%empty) {value = dense<[7]> : tensor<1xi32>} // expect: int32[]
  %negative = onnx.Constant dense<[2, -1]> : tensor<2xi64>
  %c = "onnx.ConstantOfShape"(%negative) // error: negative size -1
  %d = "onnx.ConstantOfShape"(%s) {value = dense<[1, 2]> : tensor<2xi32>} // error: one element in `value`
  %three = onnx.Constant dense<3> : tensor<i64>
  %e = "onnx.ConstantOfShape"(%three) // error: have rank 1
  return %e
}

// -----

// The `start` and `end` of Shape are clamped.
func.func @f(%x: tensor<a x b x 3 x f32>) {
  %p = "onnx.Shape"(%x) {start = -2} // expect: int64[2] = [b, 3]
  %q = "onnx.Shape"(%x) {start = -9, end = -1} // expect: int64[2] = [a, b]
  %r = "onnx.Shape"(%x) {start = 1, end = 9} // expect: int64[2] = [b, 3]
  %s = "onnx.Shape"(%x) {start = 2, end = 1} // expect: int64[0]
  return %s
}

// -----

func.func @f(%x: tensor<n x f32>) {
  %n = "onnx.Size"(%x)
  %zero = onnx.Constant dense<0> : tensor<i64>
  %two = onnx.Constant dense<2> : tensor<i64>
  %back = onnx.Constant dense<-1> : tensor<i64>
  %a = "onnx.Range"(%zero, %n, %two) // expect: int64[(n + 1) // 2]
  %b = "onnx.Range"(%n, %zero, %back) // expect: int64[n]
  %c = "onnx.Range"(%two, %zero, %two) // expect: int64[0]
  %d = "onnx.Range"(%zero, %two, %zero) // error: `delta` of zero
  %pair = onnx.Constant dense<[1, 2]> : tensor<2xi64>
  %e = "onnx.Range"(%zero, %pair, %two) // error: have one element
  return %e
}
