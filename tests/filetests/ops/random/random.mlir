// RUN: check
// Nothing random has known contents, even with a seed and constant operands.
func.func @f(%x: tensor<n x c x f32>) {
  %half = onnx.Constant dense<0.5> : tensor<2xf32>
  %a = "onnx.RandomNormal"() {shape = [2, 3], seed = 1.0} // expect: float32[2, 3] = ?
  %b = "onnx.RandomUniformLike"(%x) {dtype = 11} // expect: float64[n, c]
  %c = "onnx.Bernoulli"(%half) {seed = 1.0} // expect: float32[2] = ?
  %d = "onnx.Multinomial"(%x) {sample_size = 5} // expect: int32[n, 5]
  return %a, %b, %c, %d
}
// requires: c >= 1

// -----

// Dropout is the identity unless it may be in training mode.
func.func @f(%mode: tensor<i1>) {
  %x = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %yes = onnx.Constant dense<true> : tensor<i1>
  %all = onnx.Constant dense<1.0> : tensor<f32>
  %a, %mask = "onnx.Dropout"(%x) // expect: float32[2] = [1.0, 2.0]; bool[2] = [true, true]
  %b = "onnx.Dropout"(%x, none, %yes) // expect: float32[2] = ?
  %c = "onnx.Dropout"(%x, none, %mode) // expect: float32[2] = ?
  %d = "onnx.Dropout"(%x, %all, %yes) // error: less than 1
  %e = "onnx.RandomNormal"() {shape = [-1]} // error: negative size
  return %a, %mask, %b, %c, %d, %e
}
