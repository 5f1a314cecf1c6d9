// RUN: check
// A frame must fit. PyTorch leaves out the last axis of a real signal.
func.func @f(%x: tensor<batch x samples x f32>) {
  %step = onnx.Constant dense<160> : tensor<i64>
  %length = onnx.Constant dense<400> : tensor<i64>
  %window = "onnx.HannWindow"(%length) // expect: float32[400]
  %y = "onnx.STFT"(%x, %step, %window) // expect: float32[batch, (samples + 80) // 160 - 2, 201, 2]
  return %y
}
// requires: samples >= 400

// -----

func.func @f(%x: tensor<batch x n x 1 x f32>) {
  %full = "onnx.DFT"(%x) // expect: float32[batch, n, 2]
  %half = "onnx.DFT"(%x) {onesided = 1} // expect: float32[batch, n // 2 + 1, 2]
  %length = onnx.Constant dense<16> : tensor<i64>
  %back = "onnx.DFT"(%half, %length) {inverse = 1, onesided = 1} // expect: float32[batch, 16, 1]
  return %back
}

// -----

// The default axis changed with opset 20.
opset 17
func.func @f(%x: tensor<1x8x6x1xf32>) {
  %y = "onnx.DFT"(%x) {onesided = 1} // expect: float32[1, 5, 6, 2]
  return %y
}

// -----

func.func @f(%x: tensor<1x8x6x1xf32>) {
  %y = "onnx.DFT"(%x) {onesided = 1} // expect: float32[1, 8, 4, 2]
  return %y
}

// -----

func.func @f(%x: tensor<n x f32>) {
  %bands = onnx.Constant dense<80> : tensor<i64>
  %length = "onnx.Size"(%x)
  %rate = onnx.Constant dense<16000> : tensor<i64>
  %low = onnx.Constant dense<0.0> : tensor<f32>
  %high = onnx.Constant dense<8000.0> : tensor<f32>
  %y = "onnx.MelWeightMatrix"(%bands, %length, %rate, %low, %high) {output_datatype = 11} // expect: float64[n // 2 + 1, 80]
  return %y
}

// -----

func.func @f(%x: tensor<1x8x1xf32>, %wide: tensor<1x8x3xf32>, %window: tensor<4xf32>) {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %last = onnx.Constant dense<-1> : tensor<i64>
  %nine = onnx.Constant dense<9> : tensor<i64>
  %a = "onnx.DFT"(%wide) // error: 1 (real) or 2 (complex)
  %b = "onnx.DFT"(%x, %zero) // error: at least 1
  %c = "onnx.DFT"(%x, none, %last) // error: real and imaginary parts
  %d = "onnx.DFT"(%x) {inverse = 1, onesided = 1} // error: be complex
  %e = "onnx.STFT"(%x, %zero, %window) // error: needs `frame_step` to be at least 1
  %f = "onnx.STFT"(%x, %nine, %window, %nine) // error: has 4 samples
  %g = "onnx.STFT"(%x, %nine, none, %nine) // error: as long as a frame of 9
  %h = "onnx.HannWindow"(%last) // error: at least 0
  return %h
}

// -----

// The coefficients are attributes from opset 29 on.
opset 29
func.func @f() {
  %size = onnx.Constant dense<2> : tensor<i64>
  %y = "onnx.HammingWindow"(%size) {alpha = 0.75, beta = 0.25} // expect: float32[2] = [0.5, 1.0]
  return %y
}

// -----

// ONNX Runtime does not cut a half spectrum as the standard does, so this is not evaluated.
func.func @f() {
  %x = onnx.Constant dense<1.0> : tensor<1x5x2xf32>
  %length = onnx.Constant dense<4> : tensor<i64>
  %y = "onnx.DFT"(%x, %length) {inverse = 1, onesided = 1} // expect: float32[1, 4, 1] = ?
  return %y
}
