// RUN: check
func.func @f(%x: tensor<batch x 3 x h x w x f32>) {
  %deep = "onnx.SpaceToDepth"(%x) {blocksize = 2} // expect: float32[batch, 12, h // 2, w // 2]
  %wide = "onnx.DepthToSpace"(%deep) {blocksize = 2} // expect: float32[batch, 3, h, w]
  return %wide
}
// requires: h % 2 == 0
// requires: w % 2 == 0

// -----

func.func @f(%x: tensor<h x w x 3 x f32>, %like: tensor<a x b x f32>) {
  %s = "onnx.Shape"(%like)
  %y = "onnx.CenterCropPad"(%x, %s) {axes = [1, 0]} // expect: float32[b, a, 3]
  return %y
}

// -----

func.func @f(%x: tensor<steps x batch x f32>) {
  %lengths = onnx.Constant dense<[4, 1]> : tensor<2xi64>
  %y = "onnx.ReverseSequence"(%x, %lengths) // expect: float32[steps, 2]
  return %y
}
// requires: batch == 2
// requires: steps >= 4

// -----

func.func @f(%x: tensor<1x3x4x5xf32>) {
  %a = "onnx.DepthToSpace"(%x) {blocksize = 2} // error: a multiple of 4 channels
  %b = "onnx.SpaceToDepth"(%x) {blocksize = 2} // error: a multiple of 2 columns
  %c = "onnx.SpaceToDepth"(%x) {blocksize = 0} // error: must be positive
  %lengths = onnx.Constant dense<[1, 2, 1]> : tensor<3xi64>
  %d = "onnx.CenterCropPad"(%x, %lengths) // error: needs `shape` to be [4]
  %e = "onnx.ReverseSequence"(%x, %lengths) // error: but 1 time steps
  %f = "onnx.ReverseSequence"(%x, %lengths) {time_axis = 1} // error: one must be 0 and the other 1
  return %f
}
