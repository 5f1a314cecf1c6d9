// RUN: simplify
// An Identity result and an initializer are used only two subgraph levels down, so they are neither dead nor freely renamable.
opset 18
func.func @f(%x: tensor<N x f32>, %c: tensor<i1>, %d: tensor<i1>) {
  %k = onnx.Constant dense<3.0> : tensor<1xf32>
  %r = "onnx.Relu"(%x)
  %u = "onnx.Identity"(%r)
  %t = "onnx.If"(%c) ({ // expect: float32[unknown_1]
    %o1 = "onnx.If"(%d) ({
      %p1 = "onnx.Mul"(%u, %k)
      onnx.Yield %p1
    }, {
      %p2 = "onnx.Identity"(%u)
      onnx.Yield %p2
    })
    onnx.Yield %o1
  }, {
    %o2 = "onnx.Concat"(%x, %x) {axis = 0}
    onnx.Yield %o2
  })
  %y = "onnx.Neg"(%t)
  return %y
}
//> %k = onnx.Constant dense<3.0> : tensor<1xf32>
//> %r = "onnx.Relu"(%x)
//> %t = "onnx.If"(%c) ({
//>   %o1 = "onnx.If"(%d) ({
//>     %p1 = "onnx.Mul"(%r, %k)
//>     onnx.Yield %p1
//>   }, {
//>     %p2 = "onnx.Identity"(%r)
//>     onnx.Yield %p2
//>   })
//>   onnx.Yield %o1
//> }, {
//>   %o2 = "onnx.Concat"(%x, %x) {axis = 0}
//>   onnx.Yield %o2
//> })
//> %y = "onnx.Neg"(%t)
//> return %y
