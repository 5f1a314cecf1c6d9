// RUN: check
// Scan reads axis 1 backwards, writes its stacked output on axis 1 and captures an outer value.
opset 18
func.func @f(%x: tensor<N x L x 2 x f32>, %h0: tensor<N x 2 x f32>) {
  %k = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %k2 = "onnx.Add"(%k, %k)
  %hn, %t = "onnx.Scan"(%h0, %x) ({ // expect: float32[N, 2]; float32[N, L, 2]
  ^bb0(%hp: tensor<?x2xf32>, %e: tensor<?x2xf32>):
    %hq = "onnx.Add"(%hp, %e)
    %o = "onnx.Mul"(%hq, %k2)
    onnx.Yield %hq, %o
  }) {num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1], scan_output_axes = [1]}
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
