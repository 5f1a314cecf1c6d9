// RUN: check
// One local function is called with an explicit and with a default axis, passed by reference through a nested call.
opset 18
func.func @f(%x: tensor<N x 3 x f32>) {
  %a = "my.Outer"(%x) {along = 1}
  %t = "my.Outer"(%a) // expect: float32[2*N, 6]
  %y = "onnx.Neg"(%t)
  %s = "onnx.Shape"(%t)
  return %y, %s
}
func.func private @Twice(%p) attributes {onnx.domain = "my", onnx.parameters = ["ax"]} {
  %q = "onnx.Concat"(%p, %p) {axis = #onnx.ref<"ax", int>}
  return %q
}
func.func private @Outer(%p) attributes {onnx.domain = "my"} {
  %r = "onnx.Relu"(%p)
  %q = "my.Twice"(%r) {ax = #onnx.ref<"along", int>}
  "onnx.Defaults"() {along = 0}
  return %q
}
