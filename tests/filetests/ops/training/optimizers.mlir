// RUN: check
func.func @f(%rate: tensor<f32>, %step: tensor<i64>, %a: tensor<m x f32>, %b: tensor<n x 2 x f64>) {
  %new_a, %new_b, %state_a, %state_b = "ai.onnx.preview.training.Adagrad"(%rate, %step, %a, %b, %a, %b, %a, %b) // expect: float32[m]; float64[n, 2]; float32[m]; float64[n, 2]
  %x, %mean = "ai.onnx.preview.training.Adam"(%rate, %step, %a, %a, %a) // error: needs 4 operands and 3 results for each tensor
  return %x, %mean
}

// -----

func.func @f(%a: tensor<m x f32>, %b: tensor<n x 2 x f32>) {
  %c = "onnx.Neg"(%a)
  %d = "ai.onnx.preview.training.Gradient"(%a, %b) {xs = ["a"], zs = ["b"], y = "c"} // expect: float32[m]
  return %d
}
