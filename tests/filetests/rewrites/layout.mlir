// RUN: simplify
// A residual block keeps one Transpose at each end, and its constant takes the new layout.
func.func @f(%x: tensor<n x h x w x 2 x f32>, %k: tensor<2x2x1x1xf32>) {
  %slope = onnx.Constant dense<[0.25, 0.5]> : tensor<2xf32>
  %a = "onnx.Transpose"(%x) {perm = [0, 3, 1, 2]}
  %b = "onnx.Conv"(%a, %k)
  %c = "onnx.Transpose"(%b) {perm = [0, 2, 3, 1]}
  %skip = "onnx.PRelu"(%c, %slope)
  %d = "onnx.Transpose"(%skip) {perm = [0, 3, 1, 2]}
  %e = "onnx.Conv"(%d, %k)
  %f = "onnx.Transpose"(%e) {perm = [0, 2, 3, 1]}
  %sum = "onnx.Add"(%f, %skip)
  %y = "onnx.Relu"(%sum)
  return %y
}
//> %constant_12 = onnx.Constant dense<[[[0.25]], [[0.5]]]> : tensor<2x1x1xf32>
//> %a = "onnx.Transpose"(%x) {perm = [0, 3, 1, 2]}
//> %b = "onnx.Conv"(%a, %k)
//> %PRelu_13 = "onnx.PRelu"(%b, %constant_12)
//> %e = "onnx.Conv"(%PRelu_13, %k)
//> %Add_14 = "onnx.Add"(%e, %PRelu_13)
//> %Relu_15 = "onnx.Relu"(%Add_14)
//> %y = "onnx.Transpose"(%Relu_15) {perm = [0, 2, 3, 1]}
//> return %y

// -----

// Moving a Transpose that nothing cancels is no gain.
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %y = "onnx.Relu"(%a)
  return %y
}
// unchanged

// -----

// Nor is it when another operand and another user would each need one.
func.func @f(%x: tensor<n x 2 x h x w x f32>, %z: tensor<n x h x w x 2 x f32>) {
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %b = "onnx.Add"(%a, %z)
  %y = "onnx.Transpose"(%b) {perm = [0, 3, 1, 2]}
  return %y, %b
}
// unchanged

// -----

// Axes and pads follow the layout.
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %pads = onnx.Constant dense<[0, 1, 2, 0, 0, 3, 4, 0]> : tensor<8xi64>
  %from = onnx.Constant dense<[1, 2]> : tensor<2xi32>
  %to = onnx.Constant dense<[5, 6]> : tensor<2xi32>
  %picks = onnx.Constant dense<[1, 0, 0]> : tensor<3xi64>
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %b = "onnx.Pad"(%a, %pads)
  %c = "onnx.Slice"(%b, %from, %to)
  %d, %e = "onnx.Split"(%c) {axis = -1, num_outputs = 2}
  %f = "onnx.Concat"(%e, %d) {axis = 3}
  %g = "onnx.Gather"(%f, %picks) {axis = 3}
  %y = "onnx.Transpose"(%g) {perm = [0, 3, 1, 2]}
  return %y
}
//> %from = onnx.Constant dense<[1, 2]> : tensor<2xi32>
//> %to = onnx.Constant dense<[5, 6]> : tensor<2xi32>
//> %picks = onnx.Constant dense<[1, 0, 0]> : tensor<3xi64>
//> %constant_13 = onnx.Constant dense<[0, 0, 1, 2, 0, 0, 3, 4]> : tensor<8xi64>
//> %constant_15 = onnx.Constant dense<[0, 2]> : tensor<2xi32>
//> %Pad_14 = "onnx.Pad"(%x, %constant_13)
//> %Slice_16 = "onnx.Slice"(%Pad_14, %from, %to, %constant_15)
//> %Split_17, %Split_18 = "onnx.Split"(%Slice_16) {axis = 1, num_outputs = 2}
//> %Concat_19 = "onnx.Concat"(%Split_18, %Split_17) {axis = 1}
//> %y = "onnx.Gather"(%Concat_19, %picks) {axis = 1}
//> return %y

// -----

// They do as attributes too.
opset 9
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %b = "onnx.Pad"(%a) {pads = [0, 1, 2, 0, 0, 3, 4, 0]}
  %c = "onnx.Slice"(%b) {starts = [1], ends = [3], axes = [2]}
  %d = "onnx.ReduceMax"(%c) {axes = [1]}
  %y = "onnx.Transpose"(%d) {perm = [0, 3, 1, 2]}
  return %y
}
//> %Pad_6 = "onnx.Pad"(%x) {pads = [0, 0, 1, 2, 0, 0, 3, 4]}
//> %Slice_7 = "onnx.Slice"(%Pad_6) {starts = [1], ends = [3], axes = [3]}
//> %y = "onnx.ReduceMax"(%Slice_7) {axes = [2]}
//> return %y

// -----

// A mean over the image needs no Transpose after it.
opset 13
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %y = "onnx.ReduceMean"(%a) {axes = [1, 2], keepdims = 0}
  return %y
}
//> %y = "onnx.ReduceMean"(%x) {axes = [2, 3], keepdims = 0}
//> return %y

// -----

// A normalisation stays on the last axis.
opset 13
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %m = "onnx.ReduceMean"(%a) {axes = [-1]}
  %b = "onnx.Sub"(%a, %m)
  %y = "onnx.Transpose"(%b) {perm = [0, 3, 1, 2]}
  return %y
}
// unchanged

// -----

// So does a Softmax.
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %b = "onnx.Softmax"(%a)
  %y = "onnx.Transpose"(%b) {perm = [0, 3, 1, 2]}
  return %y
}
// unchanged

// -----

