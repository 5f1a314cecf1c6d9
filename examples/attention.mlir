// One attention head as an exporter writes it: every size is measured and computed at run time.
opset 17
func.func @attention(%tokens: tensor<batch x seq x i64>) {
  %words = onnx.Constant dense<[[0.1, 0.2, 0.3, 0.4], [0.5, -0.6, 0.7, 0.8], [0.9, 1.0, -1.1, 1.2]]> : tensor<3x4xf32>
  %places = onnx.Constant dense<0.25> : tensor<16x4xf32>
  %weight = onnx.Constant dense<[[1.0, 0.0, 0.5, 0.0], [0.0, 1.0, 0.0, 0.5], [0.5, 0.0, 1.0, 0.0], [0.0, 0.5, 0.0, 1.0]]> : tensor<4x4xf32>
  %zero = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %first = onnx.Constant dense<[0]> : tensor<1xi64>
  %heads = onnx.Constant dense<[2, 2]> : tensor<2xi64>

  %shape = "onnx.Shape"(%tokens)
  %batch = "onnx.Gather"(%shape, %zero)
  %seq = "onnx.Gather"(%shape, %one)
  %positions = "onnx.Range"(%zero, %seq, %one)
  %word = "onnx.Gather"(%words, %tokens)
  %place = "onnx.Gather"(%places, %positions)
  %hidden = "onnx.Add"(%word, %place)

  %transposed = "onnx.Transpose"(%weight)
  %projected = "onnx.MatMul"(%hidden, %transposed)
  %batch_list = "onnx.Unsqueeze"(%batch, %first)
  %seq_list = "onnx.Unsqueeze"(%seq, %first)
  %target = "onnx.Concat"(%batch_list, %seq_list, %heads) {axis = 0}
  %split = "onnx.Reshape"(%projected, %target)
  %query = "onnx.Transpose"(%split) {perm = [0, 2, 1, 3]}
  %value = "onnx.Transpose"(%split) {perm = [0, 2, 1, 3]}
  %key = "onnx.Transpose"(%value) {perm = [0, 1, 3, 2]}

  %scores = "onnx.MatMul"(%query, %key)
  %shares = "onnx.Softmax"(%scores)
  %kept = "onnx.Dropout"(%shares)
  %mixed = "onnx.MatMul"(%kept, %value)
  %joined = "onnx.Transpose"(%mixed) {perm = [0, 2, 1, 3]}
  %hidden_shape = "onnx.Shape"(%hidden)
  %context = "onnx.Reshape"(%joined, %hidden_shape)
  return %context
}
