// RUN: simplify
// A Loop body input reuses the name of an outer constant, which the specification forbids but ONNX Runtime runs, so it must not be folded as that constant.
// warning: `k` in a subgraph of Loop `t` hides an outer value of that name
opset 18
func.func @f(%x: tensor<2xf32>, %n: tensor<i64>) {
  %k = onnx.Constant dense<[10.0, 20.0]> : tensor<2xf32>
  %go = onnx.Constant dense<true> : tensor<i1>
  %s0 = "onnx.Add"(%x, %k)
  %t = "onnx.Loop"(%n, %go, %s0) ({ // expect: float32[2]
  ^bb0(%i: tensor<i64>, %ci: tensor<i1>, %k: tensor<2xf32>):
    %co = "onnx.Identity"(%ci)
    %o = "onnx.Add"(%k, %k)
    onnx.Yield %co, %o
  })
  %y = "onnx.Neg"(%t)
  return %y
}
//> %k = onnx.Constant dense<[10.0, 20.0]> : tensor<2xf32>
//> %go = onnx.Constant dense<true> : tensor<i1>
//> %s0 = "onnx.Add"(%x, %k)
//> %t = "onnx.Loop"(%n, %go, %s0) ({
//> ^bb0(%i: tensor<i64>, %ci: tensor<i1>, %k_1: tensor<2xf32>):
//>   %o = "onnx.Add"(%k_1, %k_1)
//>   %co = "onnx.Identity"(%go)
//>   onnx.Yield %co, %o
//> })
//> %y = "onnx.Neg"(%t)
//> return %y
