// RUN: simplify
// Folding DequantizeLinear on int8 weights keeps the values but quadruples the size and loses the quantisation.
opset 18
func.func @f(%x: tensor<N x 2 x f32>) {
  %wq = onnx.Constant dense<[[1, -2, 3], [4, 5, -6]]> : tensor<2x3xi8>
  %sc = onnx.Constant dense<[0.5, 0.25, 2.0]> : tensor<3xf32>
  %zp = onnx.Constant dense<0> : tensor<3xi8>
  %wf = "onnx.DequantizeLinear"(%wq, %sc, %zp) {axis = 1}
  %t = "onnx.MatMul"(%x, %wf) // expect: float32[N, 3]
  %y = "onnx.Relu"(%t)
  return %y
}
// unchanged
