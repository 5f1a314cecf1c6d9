// RUN: check
// Quantised values have the zero point's type, uint8 by default. Dequantised ones have the scale's.
opset 23
func.func @f(%x: tensor<batch x 4 x f16>, %scale: tensor<f16>, %zero: tensor<1xi8>) {
  %a = "onnx.QuantizeLinear"(%x, %scale) // expect: uint8[batch, 4]
  %b = "onnx.QuantizeLinear"(%x, %scale, %zero) // expect: int8[batch, 4]
  %c = "onnx.QuantizeLinear"(%x, %scale) {output_dtype = 22} // expect: int4[batch, 4]
  %d = "onnx.DequantizeLinear"(%b, %scale, %zero) // expect: float16[batch, 4]
  %e = "onnx.DequantizeLinear"(%c, %scale) {output_dtype = 1} // expect: float32[batch, 4]
  return %a, %d, %e
}

// -----

func.func @f(%x: tensor<batch x 4 x f32>, %scale: tensor<4xf32>, %zero: tensor<4xi16>) {
  %q = "com.microsoft.QuantizeLinear"(%x, %scale, %zero) // expect: int16[batch, 4]
  %y = "com.microsoft.DequantizeLinear"(%q, %scale, %zero) // expect: float32[batch, 4]
  %codes, %step, %offset = "onnx.DynamicQuantizeLinear"(%x) // expect: uint8[batch, 4]; float32[]; uint8[]
  return %y, %codes, %step, %offset
}

// -----

// Several scales fix the size of their axis, and a single one does not, whatever `axis` is.
func.func @f(%x: tensor<n x m x f32>, %three: tensor<3xf32>, %one: tensor<1xf32>) {
  %a = "onnx.QuantizeLinear"(%x, %three) {axis = -2} // expect: uint8[3, m]
  %b = "onnx.QuantizeLinear"(%x, %one) {axis = 5} // expect: uint8[3, m]
  return %a, %b
}
// requires: n == 3

// -----

// The last block may be short.
func.func @f(%x: tensor<batch x 10 x i4>, %scale: tensor<batch x 3 x f32>) {
  %y = "onnx.DequantizeLinear"(%x, %scale) {block_size = 4} // expect: float32[batch, 10]
  return %y
}

// -----

func.func @f(%x: tensor<2x10xf32>, %three: tensor<3xf32>, %ten: tensor<10xf32>, %blocks: tensor<2x2xf32>, %scalar: tensor<f32>, %zero: tensor<ui8>, %zeros: tensor<10xui8>) {
  %a = "onnx.QuantizeLinear"(%x, %three) // error: needs the channels of `x` (10) to equal the elements of `y_scale` (3)
  %b = "onnx.QuantizeLinear"(%x, %ten) {axis = 2} // error: has the axis 2
  %c = "onnx.QuantizeLinear"(%x, %ten, %zero) // error: needs `y_zero_point` to be [10]
  %d = "onnx.QuantizeLinear"(%x, %scalar, %zeros) // error: needs `y_zero_point` to have one element
  %e = "onnx.QuantizeLinear"(%x, %blocks) {block_size = 4} // error: needs `y_scale` to be [2, 3]
  %f = "onnx.QuantizeLinear"(%x, %blocks) // error: unless `block_size` is set
  %g = "onnx.QuantizeLinear"(%x, %blocks) {block_size = -1} // error: negative `block_size`
  %h = "onnx.QuantizeLinear"(%x, %scalar, %zero) {output_dtype = 3} // error: be int8, as `output_dtype` says
  return %a, %b, %c, %d, %e, %f, %g, %h
}

// -----

// Ties go to even before the zero point is added. No integer stands for NaN.
func.func @f() {
  %x = onnx.Constant dense<[0.5, 1.5, 300.0, -300.0]> : tensor<4xf32>
  %nan = onnx.Constant dense<[0x7FC00000]> : tensor<1xf32>
  %scale = onnx.Constant dense<1.0> : tensor<f32>
  %zero = onnx.Constant dense<1> : tensor<i8>
  %y = "onnx.QuantizeLinear"(%x, %scale, %zero) // expect: int8[4] = [1, 3, 127, -128]
  %z = "onnx.QuantizeLinear"(%nan, %scale, %zero) // expect: int8[1] = ?
  return %y, %z
}
