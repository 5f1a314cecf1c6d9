// RUN: check
// A 0 copies a size, and a -1 takes the rest, even of two dynamic sizes.
func.func @f(%x: tensor<batch x seq x 12 x f32>) {
  %heads = onnx.Constant dense<[0, 0, 3, -1]> : tensor<4xi64>
  %a = "onnx.Reshape"(%x, %heads) // expect: float32[batch, seq, 3, 4]
  %rows = onnx.Constant dense<[-1, 12]> : tensor<2xi64>
  %b = "onnx.Reshape"(%x, %rows) // expect: float32[batch*seq, 12]
  return %b
}
// requires: batch >= 1
// requires: seq >= 1

// -----

// A target that is computed from the shape.
func.func @f(%x: tensor<batch x seq x 12 x f32>) {
  %front = "onnx.Shape"(%x) {end = 2}
  %back = onnx.Constant dense<[3, 4]> : tensor<2xi64>
  %target = "onnx.Concat"(%front, %back) {axis = 0}
  %y = "onnx.Reshape"(%x, %target) // expect: float32[batch, seq, 3, 4]
  return %y
}

// -----

// A computed 0 would copy another size.
func.func @f(%x: tensor<a x b x f32>) {
  %s = "onnx.Shape"(%x)
  %order = onnx.Constant dense<[1, 0]> : tensor<2xi64>
  %swapped = "onnx.Gather"(%s, %order)
  %y = "onnx.Reshape"(%x, %swapped) // expect: float32[b, a]
  return %y
}
// assumes: a >= 1
// assumes: b >= 1

// -----

// With `allowzero`, a 0 is a size.
func.func @f(%x: tensor<3x0xf32>) {
  %target = onnx.Constant dense<[0, 7]> : tensor<2xi64>
  %y = "onnx.Reshape"(%x, %target) {allowzero = 1} // expect: float32[0, 7]
  %z = "onnx.Reshape"(%x, %target) // error: cannot reshape [3, 0] to [0, 7]
  return %z
}

// -----

// ONNX Runtime runs this on an empty batch, so that is not ruled out.
func.func @f(%x: tensor<batch x 5 x 6 x f32>) {
  %front = "onnx.Shape"(%x) {end = 1}
  %rest = onnx.Constant dense<[-1]> : tensor<1xi64>
  %target = "onnx.Concat"(%front, %rest) {axis = 0}
  %y = "onnx.Reshape"(%x, %target) {allowzero = 1} // expect: float32[batch, 30]
  return %y
}

// -----

// The rest must be whole.
func.func @f(%x: tensor<n x f32>) {
  %target = onnx.Constant dense<[-1, 4]> : tensor<2xi64>
  %y = "onnx.Reshape"(%x, %target) // expect: float32[n // 4, 4]
  return %y
}
// requires: n % 4 == 0

// -----

// Before opset 5, the target is an attribute.
opset 4
func.func @f(%x: tensor<2x6xf32>) {
  %y = "onnx.Reshape"(%x) {shape = [3, -1]} // expect: float32[3, 4]
  return %y
}

// -----

func.func @f(%x: tensor<2x6xf32>, %empty: tensor<0x3xf32>) {
  %matrix = onnx.Constant dense<[[3, 4]]> : tensor<1x2xi64>
  %a = "onnx.Reshape"(%x, %matrix) // error: have rank 1
  %twice = onnx.Constant dense<[-1, -1]> : tensor<2xi64>
  %b = "onnx.Reshape"(%x, %twice) // error: more than one -1
  %below = onnx.Constant dense<[-2, 6]> : tensor<2xi64>
  %c = "onnx.Reshape"(%x, %below) // error: below -1
  %five = onnx.Constant dense<[5, -1]> : tensor<2xi64>
  %d = "onnx.Reshape"(%x, %five) // error: cannot reshape
  %long = onnx.Constant dense<[1, 1, 0]> : tensor<3xi64>
  %e = "onnx.Reshape"(%x, %long) // error: no such axis to copy
  %open = onnx.Constant dense<[0, -1]> : tensor<2xi64>
  %f = "onnx.Reshape"(%empty, %open) {allowzero = 1} // error: cannot reshape
  return %f
}

// -----

// It would work on an empty batch alone.
func.func @f(%x: tensor<batch x 6 x f32>) {
  %target = onnx.Constant dense<[0, 5]> : tensor<2xi64>
  %y = "onnx.Reshape"(%x, %target) // error: only on an empty input
  return %y
}
