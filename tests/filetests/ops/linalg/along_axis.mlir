// RUN: check
// The running sums of a splat are a ramp.
func.func @f(%x: tensor<batch x seq x f32>) {
  %axis = onnx.Constant dense<-1> : tensor<i64>
  %s = "onnx.Shape"(%x)
  %mask = "onnx.ConstantOfShape"(%s) {value = dense<2> : tensor<1xi64>}
  %a = "onnx.CumSum"(%mask, %axis) // expect: int64[batch, seq] = ramp(axis 1, from 2, by 2)
  %b = "onnx.CumSum"(%mask, %axis) {exclusive = 1} // expect: int64[batch, seq] = ramp(axis 1, from 0, by 2)
  %c = "onnx.CumSum"(%mask, %axis) {reverse = 1} // expect: int64[batch, seq] = ramp(axis 1, from 2*seq, by -2)
  %d = "onnx.CumSum"(%mask, %axis) {exclusive = 1, reverse = 1} // expect: int64[batch, seq] = ramp(axis 1, from 2*seq - 2, by -2)
  return %a, %b, %c, %d
}

// -----

// Offsets and strides from sizes.
opset 26
func.func @f(%x: tensor<batch x seq x 4 x f32>) {
  %axis = onnx.Constant dense<0> : tensor<i64>
  %s = "onnx.Shape"(%x)
  %ends = "onnx.CumSum"(%s, %axis) // expect: int64[3] = [batch, batch + seq, batch + seq + 4]
  %strides = "onnx.CumProd"(%s, %axis) {exclusive = 1, reverse = 1} // expect: int64[3] = [4*seq, 4, 1]
  return %ends, %strides
}

// -----

opset 29
func.func @f(%x: tensor<3xf32>, %scalar: tensor<f32>, %two: tensor<2xi64>) {
  %axis = onnx.Constant dense<1> : tensor<i64>
  %a = "onnx.CumSum"(%x, %axis) // error: has the axis 1
  %b = "onnx.CumSum"(%x, %two) // error: needs `axis` to have one element
  %c = "onnx.CumProd"(%scalar, %axis) // error: at least rank 1
  %d = "onnx.LogCumSumExp"(%x) {axis = -2} // error: has the axis -2
  return %a, %b, %c, %d
}

// -----

// `k` may be a constant, a formula or data.
func.func @f(%x: tensor<batch x n x f32>, %like: tensor<m x f32>, %k: tensor<1xi64>) {
  %five = onnx.Constant dense<[5]> : tensor<1xi64>
  %s = "onnx.Shape"(%like)
  %a, %i = "onnx.TopK"(%x, %five) // expect: float32[batch, 5]; int64[batch, 5]
  %b, %j = "onnx.TopK"(%x, %s) {axis = 0} // expect: float32[m, n]; int64[m, n]
  %c, %l = "onnx.TopK"(%x, %k) // expect: float32[batch, unknown_3]; int64[batch, unknown_3]
  return %a, %i, %b, %j, %c, %l
}
// requires: n >= 5
// requires: batch >= m

// -----

func.func @f(%x: tensor<batch x 3 x f32>) {
  %four = onnx.Constant dense<[4]> : tensor<1xi64>
  %negative = onnx.Constant dense<[-1]> : tensor<1xi64>
  %scalar = onnx.Constant dense<1> : tensor<i64>
  %a, %i = "onnx.TopK"(%x, %four) // error: at least 4 elements along axis 1
  %b, %j = "onnx.TopK"(%x, %negative) // error: must not be negative
  %c, %l = "onnx.TopK"(%x, %scalar) // error: needs `K` to have rank 1
  return %a, %i, %b, %j, %c, %l
}

// -----

// Of equals the first is taken. The order of unsorted results is the runtime's.
func.func @f() {
  %x = onnx.Constant dense<[1.0, 3.0, 3.0, 2.0]> : tensor<4xf32>
  %k = onnx.Constant dense<[2]> : tensor<1xi64>
  %a, %i = "onnx.TopK"(%x, %k) // expect: float32[2] = [3.0, 3.0]; int64[2] = [1, 2]
  %b, _ = "onnx.TopK"(%x, %k) {sorted = 0} // expect: float32[2] = ?
  return %a, %i, %b
}

// -----

// There must be something to choose from.
func.func @f(%x: tensor<2 x n x f32>) {
  %y = "onnx.ArgMax"(%x) {axis = -1, keepdims = 0} // expect: int64[2]
  %z = "onnx.ArgMin"(%x) // expect: int64[1, n]
  return %y, %z
}
// requires: n >= 1

// -----

func.func @f(%x: tensor<2x0xf32>) {
  %y = "onnx.ArgMax"(%x) {axis = 1} // error: have elements along axis 1
  %z = "onnx.ArgMax"(%x) {axis = 2} // error: has the axis 2
  return %y, %z
}

// -----

// Before opset 13, Softmax takes `axis` and all later axes as one.
opset 11
func.func @f() {
  %x = onnx.Constant dense<0.0> : tensor<1x2x2xf32>
  %y = "onnx.Softmax"(%x) // expect: float32[1, 2, 2] = [[[0.25, 0.25], [0.25, 0.25]]]
  %h = "onnx.Hardmax"(%x) // expect: float32[1, 2, 2] = [[[1.0, 0.0], [0.0, 0.0]]]
  return %y, %h
}

// -----

opset 13
func.func @f() {
  %x = onnx.Constant dense<0.0> : tensor<1x2x2xf32>
  %y = "onnx.Softmax"(%x) {axis = 1} // expect: float32[1, 2, 2] = [[[0.5, 0.5], [0.5, 0.5]]]
  %h = "onnx.Hardmax"(%x) {axis = 1} // expect: float32[1, 2, 2] = [[[1.0, 1.0], [0.0, 0.0]]]
  return %y, %h
}

// -----

// The default axis was 1.
opset 11
func.func @f(%v: tensor<n x f32>, %i: tensor<2x3xi64>) {
  %y = "onnx.Softmax"(%v) // error: has the axis 1, which is out of range for rank 1
  %z = "onnx.LogSoftmax"(%i) // error: but it is int64[2, 3]
  return %y, %z
}
