// RUN: check
// Each keeps its operand's type and shape.
func.func @f(%x: tensor<batch x 3 x f16>) {
  %abs = "onnx.Abs"(%x) // expect: float16[batch, 3]
  %atan = "onnx.Atan"(%x) // expect: float16[batch, 3]
  %cos = "onnx.Cos"(%x) // expect: float16[batch, 3]
  %cosh = "onnx.Cosh"(%x) // expect: float16[batch, 3]
  %elu = "onnx.Elu"(%x) // expect: float16[batch, 3]
  %exp = "onnx.Exp"(%x) // expect: float16[batch, 3]
  %hardsigmoid = "onnx.HardSigmoid"(%x) // expect: float16[batch, 3]
  %identity = "onnx.Identity"(%x) // expect: float16[batch, 3]
  %leakyrelu = "onnx.LeakyRelu"(%x) // expect: float16[batch, 3]
  %log = "onnx.Log"(%x) // expect: float16[batch, 3]
  %neg = "onnx.Neg"(%x) // expect: float16[batch, 3]
  %reciprocal = "onnx.Reciprocal"(%x) // expect: float16[batch, 3]
  %relu = "onnx.Relu"(%x) // expect: float16[batch, 3]
  %selu = "onnx.Selu"(%x) // expect: float16[batch, 3]
  %sigmoid = "onnx.Sigmoid"(%x) // expect: float16[batch, 3]
  %sign = "onnx.Sign"(%x) // expect: float16[batch, 3]
  %sin = "onnx.Sin"(%x) // expect: float16[batch, 3]
  %sinh = "onnx.Sinh"(%x) // expect: float16[batch, 3]
  %softmax = "onnx.Softmax"(%x) // expect: float16[batch, 3]
  %softplus = "onnx.Softplus"(%x) // expect: float16[batch, 3]
  %softsign = "onnx.Softsign"(%x) // expect: float16[batch, 3]
  %sqrt = "onnx.Sqrt"(%x) // expect: float16[batch, 3]
  %tan = "onnx.Tan"(%x) // expect: float16[batch, 3]
  %tanh = "onnx.Tanh"(%x) // expect: float16[batch, 3]
  return %abs, %atan, %cos, %cosh, %elu, %exp, %hardsigmoid, %identity, %leakyrelu, %log, %neg, %reciprocal, %relu, %selu, %sigmoid, %sign, %sin, %sinh, %softmax, %softplus, %softsign, %sqrt, %tan, %tanh
}

// -----

func.func @f(%i: tensor<3xi64>, %b: tensor<3xi1>, %u: tensor<3xui8>, %f: tensor<3xf32>) {
  %a = "onnx.Exp"(%i) // error: but it is int64[3]
  %c = "onnx.Relu"(%b) // error: but it is bool[3]
  %d = "onnx.Neg"(%u) // error: but it is uint8[3]
  %e = "onnx.Not"(%f) // error: needs `X` to be bool
  %g = "onnx.Gelu"(%f) {approximate = "fast"} // error: must be one of: none, tanh
  return %a, %c, %d, %e, %g
}

// -----

// Relu takes integers from opset 14 on.
opset 13
func.func @f(%i: tensor<3xi32>) {
  %y = "onnx.Relu"(%i) // error: but it is int32[3]
  return %y
}

// -----

opset 14
func.func @f() {
  %i = onnx.Constant dense<[-2, 0, 2]> : tensor<3xi32>
  %y = "onnx.Relu"(%i) // expect: int32[3] = [0, 0, 2]
  %s = "onnx.Sign"(%i) // expect: int32[3] = [-1, 0, 1]
  return %y, %s
}

// -----

// RUN: print --short --normalize
func.func @f(%x: tensor<3xf32>) {
  %a = "onnx.Elu"(%x)
  %b = "onnx.HardSigmoid"(%a)
  %c = "onnx.LeakyRelu"(%b)
  %d = "onnx.Selu"(%c)
  %y = "onnx.Softmax"(%d)
  return %y
}
//> func.func @main_graph(%x: tensor<3xf32>) {
//>   %a = "onnx.Elu"(%x) {alpha = 1.0} // [3]
//>   %b = "onnx.HardSigmoid"(%a) {alpha = 0.2, beta = 0.5} // [3]
//>   %c = "onnx.LeakyRelu"(%b) {alpha = 0.01} // [3]
//>   %d = "onnx.Selu"(%c) {alpha = 1.6732632, gamma = 1.050701} // [3]
//>   %y = "onnx.Softmax"(%d) {axis = -1} // [3]
//>   return %y
//> }
