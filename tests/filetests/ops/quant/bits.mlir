// RUN: check
opset 29
func.func @f(%x: tensor<batch x n x ui8>, %words: tensor<batch x 2 x ui32>, %f: tensor<n x f32>) {
  %count = onnx.Constant dense<12> : tensor<i64>
  %a = "onnx.Pack"(%x) {bits = 4} // expect: uint8[batch, (n + 1) // 2]
  %b = "onnx.Pack"(%x) {radix = 3, group_size = 5, axis = 0} // expect: uint8[(batch + 4) // 5, n]
  %c = "onnx.Unpack"(%words, %count) {bits = 5} // expect: uint8[batch, 12]
  %d = "onnx.BitCast"(%f) {to = 6} // expect: int32[n]
  return %a, %b, %c, %d
}

// -----

opset 29
func.func @f(%x: tensor<4xui8>, %f: tensor<4xf32>) {
  %count = onnx.Constant dense<12> : tensor<i64>
  %negative = onnx.Constant dense<-1> : tensor<i64>
  %a = "onnx.Pack"(%x) // error: needs either `bits`, or both
  %b = "onnx.Pack"(%x) {bits = 9} // error: from 1 to 8
  %c = "onnx.Pack"(%x) {radix = 1, group_size = 2} // error: from 2 to 256
  %d = "onnx.Pack"(%x) {radix = 2, group_size = 63} // error: do not fit in int64
  %e = "onnx.Pack"(%x) {bits = 2, output_type = 6} // error: uint8 or uint32
  %g = "onnx.Unpack"(%x, %count) {bits = 4} // error: have 6 words along axis 0 for 12 codes
  %h = "onnx.Unpack"(%x, %negative) {bits = 4} // error: must not be negative
  %i = "onnx.BitCast"(%f) {to = 7} // error: elements of 64 bits
  return %a, %b, %c, %d, %e, %g, %h, %i
}

// -----

opset 29
func.func @f(%x: tensor<n x ui8>) {
  %y = "onnx.DequantizePacked"(%x) {format = "gguf:iq2_xs", shape = [2, 512], output_dtype = 10} // expect: float16[2, 512]
  return %y
}
// requires: n == 296

// -----

opset 29
func.func @f(%x: tensor<18xui8>) {
  %a = "onnx.DequantizePacked"(%x) {format = "gguf:q4_0", shape = [2, 32]} // error: needs `x` to be [36]
  %b = "onnx.DequantizePacked"(%x) {format = "gguf:q4_0", shape = [2, 16]} // error: a multiple of 32
  %c = "onnx.DequantizePacked"(%x) {format = "q4_0", shape = [32]} // error: must be one of
  return %a, %b, %c
}
