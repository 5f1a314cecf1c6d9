// RUN: simplify --opset 18
// Attributes become operands.
opset 9
func.func @f(%x: tensor<n x 6 x f32>) {
  %cut = "onnx.Slice"(%x) {starts = [1], ends = [5], axes = [1]}
  %padded = "onnx.Pad"(%cut) {pads = [0, 1, 0, 1], value = 2.0 : f32}
  %clipped = "onnx.Clip"(%padded) {max = 6.0 : f32}
  %y = "onnx.ReduceMax"(%clipped) {axes = [1]}
  return %y
}

// -----

// An old Softmax covers all axes from its own on.
opset 11
func.func @f(%x: tensor<n x 3 x 4 x f32>) {
  %y = "onnx.Softmax"(%x)
  return %y
}

// -----

// With one long axis among them, only the default has to be spelt out.
opset 11
func.func @f(%x: tensor<n x 3 x 1 x f32>) {
  %y = "onnx.Softmax"(%x)
  return %y
}

// -----

// The old defaults are spelt out.
opset 9
func.func @f(%x: tensor<n x 4 x h x w x f32>) {
  %scales = "onnx.Constant"() {value = dense<[1.0, 1.0, 2.0, 2.0]> : tensor<4xf32>}
  %large = "onnx.Upsample"(%x, %scales)
  %a, %b = "onnx.Split"(%large) {axis = 1}
  return %a, %b
}

// -----

// RUN: simplify --opset 12
// A new Softmax covers one axis, which has to be the last.
opset 13
func.func @f(%x: tensor<n x 3 x 4 x f32>) {
  %y = "onnx.Softmax"(%x) {axis = 1}
  return %y
}

// -----

// A target that is 0 only where the operand is needs no `allowzero`.
opset 20
func.func @f(%x: tensor<n x m x 6 x f32>) {
  %front = "onnx.Shape"(%x) {end = 2}
  %back = "onnx.Constant"() {value = dense<[2, 3]> : tensor<2xi64>}
  %target = "onnx.Concat"(%front, %back) {axis = 0}
  %y = "onnx.Reshape"(%x, %target) {allowzero = 1}
  return %y
}

// -----

// Operators that the opset lacks are written out.
opset 23
func.func @f(%x: tensor<n x 4 x f32>, %scale: tensor<4xf32>) {
  %normal = "onnx.RMSNormalization"(%x, %scale)
  %y = "onnx.HardSwish"(%normal)
  return %y
}

// -----

// A node without an older form is no obstacle if it folds.
opset 18
func.func @f(%x: tensor<2xi32>) {
  %bits = "onnx.Constant"() {value = dense<[0, 5]> : tensor<2xi32>}
  %flipped = "onnx.BitwiseNot"(%bits)
  %y = "onnx.Add"(%x, %flipped)
  return %y
}
