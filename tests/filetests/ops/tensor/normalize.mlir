// RUN: print --short --normalize
// Axes are positive, and defaults are explicit.
func.func @f(%x: tensor<1x6xf32>) {
  %a = "onnx.Transpose"(%x)
  %b = "onnx.Flatten"(%x) {axis = -1}
  %back = onnx.Constant dense<[-2]> : tensor<1xi64>
  %c = "onnx.Squeeze"(%x, %back)
  %d = "onnx.Squeeze"(%x)
  %around = onnx.Constant dense<[-1, 0]> : tensor<2xi64>
  %e = "onnx.Unsqueeze"(%x, %around)
  %f = "onnx.Concat"(%x, %x) {axis = -1}
  %g, %h = "onnx.Split"(%x) {axis = -1, num_outputs = 2}
  %i = "onnx.Gather"(%x, %back) {axis = -1}
  %s = "onnx.Shape"(%x)
  %j = "onnx.ConstantOfShape"(%s)
  return %j
}
//> func.func @main_graph(%x: tensor<1x6xf32>) {
//>   %back = onnx.Constant dense<-2> : tensor<1xi64>
//>   %around = onnx.Constant dense<[-1, 0]> : tensor<2xi64>
//>   %a = "onnx.Transpose"(%x) {perm = [1, 0]} // [6, 1]
//>   %b = "onnx.Flatten"(%x) {axis = 1} // [1, 6]
//>   %c = "onnx.Squeeze"(%x, %back) {axes = [0]} // [6]
//>   %d = "onnx.Squeeze"(%x) {axes = [0]} // [6]
//>   %e = "onnx.Unsqueeze"(%x, %around) {axes = [0, 3]} // [1, 1, 6, 1]
//>   %f = "onnx.Concat"(%x, %x) {axis = 1} // [1, 12]
//>   %g, %h = "onnx.Split"(%x) {axis = 1, num_outputs = 2, split = [3, 3]} // [1, 3], [1, 3]
//>   %i = "onnx.Gather"(%x, %back) {axis = 1} // [1, 1]
//>   %s = "onnx.Shape"(%x) {start = 0} // [2]
//>   %j = "onnx.ConstantOfShape"(%s) {value = dense<0.0> : tensor<1xf32>} // [1, 6]
//>   return %j
//> }

// -----

// Slice has its axes and steps, and its bounds are clamped.
func.func @f(%x: tensor<5x6xf32>) {
  %starts = onnx.Constant dense<[-2, -99]> : tensor<2xi64>
  %ends = onnx.Constant dense<[99, -1]> : tensor<2xi64>
  %y = "onnx.Slice"(%x, %starts, %ends)
  return %y
}
//> func.func @main_graph(%x: tensor<5x6xf32>) {
//>   %starts = onnx.Constant dense<[-2, -99]> : tensor<2xi64>
//>   %ends = onnx.Constant dense<[99, -1]> : tensor<2xi64>
//>   %y = "onnx.Slice"(%x, %starts, %ends) {axes = [0, 1], ends = [5, 5], starts = [3, 0], steps = [1, 1]} // [2, 5]
//>   return %y
//> }

// -----

// Pads and their value are known, from operands as from attributes.
func.func @f(%x: tensor<5x6xf32>) {
  %pads = onnx.Constant dense<[1, -2]> : tensor<2xi64>
  %value = onnx.Constant dense<0.5> : tensor<f32>
  %axes = onnx.Constant dense<[-1]> : tensor<1xi64>
  %y = "onnx.Pad"(%x, %pads, %value, %axes)
  return %y
}
//> func.func @main_graph(%x: tensor<5x6xf32>) {
//>   %pads = onnx.Constant dense<[1, -2]> : tensor<2xi64>
//>   %value = onnx.Constant dense<0.5> : tensor<f32>
//>   %axes = onnx.Constant dense<-1> : tensor<1xi64>
//>   %y = "onnx.Pad"(%x, %pads, %value, %axes) {mode = "constant", pads = [0, 1, 0, -2], value = dense<0.5> : tensor<f32>} // [5, 5]
//>   return %y
//> }

// -----

opset 10
func.func @f(%x: tensor<5x6xf32>) {
  %y = "onnx.Pad"(%x) {pads = [0, 1, 0, -2], value = 0.5}
  return %y
}
//> func.func @main_graph(%x: tensor<5x6xf32>) {
//>   %y = "onnx.Pad"(%x) {mode = "constant", pads = [0, 1, 0, -2], value = dense<0.5> : tensor<f32>} // [5, 5]
//>   return %y
//> }
