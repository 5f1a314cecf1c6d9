// RUN: simplify
// Nested calls, with a given attribute, a default and an omitted argument.
func.func @f(%x: tensor<n x 3 x f32>) {
  %six = onnx.Constant dense<6.0> : tensor<f32>
  %a = "local.Outer"(%x) {slope = 0.5, onnx_node_name = "first"}
  %y = "local.Outer"(%a, %six) {onnx_node_name = "second"}
  return %y
}
func.func private @Outer(%v, %most) attributes {onnx.domain = "local", onnx.opsets = [["", 22], ["local", 1]]} {
  "onnx.Defaults"() {slope = 0.25} : () -> ()
  %leaky = "local.Inner"(%v) {alpha = #onnx.ref<"slope", float>}
  %low = onnx.Constant dense<-1.0> : tensor<f32>
  %r = "onnx.Clip"(%leaky, %low, %most)
  return %r
}
func.func private @Inner(%v) attributes {onnx.domain = "local", onnx.opsets = [["", 22], ["local", 1]]} {
  %r = "onnx.LeakyRelu"(%v) {alpha = #onnx.ref<"alpha", float>}
  return %r
}
//> %six = onnx.Constant dense<6.0> : tensor<f32>
//> %first.low = onnx.Constant dense<-1.0> : tensor<f32>
//> %first.leaky = "onnx.LeakyRelu"(%x) {alpha = 0.5}
//> %a = "onnx.Clip"(%first.leaky, %first.low)
//> %second.leaky = "onnx.LeakyRelu"(%a) {alpha = 0.25}
//> %y = "onnx.Clip"(%second.leaky, %first.low, %six)
//> return %y

// -----

// The body needs a domain that the model does not import.
func.func @f(%x: tensor<n x 3 x f32>) {
  %y = "local.Step"(%x)
  return %y
}
func.func private @Step(%v) attributes {onnx.domain = "local", onnx.opsets = [["ai.onnx.ml", 1]]} {
  %r = "ai.onnx.ml.Binarizer"(%v)
  return %r
}
//> %y = "ai.onnx.ml.Binarizer"(%x)
//> return %y

// -----

// Softmax means something else in the opset of the body.
func.func @f(%x: tensor<n x 3 x f32>) {
  %y = "local.Old"(%x)
  return %y
}
func.func private @Old(%v) attributes {onnx.domain = "local", onnx.opsets = [["", 11]]} {
  %r = "onnx.Softmax"(%v) {axis = 0}
  return %r
}
// unchanged
