// RUN: check
// The exported form of a conditional squeeze has branches of different rank.
opset 18
func.func @f(%x: tensor<N x L x f32>) {
  %one = onnx.Constant dense<1> : tensor<1xi64>
  %m1 = onnx.Constant dense<-1> : tensor<1xi64>
  %l = "onnx.Shape"(%x) {start = 1}
  %c = "onnx.Equal"(%l, %one)
  %t = "onnx.If"(%c) ({ // expect: float32[*]
    %o1 = "onnx.Squeeze"(%x, %one)
    onnx.Yield %o1
  }, {
    %o2 = "onnx.Identity"(%x)
    onnx.Yield %o2
  })
  %y = "onnx.Reshape"(%t, %m1)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
