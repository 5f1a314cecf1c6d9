// RUN: check
// Exporters edit shapes with these.
func.func @f(%x: tensor<a x b x c x f32>) {
  %s = "onnx.Shape"(%x)
  %order = onnx.Constant dense<[2, -3]> : tensor<2xi64>
  %picked = "onnx.GatherElements"(%s, %order) // expect: int64[2] = [c, a]
  %place = onnx.Constant dense<[[1]]> : tensor<1x1xi64>
  %read = "onnx.GatherND"(%s, %place) // expect: int64[1] = [b]
  %seven = onnx.Constant dense<[7]> : tensor<1xi64>
  %p = "onnx.ScatterND"(%s, %place, %seven) // expect: int64[3] = [a, 7, c]
  %first = onnx.Constant dense<[0]> : tensor<1xi64>
  %q = "onnx.ScatterElements"(%s, %first, %read) // expect: int64[3] = [b, b, c]
  return %q
}

// -----

// Positions must lie within the table.
func.func @f(%table: tensor<512xf32>, %x: tensor<seq x f32>) {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %seq = "onnx.Size"(%x)
  %positions = "onnx.Range"(%zero, %seq, %one)
  %y = "onnx.GatherElements"(%table, %positions) // expect: float32[seq]
  return %y
}
// requires: seq <= 512

// -----

// Along the other axes, there are at most as many indices as elements.
func.func @f(%table: tensor<4 x n x f32>, %ids: tensor<m x k x i64>) {
  %y = "onnx.GatherElements"(%table, %ids) {axis = 1} // expect: float32[m, k]
  return %y
}
// requires: m <= 4

// -----

// Each coordinate is checked against its own axis.
func.func @f(%x: tensor<m x n x 8 x f32>) {
  %places = onnx.Constant dense<[[0, 4], [-2, 1]]> : tensor<2x2xi64>
  %y = "onnx.GatherND"(%x, %places) // expect: float32[2, 8]
  return %y
}
// requires: m >= 2
// requires: n >= 5

// -----

func.func @f(%x: tensor<batch x n x 8 x f32>, %places: tensor<batch x k x 1 x i64>) {
  %y = "onnx.GatherND"(%x, %places) {batch_dims = 1} // expect: float32[batch, k, 8]
  return %y
}

// -----

// The updates have the shape of the slices.
func.func @f(%x: tensor<n x 8 x f32>, %places: tensor<k x 1 x i64>, %updates: tensor<3 x width x f32>) {
  %y = "onnx.ScatterND"(%x, %places, %updates) // expect: float32[n, 8]
  return %y
}
// requires: k == 3
// requires: width == 8

// -----

// The mean of integers rounds down, and counts the old value.
opset 29
func.func @f() {
  %x = onnx.Constant dense<[-1, 5]> : tensor<2xi64>
  %places = onnx.Constant dense<[0, 0]> : tensor<2xi64>
  %updates = onnx.Constant dense<[-1, -2]> : tensor<2xi64>
  %y = "onnx.ScatterElements"(%x, %places, %updates) {reduction = "mean"} // expect: int64[2] = [-2, 5]
  return %y
}

// -----

func.func @f(%x: tensor<2x3xf32>, %row: tensor<3xf32>) {
  %flat = onnx.Constant dense<[0]> : tensor<1xi64>
  %a = "onnx.GatherElements"(%x, %flat) // error: have rank 2
  %outside = onnx.Constant dense<[[0, 3]]> : tensor<1x2xi64>
  %b = "onnx.GatherElements"(%x, %outside) {axis = 1} // error: has the index 3
  %tall = onnx.Constant dense<[[0], [0], [0]]> : tensor<3x1xi64>
  %c = "onnx.GatherElements"(%x, %tall) {axis = 1} // error: has 3 indices along axis 0
  %d = "onnx.GatherND"(%x, %outside) // error: has the index 3 for axis 1
  %long = onnx.Constant dense<[0, 0, 0]> : tensor<3xi64>
  %e = "onnx.GatherND"(%x, %long) // error: at most 2 coordinates
  %f = "onnx.GatherND"(%x, %tall) {batch_dims = 1} // error: begin with the batch sizes [2]
  %g = "onnx.ScatterND"(%x, %flat, %x) // error: needs `updates` to be [3]
  %h = "onnx.ScatterElements"(%x, %tall, %row) // error: needs `updates` to be [3, 1]
  %i = "onnx.ScatterND"(%x, %flat, %row) {reduction = "mean"} // error: must be one of
  return %i
}