// A Softmax may move to the last axis.
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %b = "onnx.Softmax"(%a) {axis = 2}
  %y = "onnx.Transpose"(%b) {perm = [0, 3, 1, 2]}
  return %y
}
//> %y = "onnx.Softmax"(%x) {axis = 3}
//> return %y

// -----

// Before opset 13 this Softmax covers two axes, which would not stay together.
opset 11
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %b = "onnx.Softmax"(%a) {axis = 2}
  %y = "onnx.Transpose"(%b) {perm = [0, 3, 1, 2]}
  return %y
}
// unchanged

// -----

// The scales of a Resize follow.
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %scales = onnx.Constant dense<[1.0, 2.0, 3.0, 1.0]> : tensor<4xf32>
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %b = "onnx.Resize"(%a, none, %scales) {mode = "linear"}
  %y = "onnx.Transpose"(%b) {perm = [0, 3, 1, 2]}
  return %y
}
//> %constant_5 = onnx.Constant dense<[1.0, 1.0, 2.0, 3.0]> : tensor<4xf32>
//> %y = "onnx.Resize"(%x, none, %constant_5) {mode = "linear"}
//> return %y

// -----

// A Resize stays with its channels first, where runtimes have every mode.
func.func @f(%x: tensor<n x h x w x 2 x f32>) {
  %scales = onnx.Constant dense<[1.0, 1.0, 2.0, 2.0]> : tensor<4xf32>
  %a = "onnx.Transpose"(%x) {perm = [0, 3, 1, 2]}
  %b = "onnx.Resize"(%a, none, %scales) {mode = "cubic"}
  %y = "onnx.Transpose"(%b) {perm = [0, 2, 3, 1]}
  return %y
}
// unchanged

// -----

// The axis of a scale follows.
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %s = onnx.Constant dense<[0.5, 0.25]> : tensor<2xf32>
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %q = "onnx.QuantizeLinear"(%a, %s) {axis = 3}
  %b = "onnx.DequantizeLinear"(%q, %s) {axis = -1}
  %y = "onnx.Transpose"(%b) {perm = [0, 3, 1, 2]}
  return %y
}
//> %s = onnx.Constant dense<[0.5, 0.25]> : tensor<2xf32>
//> %QuantizeLinear_6 = "onnx.QuantizeLinear"(%x, %s) {axis = 1}
//> %y = "onnx.DequantizeLinear"(%QuantizeLinear_6, %s) {axis = 1}
//> return %y

// -----

// A sum in another order could cross a step of the quantiser.
func.func @f(%x: tensor<n x 2 x h x w x f32>) {
  %s = onnx.Constant dense<0.5> : tensor<f32>
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %a = "onnx.Transpose"(%x) {perm = [0, 2, 3, 1]}
  %b = "onnx.ReduceSum"(%a, %axes)
  %c = "onnx.Transpose"(%b) {perm = [0, 3, 1, 2]}
  %y = "onnx.QuantizeLinear"(%c, %s)
  return %y
}
// unchanged

// -----

// A Pad moves next to the Conv that can take it in.
func.func @f(%x: tensor<n x h x w x 2 x f32>, %k: tensor<2x2x1x1xf32>) {
  %pads = onnx.Constant dense<[0, 1, 2, 0, 0, 3, 4, 0]> : tensor<8xi64>
  %a = "onnx.Pad"(%x, %pads)
  %b = "onnx.Transpose"(%a) {perm = [0, 3, 1, 2]}
  %y = "onnx.Conv"(%b, %k)
  return %y
}
//> %Transpose_6 = "onnx.Transpose"(%x) {perm = [0, 3, 1, 2]}
//> %y = "onnx.Conv"(%Transpose_6, %k) {pads = [1, 2, 3, 4]}
//> return %y

// -----

// A tensor that meets its own transpose.
func.func @f(%x: tensor<n x n x f32>) {
  %a = "onnx.Transpose"(%x) {perm = [1, 0]}
  %b = "onnx.Relu"(%a)
  %c = "onnx.Transpose"(%b) {perm = [1, 0]}
  %d = "onnx.Sub"(%b, %c)
  %y = "onnx.Transpose"(%d) {perm = [1, 0]}
  return %y
}
//> %Relu_6 = "onnx.Relu"(%x)
//> %Transpose_7 = "onnx.Transpose"(%Relu_6) {perm = [1, 0]}
//> %y = "onnx.Sub"(%Relu_6, %Transpose_7)
//> return %y

// -----

// RUN: simplify --nchw x,y
// New layouts at both ends cancel the model's own Transposes.
func.func @f(%x: tensor<n x h x w x 2 x f32>, %k: tensor<2x2x1x1xf32>) {
  %a = "onnx.Transpose"(%x) {perm = [0, 3, 1, 2]}
  %b = "onnx.Conv"(%a, %k)
  %c = "onnx.Transpose"(%b) {perm = [0, 2, 3, 1]}
  %y = "onnx.Relu"(%c)
  return %y
}
//> func.func @main_graph(%x: tensor<n x 2 x h x w x f32>, %k: tensor<2x2x1x1xf32>) {
//>   %b = "onnx.Conv"(%x, %k)
//>   %y = "onnx.Relu"(%b)
//>   return %y
//> }

// -----

// RUN: simplify --nhwc x
// An input with its channels last.
func.func @f(%x: tensor<n x 2 x h x w x f32>, %k: tensor<2x2x1x1xf32>) {
  %y = "onnx.Conv"(%x, %k)
  return %y
}
//> func.func @main_graph(%x: tensor<n x h x w x 2 x f32>, %k: tensor<2x2x1x1xf32>) {
//>   %Transpose_3 = "onnx.Transpose"(%x) {perm = [0, 3, 1, 2]}
//>   %y = "onnx.Conv"(%Transpose_3, %k)
//>   return %y
//> }
