// RUN: check
// A symbolic end is a minimum, and the far end is the size.
func.func @f(%table: tensor<512xf32>, %x: tensor<n x f32>) {
  %zero = onnx.Constant dense<[0]> : tensor<1xi64>
  %one = onnx.Constant dense<[1]> : tensor<1xi64>
  %far = onnx.Constant dense<[9223372036854775807]> : tensor<1xi64>
  %n = "onnx.Shape"(%x)
  %a = "onnx.Slice"(%table, %zero, %n) // expect: float32[min(n, 512)]
  %b = "onnx.Slice"(%x, %zero, %far) // expect: float32[n]
  %c = "onnx.Slice"(%x, %one, %far) // expect: float32[max(n - 1, 0)]
  %two = onnx.Constant dense<[2]> : tensor<1xi64>
  %d = "onnx.Slice"(%x, %zero, %far, %zero, %two) // expect: float32[(n + 1) // 2]
  return %d
}

// -----

// Negative steps clamp differently.
func.func @f(%open: tensor<n x f32>) {
  %x = onnx.Constant dense<[10, 11, 12, 13, 14]> : tensor<5xi64>
  %axis = onnx.Constant dense<[0]> : tensor<1xi64>
  %back = onnx.Constant dense<[-1]> : tensor<1xi64>
  %low = onnx.Constant dense<[-9]> : tensor<1xi64>
  %high = onnx.Constant dense<[9]> : tensor<1xi64>
  %a = "onnx.Slice"(%x, %high, %low, %axis, %back) // expect: int64[5] = [14, 13, 12, 11, 10]
  %b = "onnx.Slice"(%x, %low, %low, %axis, %back) // expect: int64[1] = [10]
  %c = "onnx.Slice"(%x, %high, %axis, %axis, %back) // expect: int64[4] = [14, 13, 12, 11]
  %d = "onnx.Slice"(%x, %low, %high) // expect: int64[5] = [10, 11, 12, 13, 14]
  %front = onnx.Constant dense<[-9223372036854775807]> : tensor<1xi64>
  %e = "onnx.Slice"(%open, %back, %front, %axis, %back) // expect: float32[n]
  return %e
}

// -----

// Empty ranges.
opset 9
func.func @f(%x: tensor<5 x n x f32>) {
  %a = "onnx.Slice"(%x) {starts = [3], ends = [1]} // expect: float32[0, n]
  %b = "onnx.Slice"(%x) {starts = [7], ends = [9]} // expect: float32[0, n]
  %c = "onnx.Slice"(%x) {starts = [2], ends = [2], axes = [1]} // expect: float32[5, 0]
  return %c
}

// -----

// The standard takes nothing, and ONNX Runtime everything.
func.func @f(%x: tensor<5xf32>) {
  %start = onnx.Constant dense<[4]> : tensor<1xi64>
  %far = onnx.Constant dense<[9223372036854775807]> : tensor<1xi64>
  %axis = onnx.Constant dense<[0]> : tensor<1xi64>
  %back = onnx.Constant dense<[-1]> : tensor<1xi64>
  %y = "onnx.Slice"(%x, %start, %far, %axis, %back) // warning: is not portable
  return %y
}

// -----

func.func @f(%x: tensor<5x5xf32>) {
  %zero = onnx.Constant dense<[0]> : tensor<1xi64>
  %two = onnx.Constant dense<[2]> : tensor<1xi64>
  %pair = onnx.Constant dense<[1, 1]> : tensor<2xi64>
  %scalar = onnx.Constant dense<0> : tensor<i64>
  %a = "onnx.Slice"(%x, %zero, %pair) // error: has 1 `starts` but 2 `ends`
  %b = "onnx.Slice"(%x, %zero, %two, %pair) // error: has 1 `starts` but 2 `axes`
  %c = "onnx.Slice"(%x, %zero, %two, %zero, %pair) // error: has 1 `starts` but 2 `steps`
  %d = "onnx.Slice"(%x, %zero, %two, %two) // error: out of range
  %e = "onnx.Slice"(%x, %pair, %pair, %pair) // error: twice
  %f = "onnx.Slice"(%x, %zero, %two, %zero, %zero) // error: step of zero
  %g = "onnx.Slice"(%x, %scalar, %two) // error: have rank 1
  return %g
}
