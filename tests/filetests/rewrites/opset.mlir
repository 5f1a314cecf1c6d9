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
//> %constant_5_opset10 = onnx.Constant dense<1> : tensor<1xi64>
//> %constant_6_opset10 = onnx.Constant dense<5> : tensor<1xi64>
//> %constant_8_opset11 = onnx.Constant dense<2.0> : tensor<f32>
//> %constant_9_opset11 = onnx.Constant dense<[0, 1, 0, 1]> : tensor<4xi64>
//> %constant_10_opset11 = onnx.Constant dense<6.0> : tensor<f32>
//> %cut = "onnx.Slice"(%x, %constant_5_opset10, %constant_6_opset10, %constant_5_opset10)
//> %padded = "onnx.Pad"(%cut, %constant_9_opset11, %constant_8_opset11)
//> %clipped = "onnx.Clip"(%padded, none, %constant_10_opset11)
//> %y = "onnx.ReduceMax"(%clipped, %constant_5_opset10)
//> return %y

// -----

// An old Softmax covers all axes from its own on.
opset 11
func.func @f(%x: tensor<n x 3 x 4 x f32>) {
  %y = "onnx.Softmax"(%x)
  return %y
}
//> %constant_7 = onnx.Constant dense<[0, 3, 4]> : tensor<3xi64>
//> %Flatten_2_opset13 = "onnx.Flatten"(%x) {axis = 1}
//> %Softmax_3_opset13 = "onnx.Softmax"(%Flatten_2_opset13) {axis = -1}
//> %y = "onnx.Reshape"(%Softmax_3_opset13, %constant_7)
//> return %y

// -----

// With one long axis among them, only the default has to be spelt out.
opset 11
func.func @f(%x: tensor<n x 3 x 1 x f32>) {
  %y = "onnx.Softmax"(%x)
  return %y
}
//> %y = "onnx.Softmax"(%x) {axis = 1}
//> return %y

// -----

// The old defaults are spelt out.
opset 9
func.func @f(%x: tensor<n x 4 x h x w x f32>) {
  %scales = "onnx.Constant"() {value = dense<[1.0, 1.0, 2.0, 2.0]> : tensor<4xf32>}
  %large = "onnx.Upsample"(%x, %scales)
  %a, %b = "onnx.Split"(%large) {axis = 1}
  return %a, %b
}
//> %scales = onnx.Constant dense<[1.0, 1.0, 2.0, 2.0]> : tensor<4xf32>
//> %large = "onnx.Resize"(%x, none, %scales) {nearest_mode = "floor", coordinate_transformation_mode = "asymmetric"}
//> %a, %b = "onnx.Split"(%large) {axis = 1, num_outputs = 2}
//> return %a, %b

// -----

// RUN: simplify --opset 12
// A new Softmax covers one axis, which has to be the last.
opset 13
func.func @f(%x: tensor<n x 3 x 4 x f32>) {
  %y = "onnx.Softmax"(%x) {axis = 1}
  return %y
}
//> %Transpose_2_opset12 = "onnx.Transpose"(%x) {perm = [0, 2, 1]}
//> %Softmax_3_opset12 = "onnx.Softmax"(%Transpose_2_opset12) {axis = 2}
//> %y = "onnx.Transpose"(%Softmax_3_opset12) {perm = [0, 2, 1]}
//> return %y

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
//> %constant_10 = onnx.Constant dense<[0, 0, 2, 3]> : tensor<4xi64>
//> %y = "onnx.Reshape"(%x, %constant_10)
//> return %y

// -----

// Operators that the opset lacks are written out.
opset 23
func.func @f(%x: tensor<n x 4 x f32>, %scale: tensor<4xf32>) {
  %normal = "onnx.RMSNormalization"(%x, %scale)
  %y = "onnx.HardSwish"(%normal)
  return %y
}
//> %constant_4_opset22 = onnx.Constant dense<1.0e-5> : tensor<f32>
//> %Mul_5_opset22 = "onnx.Mul"(%x, %x)
//> %ReduceMean_7_opset22 = "onnx.ReduceMean"(%Mul_5_opset22) {axes = [-1]}
//> %Add_8_opset22 = "onnx.Add"(%ReduceMean_7_opset22, %constant_4_opset22)
//> %Sqrt_9_opset22 = "onnx.Sqrt"(%Add_8_opset22)
//> %Div_10_opset22 = "onnx.Div"(%x, %Sqrt_9_opset22)
//> %normal = "onnx.Mul"(%Div_10_opset22, %scale)
//> %HardSigmoid_12_opset13 = "onnx.HardSigmoid"(%normal) {alpha = 0.16666667, beta = 0.5}
//> %y = "onnx.Mul"(%normal, %HardSigmoid_12_opset13)
//> return %y

// -----

// A node without an older form is no obstacle if it folds.
opset 18
func.func @f(%x: tensor<2xi32>) {
  %bits = "onnx.Constant"() {value = dense<[0, 5]> : tensor<2xi32>}
  %flipped = "onnx.BitwiseNot"(%bits)
  %y = "onnx.Add"(%x, %flipped)
  return %y
}
//> %flipped = onnx.Constant dense<[-1, -6]> : tensor<2xi32>
//> %y = "onnx.Add"(%x, %flipped)
//> return %y
