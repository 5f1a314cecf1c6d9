// RUN: simplify
// Items go in, and come out again.
func.func @f(%x: tensor<n x 3 x f32>, %z: tensor<n x 3 x f32>) {
  %front = onnx.Constant dense<0> : tensor<i64>
  %last = onnx.Constant dense<-1> : tensor<i64>
  %e = "onnx.Exp"(%x)
  %two = "onnx.SequenceConstruct"(%x, %z)
  %three = "onnx.SequenceInsert"(%two, %e, %front)
  %rest = "onnx.SequenceErase"(%three)
  %item = "onnx.SequenceAt"(%rest, %last)
  %y = "onnx.Neg"(%item)
  %all = "onnx.ConcatFromSequence"(%three) {axis = -1}
  return %y, %all
}
//> %e = "onnx.Exp"(%x)
//> %y = "onnx.Neg"(%x)
//> %all = "onnx.Concat"(%e, %x, %z) {axis = 1}
//> return %y, %all

// -----

// The position is not known.
func.func @f(%x: tensor<n x 3 x f32>, %z: tensor<n x 3 x f32>, %at: tensor<i64>) {
  %two = "onnx.SequenceConstruct"(%x, %z)
  %three = "onnx.SequenceInsert"(%two, %x, %at)
  %y = "onnx.SequenceAt"(%two, %at)
  %all = "onnx.ConcatFromSequence"(%three) {axis = 0}
  return %y, %all
}
// unchanged

// -----

// Stacking.
func.func @f(%x: tensor<n x 3 x f32>, %z: tensor<n x 3 x f32>) {
  %two = "onnx.SequenceConstruct"(%x, %z)
  %y = "onnx.ConcatFromSequence"(%two) {axis = 1, new_axis = 1}
  %w = "onnx.ConcatFromSequence"(%two) {axis = -1, new_axis = 1}
  return %y, %w
}
//> %constant_6 = onnx.Constant dense<[0, 2, 3]> : tensor<3xi64>
//> %constant_8 = onnx.Constant dense<2> : tensor<1xi64>
//> %Concat_5 = "onnx.Concat"(%x, %z) {axis = 1}
//> %y = "onnx.Reshape"(%Concat_5, %constant_6)
//> %Unsqueeze_9 = "onnx.Unsqueeze"(%x, %constant_8)
//> %Unsqueeze_10 = "onnx.Unsqueeze"(%z, %constant_8)
//> %w = "onnx.Concat"(%Unsqueeze_9, %Unsqueeze_10) {axis = 2}
//> return %y, %w

// -----

// Any row of any number of rows.
func.func @f(%x: tensor<n x 3 x f32>, %at: tensor<i64>) {
  %rows = "onnx.SplitToSequence"(%x) {keepdims = 0}
  %y = "onnx.SequenceAt"(%rows, %at)
  return %y
}
//> %y = "onnx.Gather"(%x, %at) {axis = 0}
//> return %y

// -----

// Chunks, of which the last is shorter.
func.func @f(%x: tensor<n x 3 x f32>) {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %one = onnx.Constant dense<1> : tensor<i64>
  %two = onnx.Constant dense<2> : tensor<i64>
  %chunks = "onnx.SplitToSequence"(%x, %two) {axis = 1}
  %y = "onnx.SequenceAt"(%chunks, %zero)
  %z = "onnx.SequenceAt"(%chunks, %one)
  return %y, %z
}
//> %constant_7 = onnx.Constant dense<[2, 1]> : tensor<2xi64>
//> %y, %z = "onnx.Split"(%x, %constant_7) {axis = 1}
//> return %y, %z

// -----

// The number of chunks is not known.
func.func @f(%x: tensor<n x 3 x f32>) {
  %zero = onnx.Constant dense<0> : tensor<i64>
  %two = onnx.Constant dense<2> : tensor<i64>
  %chunks = "onnx.SplitToSequence"(%x, %two)
  %y = "onnx.SequenceAt"(%chunks, %zero)
  return %y
}
// unchanged

// -----

// Only an optional that is made here cancels.
func.func @f(%x: tensor<n x 3 x f32>, %maybe: !onnx.Opt<tensor<3xf32>>) {
  %some = "onnx.Optional"(%x)
  %a = "onnx.OptionalGetElement"(%some)
  %b = "onnx.OptionalGetElement"(%maybe)
  %y = "onnx.Add"(%a, %b)
  return %y
}
//> %b = "onnx.OptionalGetElement"(%maybe)
//> %y = "onnx.Add"(%x, %b)
//> return %y

// -----

// One sequence for both outputs would need an Identity, which takes none in this opset.
opset 13
func.func @f(%x: tensor<n x 3 x f32>) {
  %first = "onnx.SequenceConstruct"(%x)
  %second = "onnx.SequenceConstruct"(%x)
  return %first, %second
}
// unchanged

// -----

// Nor can the body copy the list that it passes on.
opset 13
func.func @f(%list: !onnx.Seq<tensor<3xf32>>, %m: tensor<i64>) {
  %same, %all = "onnx.Loop"(%m, none, %list) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %l: !onnx.Seq<tensor<3xf32>>):
    %item = "onnx.SequenceAt"(%l, %i)
    onnx.Yield %go, %l, %item
  })
  return %all
}
//> %same, %all = "onnx.Loop"(%m, none, %list) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %l: !onnx.Seq<tensor<3xf32>>):
//>   %item = "onnx.SequenceAt"(%l, %i)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %l, %item
//> })
//> return %all
