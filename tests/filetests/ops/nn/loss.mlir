// RUN: check
func.func @f(%x: tensor<batch x 10 x seq x f32>, %labels: tensor<batch x seq x i64>, %weights: tensor<10xf32>) {
  %each = "onnx.NegativeLogLikelihoodLoss"(%x, %labels, %weights) {reduction = "none"} // expect: float32[batch, seq]
  %mean, %logs = "onnx.SoftmaxCrossEntropyLoss"(%x, %labels) // expect: float32[]; float32[batch, 10, seq]
  return %each, %mean, %logs
}

// -----

func.func @f(%x: tensor<2x10xf32>, %deep: tensor<2x1xi64>, %more: tensor<3xi64>, %labels: tensor<2xi64>, %weights: tensor<1x10xf32>) {
  %a = "onnx.NegativeLogLikelihoodLoss"(%x, %deep) // error: needs `target` to have rank 1
  %b = "onnx.NegativeLogLikelihoodLoss"(%x, %more) // error: needs `target` to be [2]
  %c = "onnx.SoftmaxCrossEntropyLoss"(%x, %labels, %weights) // error: needs `weights` to have rank 1
  %d = "onnx.SoftmaxCrossEntropyLoss"(%x, %labels) {reduction = "max"} // error: must be one of: mean, sum, none
  return %a, %b, %c, %d
}

// -----

// ONNX Runtime runs this.
func.func @f(%x: tensor<2x10xf32>, %fewer: tensor<1xi64>) {
  %y = "onnx.SoftmaxCrossEntropyLoss"(%x, %fewer) // warning: one label for each position
  return %y
}

// -----

func.func @f() {
  %x = onnx.Constant dense<0.0> : tensor<1x2xf32>
  %label = onnx.Constant dense<[2]> : tensor<1xi64>
  %y = "onnx.NegativeLogLikelihoodLoss"(%x, %label) // error: has the label 2, but there are 2 classes
  return %y
}
