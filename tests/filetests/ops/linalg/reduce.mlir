// RUN: check
// Axes are an attribute, and none mean all.
opset 11
func.func @f(%x: tensor<batch x 3 x seq x f32>, %any: tensor<*xf32>) {
  %a = "onnx.ReduceSum"(%x) {axes = [-1]} // expect: float32[batch, 3, 1]
  %b = "onnx.ReduceMax"(%x) {axes = [2, 0], keepdims = 0} // expect: float32[3]
  %c = "onnx.ReduceMin"(%x) // expect: float32[1, 1, 1]
  %d = "onnx.ReduceProd"(%any) {keepdims = 0} // expect: float32[]
  return %a, %b, %c, %d
}

// -----

// Later they are an operand, and none may mean that nothing is reduced.
func.func @f(%x: tensor<batch x 3 x seq x f32>, %no: tensor<0xi64>, %scalar: tensor<f32>) {
  %twice = onnx.Constant dense<[1, -2]> : tensor<2xi64>
  %first = onnx.Constant dense<[0]> : tensor<1xi64>
  %a = "onnx.ReduceSum"(%x, %no) {keepdims = 0} // expect: float32[]
  %b = "onnx.ReduceSum"(%x, %no) {noop_with_empty_axes = 1} // expect: float32[batch, 3, seq]
  %c = "onnx.ReduceMean"(%x) {noop_with_empty_axes = 1, keepdims = 0} // expect: float32[batch, 3, seq]
  %d = "onnx.ReduceL2"(%x, %twice) {keepdims = 0} // expect: float32[batch, seq]
  %e = "onnx.ReduceSum"(%scalar, %first) // expect: float32[]
  return %a, %b, %c, %d, %e
}

// -----

// What holds whichever axes they are.
func.func @f(%x: tensor<1x3x3xf32>, %one: tensor<1xi64>, %two: tensor<2xi64>) {
  %a = "onnx.ReduceSum"(%x, %two) // expect: float32[1, unknown_3, unknown_4]
  %b = "onnx.ReduceSum"(%x, %one) {keepdims = 0} // expect: float32[unknown_5, 3]
  %c = "onnx.ReduceSum"(%x, %two) {keepdims = 0} // expect: float32[*]
  return %a, %b, %c
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  %beyond = onnx.Constant dense<[2]> : tensor<1xi64>
  %scalar = onnx.Constant dense<1> : tensor<i64>
  %a = "onnx.ReduceSum"(%x, %beyond) // error: has the axis 2, which is out of range for rank 2
  %b = "onnx.ReduceSum"(%x, %scalar) // error: needs `axes` to have rank 1
  return %a, %b
}

// -----

// Sizes pass through.
func.func @f(%x: tensor<batch x 3 x seq x f32>, %m: tensor<batch x seq x f32>) {
  %s = "onnx.Shape"(%x)
  %t = "onnx.Shape"(%m)
  %count = "onnx.ReduceProd"(%s) {keepdims = 0} // expect: int64[] = 3*batch*seq
  %sum = "onnx.ReduceSum"(%s) // expect: int64[1] = [batch + seq + 3]
  %most = "onnx.ReduceMax"(%t) // expect: int64[1] = [max(batch, seq)]
  %least = "onnx.ReduceMin"(%t) // expect: int64[1] = [min(batch, seq)]
  return %count, %sum, %most, %least
}

// -----

// The extreme of a ramp is its end only if it cannot be empty.
func.func @f(%x: tensor<seq x f32>) {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %n = "onnx.Size"(%x)
  %more = "onnx.Add"(%n, %one)
  %maybe_empty = "onnx.Range"(%zero, %n, %one)
  %positions = "onnx.Range"(%zero, %more, %one)
  %a = "onnx.ReduceMax"(%maybe_empty) // expect: int64[1] = [unknown_1]
  %b = "onnx.ReduceMax"(%positions) // expect: int64[1] = [seq]
  %c = "onnx.ReduceMin"(%positions) // expect: int64[1] = [0]
  return %a, %b, %c
}

// -----

// A splat has a sum at any size, and an extreme along an axis that is not empty.
func.func @f(%x: tensor<2 x seq x f32>) {
  %rows = onnx.Constant dense<[0]> : tensor<1xi64>
  %columns = onnx.Constant dense<[1]> : tensor<1xi64>
  %s = "onnx.Shape"(%x)
  %mask = "onnx.ConstantOfShape"(%s) {value = dense<1> : tensor<1xi64>}
  %lengths = "onnx.ReduceSum"(%mask, %columns) {keepdims = 0} // expect: int64[2] = [seq, seq]
  %top = "onnx.ReduceMax"(%mask, %rows) // expect: int64[1, seq] = splat(1)
  return %lengths, %top
}

// -----

// ONNX Runtime sums integers as doubles, and its maximum depends on where a NaN is.
func.func @f() {
  %large = onnx.Constant dense<[1152921504606846976, 1]> : tensor<2xi64>
  %wide = onnx.Constant dense<[2147483647, 1]> : tensor<2xi32>
  %nan = onnx.Constant dense<[1.0, 0x7FC00000]> : tensor<2xf32>
  %a = "onnx.ReduceSum"(%large) // expect: int64[1] = [unknown_0]
  %b = "onnx.ReduceSum"(%wide) // expect: int32[1] = ?
  %c = "onnx.ReduceMax"(%nan) // expect: float32[1] = ?
  return %a, %b, %c
}

// -----

// RUN: print --short --normalize
opset 11
func.func @f(%x: tensor<2x3x4xf32>) {
  %y = "onnx.ReduceSum"(%x) {axes = [-1, 0]}
  return %y
}
//> func.func @main_graph(%x: tensor<2x3x4xf32>) {
//>   %y = "onnx.ReduceSum"(%x) {axes = [0, 2], keepdims = 1} // [1, 3, 1]
//>   return %y
//> }
