// RUN: simplify
// The nodes are stored in reverse order, which the checker rejects but ONNX Runtime runs.
opset 18
func.func @f(%x: tensor<N x 3 x f32>) {
  %k = onnx.Constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %y = "onnx.Neg"(%t) // warning: Neg `y` stands before a node whose result it uses
  %s = "onnx.Shape"(%t)
  %t = "onnx.Concat"(%a, %x) {axis = 0} // expect: float32[2*N, 3]
  %a = "onnx.Mul"(%x, %k2)
  %k2 = "onnx.Add"(%k, %k)
  return %y, %s
}
//> %k2 = onnx.Constant dense<[2.0, 4.0, 6.0]> : tensor<3xf32>
//> %a = "onnx.Mul"(%x, %k2)
//> %t = "onnx.Concat"(%a, %x) {axis = 0}
//> %s = "onnx.Shape"(%t)
//> %y = "onnx.Neg"(%t)
//> return %y, %s
