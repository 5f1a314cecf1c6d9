// RUN: check
// An RNN has one gate, and its hidden size may come from R.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 5 x 4 x f32>, %r: tensor<1 x 5 x 5 x f32>) {
  %y, %y1 = "onnx.RNN"(%x, %w, %r)
  // expect: float32[seq, 1, batch, 5]; float32[1, batch, 5]
  return %y, %y1
}

// -----

// A GRU has three gates. Here the batch comes first.
func.func @f(%x: tensor<batch x seq x 4 x f32>, %w: tensor<2 x 15 x 4 x f32>, %r: tensor<2 x 15 x 5 x f32>, %b: tensor<2 x 30 x f32>, %h: tensor<batch x 2 x 5 x f32>) {
  %y, %y1 = "onnx.GRU"(%x, %w, %r, %b, none, %h) {layout = 1, direction = "bidirectional"}
  // expect: float32[batch, seq, 2, 5]; float32[batch, 2, 5]
  return %y, %y1
}

// -----

// An LSTM has four. A fixed initial state fixes the batch.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 20 x 4 x f32>, %r: tensor<1 x 20 x 5 x f32>, %h: tensor<1 x 1 x 5 x f32>) {
  %y, %y1, %y2 = "onnx.LSTM"(%x, %w, %r, none, none, %h) {hidden_size = 5}
  // expect: float32[seq, 1, 1, 5]; float32[1, 1, 5]; float32[1, 1, 5]
  return %y, %y1, %y2
}
// requires: batch == 1

// -----

// Without a shape for R, the hidden size comes from W.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 20 x 4 x f32>, %r: tensor<*xf32>) {
  %y = "onnx.LSTM"(%x, %w, %r)
  // expect: float32[seq, 1, batch, 5]
  return %y
}

// -----

// The first version of GRU misspells its default direction.
opset 1
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 15 x 4 x f32>, %r: tensor<1 x 15 x 5 x f32>) {
  %y, %y1 = "onnx.GRU"(%x, %w, %r)
  // expect: float32[seq, 1, batch, 5]; float32[1, batch, 5]
  return %y, %y1
}

// -----

// Each result is optional.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1x20x4xf32>, %r: tensor<1x20x5xf32>) {
  _, _, %c = "onnx.LSTM"(%x, %w, %r) // expect: float32[1, batch, 5]
  return %c
}

// -----

// X has rank 3.
func.func @f(%x: tensor<seq x 4 x f32>, %w: tensor<1 x 5 x 4 x f32>, %r: tensor<1 x 5 x 5 x f32>) {
  %y = "onnx.RNN"(%x, %w, %r)
  // error: needs `X` to have rank 3
  return %y
}

// -----

// So has W.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<5 x 4 x f32>, %r: tensor<1 x 5 x 5 x f32>) {
  %y = "onnx.RNN"(%x, %w, %r)
  // error: needs `W` to have rank 3
  return %y
}

// -----

// And R.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 5 x 4 x f32>, %r: tensor<5 x 5 x f32>) {
  %y = "onnx.RNN"(%x, %w, %r)
  // error: needs `R` to have rank 3
  return %y
}

// -----

// A GRU's weights in an LSTM.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 15 x 4 x f32>, %r: tensor<1 x 15 x 5 x f32>) {
  %y = "onnx.LSTM"(%x, %w, %r) {hidden_size = 5}
  // error: needs `W` to be [1, 20, 4]
  return %y
}

// -----

// Two directions need two sets of weights.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 15 x 4 x f32>, %r: tensor<1 x 15 x 5 x f32>) {
  %y = "onnx.GRU"(%x, %w, %r) {direction = "bidirectional"}
  // error: needs `W` to be [2, 15, 4]
  return %y
}

// -----

// An unknown direction.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 5 x 4 x f32>, %r: tensor<1 x 5 x 5 x f32>) {
  %y = "onnx.RNN"(%x, %w, %r) {direction = "sideways"}
  // error: must be one of: forward, reverse, bidirectional
  return %y
}

// -----

// W takes as many features as X has.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 5 x 3 x f32>, %r: tensor<1 x 5 x 5 x f32>) {
  %y = "onnx.RNN"(%x, %w, %r)
  // error: the features of `X` (4)
  return %y
}

// -----

// The bias has a half for W and a half for R.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 15 x 4 x f32>, %r: tensor<1 x 15 x 5 x f32>, %b: tensor<1 x 15 x f32>) {
  %y = "onnx.GRU"(%x, %w, %r, %b)
  // error: needs `B` to be [1, 30]
  return %y
}

// -----

// No sequence is longer than X.
func.func @f(%x: tensor<3 x 2 x 4 x f32>, %w: tensor<1 x 5 x 4 x f32>, %r: tensor<1 x 5 x 5 x f32>) {
  %n = onnx.Constant dense<[3, 4]> : tensor<2 x i32>
  %y = "onnx.RNN"(%x, %w, %r, none, %n)
  // error: has the sequence length 4, but `X` has 3 steps
  return %y
}

// -----

// An LSTM has three activations.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 20 x 4 x f32>, %r: tensor<1 x 20 x 5 x f32>) {
  %y = "onnx.LSTM"(%x, %w, %r) {activations = ["Tanh"]}
  // error: needs 3 `activations`
  return %y
}

// -----

// An unknown activation.
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1 x 5 x 4 x f32>, %r: tensor<1 x 5 x 5 x f32>) {
  %y = "onnx.RNN"(%x, %w, %r) {activations = ["Cube"]}
  // error: unknown activation `Cube`
  return %y
}

// -----

// RUN: print --short --normalize
func.func @f(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1x15x4xf32>, %r: tensor<1x15x5xf32>) {
  %y = "onnx.GRU"(%x, %w, %r)
  return %y
}
//> func.func @main_graph(%x: tensor<seq x batch x 4 x f32>, %w: tensor<1x15x4xf32>, %r: tensor<1x15x5xf32>) {
//>   %y = "onnx.GRU"(%x, %w, %r) {direction = "forward", hidden_size = 5, layout = 0, linear_before_reset = 0} // [seq, 1, batch, 5]
//>   return %y
//> }
