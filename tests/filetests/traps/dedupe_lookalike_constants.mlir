// RUN: simplify
// Constants with equal bytes but another shape or type, or +0 against -0, must not be merged.
opset 18
func.func @f(%x: tensor<N x f32>) {
  %row = onnx.Constant dense<[[2.0, 5.0]]> : tensor<1x2xf32>
  %col = onnx.Constant dense<[[2.0], [5.0]]> : tensor<2x1xf32>
  %pz = onnx.Constant dense<0.0> : tensor<1xf32>
  %nz = onnx.Constant dense<-0.0> : tensor<1xf32>
  %iz = onnx.Constant dense<0> : tensor<1xi32>
  %a = "onnx.Mul"(%x, %row)
  %b = "onnx.Mul"(%x, %col)
  %y = "onnx.Sub"(%a, %b) // expect: float32[2, 2]
  %c = "onnx.Div"(%x, %pz)
  %y2 = "onnx.Sign"(%c) // expect: float32[N]
  %d = "onnx.Div"(%x, %nz)
  %y3 = "onnx.Sign"(%d) // expect: float32[N]
  %i = "onnx.Cast"(%x) {to = i32}
  %y4 = "onnx.Max"(%i, %iz) // expect: int32[N]
  return %y, %y2, %y3, %y4
}
// unchanged
