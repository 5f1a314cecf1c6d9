// RUN: simplify
// Two Convs share weights but feed different BatchNormalizations, so fusing must not edit the weights in place.
opset 18
func.func @f(%x: tensor<N x 2 x H x W x f32>, %z: tensor<N x 2 x H x W x f32>) {
  %w = onnx.Constant dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]]]> : tensor<2x2x1x1xf32>
  %cb = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %pg = onnx.Constant dense<[4.0, 6.0]> : tensor<2xf32>
  %pb = onnx.Constant dense<[1.0, 0.0]> : tensor<2xf32>
  %pm = onnx.Constant dense<[0.0, 1.0]> : tensor<2xf32>
  %pv = onnx.Constant dense<[3.0, 3.0]> : tensor<2xf32>
  %qg = onnx.Constant dense<[1.0, 8.0]> : tensor<2xf32>
  %qb = onnx.Constant dense<[0.0, 3.0]> : tensor<2xf32>
  %qm = onnx.Constant dense<[2.0, 0.0]> : tensor<2xf32>
  %qv = onnx.Constant dense<[3.5, 15.5]> : tensor<2xf32>
  %a = "onnx.Conv"(%x, %w, %cb)
  %b = "onnx.Conv"(%z, %w, %cb)
  %c = "onnx.BatchNormalization"(%a, %pg, %pb, %pm, %pv) {epsilon = 1.0}
  %d = "onnx.BatchNormalization"(%b, %qg, %qb, %qm, %qv) {epsilon = 0.5}
  %y = "onnx.Mul"(%c, %d) // expect: float32[N, 2, H, W]
  return %y
}
//> %pv = onnx.Constant dense<[3.0, 3.0]> : tensor<2xf32>
//> %constant_17 = onnx.Constant dense<[[[[2.0]], [[4.0]]], [[[9.0]], [[12.0]]]]> : tensor<2x2x1x1xf32>
//> %constant_21 = onnx.Constant dense<[[[[0.5]], [[1.0]]], [[[6.0]], [[8.0]]]]> : tensor<2x2x1x1xf32>
//> %constant_24 = onnx.Constant dense<[-0.5, 7.0]> : tensor<2xf32>
//> %c = "onnx.Conv"(%x, %constant_17, %pv)
//> %d = "onnx.Conv"(%z, %constant_21, %constant_24)
//> %y = "onnx.Mul"(%c, %d)
//> return %y
