// RUN: simplify
// 10*0.7 is 7 in float32, as ONNX Runtime computes it, but floors to 6 when the float32 scale is widened to double.
opset 18
func.func @f(%x: tensor<N x 1 x 10 x 20 x f32>) {
  %sc = onnx.Constant dense<[1.0, 1.0, 0.7, 0.9]> : tensor<4xf32>
  %t = "onnx.Resize"(%x, none, %sc) {mode = "nearest"} // expect: float32[N, 1, 7, 18] // warning: Resize `t` is not portable: 10 scaled by 0.7 is 6 in exact arithmetic and 7 in ONNX Runtime's float32 // warning: Resize `t` is not portable: 20 scaled by 0.9 is 17 in exact arithmetic and 18 in ONNX Runtime's float32
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t) {start = 2}
  return %y, %s
}
//> %sc = onnx.Constant dense<[1.0, 1.0, 0.7, 0.9]> : tensor<4xf32>
//> %s = onnx.Constant dense<[7, 18]> : tensor<2xi64>
//> %t = "onnx.Resize"(%x, none, %sc) {mode = "nearest"}
//> %y = "onnx.Neg"(%t)
//> return %y, %s
