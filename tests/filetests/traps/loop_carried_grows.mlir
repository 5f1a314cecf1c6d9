// RUN: infer
// The loop-carried tensor grows each iteration, so its first shape holds neither in the body nor afterwards.
opset 18
func.func @f(%x: tensor<1x2xf32>, %n: tensor<i64>) {
  %go = onnx.Constant dense<true> : tensor<i1>
  %t = "onnx.Loop"(%n, %go, %x) ({ // expect: float32[max(unknown_0, 0) + 1, 2]
  ^bb0(%i: tensor<i64>, %ci: tensor<i1>, %acc: tensor<?x2xf32>):
    %co = "onnx.Identity"(%ci)
    %sz = "onnx.Size"(%acc)
    %f = "onnx.Cast"(%sz) {to = f32}
    %row = "onnx.Mul"(%x, %f)
    %o = "onnx.Concat"(%acc, %row) {axis = 0}
    onnx.Yield %co, %o
  })
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
