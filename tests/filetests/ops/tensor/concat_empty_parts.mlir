// RUN: check
// ONNX Runtime does not compare an empty part with the others, so this runs where `n` is 1.
func.func @f(%x: tensor<n x 3 x f32>) {
  %zero = onnx.Constant dense<[0]> : tensor<1xi64>
  %one = onnx.Constant dense<[1]> : tensor<1xi64>
  %two = onnx.Constant dense<[2]> : tensor<1xi64>
  %end = onnx.Constant dense<[9223372036854775807]> : tensor<1xi64>
  %even = "onnx.Slice"(%x, %zero, %end, %zero, %two)
  %odd = "onnx.Slice"(%x, %one, %end, %zero, %two)
  %y = "onnx.Concat"(%odd, %even) {axis = 1} // expect: float32[(n + 1) // 2, 6]
  return %y
}
// requires: (n + 1) // 2 == n // 2 or n <= 1

// -----

func.func @f(%none: tensor<5x0xf32>, %x: tensor<1x2xf32>) {
  %y = "onnx.Concat"(%none, %x) {axis = 1} // expect: float32[1, 2] // warning: is not portable
  return %y
}
