// RUN: simplify
// `same` never changes, `idle` only feeds itself, and the scan output is not used.
func.func @f(%x: tensor<n x 3 x f32>, %m: tensor<i64>) {
  %y, %same, %idle, %all = "onnx.Loop"(%m, none, %x, %x, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>, %s: tensor<n x 3 x f32>, %d: tensor<n x 3 x f32>):
    %w = "onnx.Mul"(%v, %s)
    %e = "onnx.Exp"(%d)
    %o = "onnx.Sin"(%v)
    onnx.Yield %go, %w, %s, %e, %o
  })
  return %y
}
//> %y = "onnx.Loop"(%m, none, %x) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
//>   %w = "onnx.Mul"(%v, %x)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w
//> })
//> return %y

// -----

// A carried value that feeds a used one stays.
func.func @f(%x: tensor<n x 3 x f32>, %m: tensor<i64>) {
  %y, %other = "onnx.Loop"(%m, none, %x, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>, %d: tensor<n x 3 x f32>):
    %w = "onnx.Mul"(%v, %d)
    %e = "onnx.Exp"(%d)
    onnx.Yield %go, %w, %e
  })
  return %y
}
//> %y, %other = "onnx.Loop"(%m, none, %x, %x) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>, %d: tensor<n x 3 x f32>):
//>   %w = "onnx.Mul"(%v, %d)
//>   %e = "onnx.Exp"(%d)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w, %e
//> })
//> return %y

// -----

// The loop may have no turn, so the Gather, which can fail, stays in it.
func.func @f(%x: tensor<n x 3 x f32>, %m: tensor<i64>, %row: tensor<i64>) {
  %y = "onnx.Loop"(%m, none, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
    %e = "onnx.Exp"(%x)
    %g = "onnx.Gather"(%x, %row)
    %u = "onnx.Mul"(%v, %e)
    %w = "onnx.Sub"(%u, %g)
    onnx.Yield %go, %w
  })
  return %y
}
//> %e = "onnx.Exp"(%x)
//> %y = "onnx.Loop"(%m, none, %x) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
//>   %g = "onnx.Gather"(%x, %row)
//>   %u = "onnx.Mul"(%v, %e)
//>   %w = "onnx.Sub"(%u, %g)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w
//> })
//> return %y

// -----

// The loop has turns.
func.func @f(%x: tensor<n x 3 x f32>, %row: tensor<i64>) {
  %m = onnx.Constant dense<5> : tensor<i64>
  %y = "onnx.Loop"(%m, none, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
    %e = "onnx.Exp"(%x)
    %g = "onnx.Gather"(%x, %row)
    %u = "onnx.Mul"(%v, %e)
    %w = "onnx.Sub"(%u, %g)
    onnx.Yield %go, %w
  })
  return %y
}
//> %m = onnx.Constant dense<5> : tensor<i64>
//> %e = "onnx.Exp"(%x)
//> %g = "onnx.Gather"(%x, %row)
//> %y = "onnx.Loop"(%m, none, %x) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
//>   %u = "onnx.Mul"(%v, %e)
//>   %w = "onnx.Sub"(%u, %g)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w
//> })
//> return %y

// -----

// Each turn draws anew.
func.func @f(%x: tensor<n x 3 x f32>) {
  %m = onnx.Constant dense<5> : tensor<i64>
  %y = "onnx.Loop"(%m, none, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
    %r = "onnx.RandomUniformLike"(%x)
    %w = "onnx.Add"(%v, %r)
    onnx.Yield %go, %w
  })
  return %y
}
//> %m = onnx.Constant dense<5> : tensor<i64>
//> %y = "onnx.Loop"(%m, none, %x) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
//>   %r = "onnx.RandomUniformLike"(%x)
//>   %w = "onnx.Add"(%v, %r)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w
//> })
//> return %y

// -----

// No turn.
func.func @f(%x: tensor<n x 3 x f32>) {
  %m = onnx.Constant dense<0> : tensor<i64>
  %y, %all = "onnx.Loop"(%m, none, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Sub"(%t, %v)
    %s = "onnx.Sin"(%v)
    onnx.Yield %go, %w, %s
  })
  return %y
}
//> %y = "onnx.Identity"(%x)
//> return %y

// -----

// One turn.
func.func @f(%x: tensor<n x 3 x f32>) {
  %m = onnx.Constant dense<1> : tensor<i64>
  %y, %all = "onnx.Loop"(%m, none, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Sub"(%t, %v)
    %s = "onnx.Sin"(%v)
    onnx.Yield %go, %w, %s
  })
  return %y, %all
}
//> %t = onnx.Constant dense<0.0> : tensor<f32>
//> %constant_15 = onnx.Constant dense<0> : tensor<1xi64>
//> %y = "onnx.Sub"(%t, %x)
//> %s = "onnx.Sin"(%x)
//> %all = "onnx.Unsqueeze"(%s, %constant_15)
//> return %y, %all

// -----

// Two turns stay by default.
func.func @f(%x: tensor<n x 3 x f32>) {
  %m = onnx.Constant dense<2> : tensor<i64>
  %y, %all = "onnx.Loop"(%m, none, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Sub"(%t, %v)
    %s = "onnx.Sin"(%v)
    onnx.Yield %go, %w, %s
  })
  return %y, %all
}
//> %m = onnx.Constant dense<2> : tensor<i64>
//> %y, %all = "onnx.Loop"(%m, none, %x) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
//>   %t = "onnx.Cast"(%i) {to = f32}
//>   %w = "onnx.Sub"(%t, %v)
//>   %s = "onnx.Sin"(%v)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w, %s
//> })
//> return %y, %all

// -----

// A list that is stacked.
func.func @f(%x: tensor<n x 3 x f32>, %m: tensor<i64>) {
  %empty = "onnx.SequenceEmpty"()
  %list = "onnx.Loop"(%m, none, %empty) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %l: !onnx.Seq<tensor<*xf32>>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Add"(%x, %t)
    %k = "onnx.SequenceInsert"(%l, %w)
    onnx.Yield %go, %k
  })
  %y = "onnx.ConcatFromSequence"(%list) {axis = 1, new_axis = 1}
  return %y
}
//> %stacked = "onnx.Loop"(%m, none) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>):
//>   %t = "onnx.Cast"(%i) {to = f32}
//>   %w = "onnx.Add"(%x, %t)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w
//> })
//> %y = "onnx.Transpose"(%stacked) {perm = [1, 0, 2]}
//> return %y

// -----

// A list that is joined.
func.func @f(%x: tensor<n x 3 x f32>, %m: tensor<i64>) {
  %empty = "onnx.SequenceEmpty"()
  %list = "onnx.Loop"(%m, none, %empty) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %l: !onnx.Seq<tensor<*xf32>>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Add"(%x, %t)
    %k = "onnx.SequenceInsert"(%l, %w)
    onnx.Yield %go, %k
  })
  %y = "onnx.ConcatFromSequence"(%list) {axis = 0}
  return %y
}
//> %constant_12 = onnx.Constant dense<[-1, 3]> : tensor<2xi64>
//> %stacked = "onnx.Loop"(%m, none) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>):
//>   %t = "onnx.Cast"(%i) {to = f32}
//>   %w = "onnx.Add"(%x, %t)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w
//> })
//> %y = "onnx.Reshape"(%stacked, %constant_12)
//> return %y

// -----

// A list that grows at its front.
func.func @f(%x: tensor<n x 3 x f32>, %m: tensor<i64>) {
  %front = onnx.Constant dense<0> : tensor<i64>
  %empty = "onnx.SequenceEmpty"()
  %list = "onnx.Loop"(%m, none, %empty) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %l: !onnx.Seq<tensor<*xf32>>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Add"(%x, %t)
    %k = "onnx.SequenceInsert"(%l, %w, %front)
    onnx.Yield %go, %k
  })
  %y = "onnx.ConcatFromSequence"(%list) {axis = 0}
  return %y
}
//> %front = onnx.Constant dense<0> : tensor<i64>
//> %empty = "onnx.SequenceEmpty"()
//> %list = "onnx.Loop"(%m, none, %empty) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %l: !onnx.Seq<tensor<*xf32>>):
//>   %t = "onnx.Cast"(%i) {to = f32}
//>   %w = "onnx.Add"(%x, %t)
//>   %k = "onnx.SequenceInsert"(%l, %w, %front)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %k
//> })
//> %y = "onnx.ConcatFromSequence"(%list) {axis = 0}
//> return %y

// -----

// A list whose items differ in size.
func.func @f(%x: tensor<n x 3 x f32>, %m: tensor<i64>) {
  %one = onnx.Constant dense<1.0> : tensor<f32>
  %zero = onnx.Constant dense<0.0> : tensor<f32>
  %empty = "onnx.SequenceEmpty"()
  %list = "onnx.Loop"(%m, none, %empty) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %l: !onnx.Seq<tensor<*xf32>>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Range"(%zero, %t, %one)
    %k = "onnx.SequenceInsert"(%l, %w)
    onnx.Yield %go, %k
  })
  %y = "onnx.ConcatFromSequence"(%list) {axis = 0}
  return %y
}
//> %one = onnx.Constant dense<1.0> : tensor<f32>
//> %zero = onnx.Constant dense<0.0> : tensor<f32>
//> %empty = "onnx.SequenceEmpty"()
//> %list = "onnx.Loop"(%m, none, %empty) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %l: !onnx.Seq<tensor<*xf32>>):
//>   %t = "onnx.Cast"(%i) {to = f32}
//>   %w = "onnx.Range"(%zero, %t, %one)
//>   %k = "onnx.SequenceInsert"(%l, %w)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %k
//> })
//> %y = "onnx.ConcatFromSequence"(%list) {axis = 0}
//> return %y

// -----

// RUN: simplify --unroll 2
// Two turns.
func.func @f(%x: tensor<n x 3 x f32>) {
  %m = onnx.Constant dense<2> : tensor<i64>
  %y, %all = "onnx.Loop"(%m, none, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Sub"(%t, %v)
    %s = "onnx.Sin"(%v)
    onnx.Yield %go, %w, %s
  })
  return %y, %all
}
//> %constant_19 = onnx.Constant dense<0> : tensor<1xi64>
//> %t = onnx.Constant dense<0.0> : tensor<f32>
//> %t_1 = onnx.Constant dense<1.0> : tensor<f32>
//> %w = "onnx.Sub"(%t, %x)
//> %s = "onnx.Sin"(%x)
//> %y = "onnx.Sub"(%t_1, %w)
//> %s_1 = "onnx.Sin"(%w)
//> %Unsqueeze_20 = "onnx.Unsqueeze"(%s, %constant_19)
//> %Unsqueeze_21 = "onnx.Unsqueeze"(%s_1, %constant_19)
//> %all = "onnx.Concat"(%Unsqueeze_20, %Unsqueeze_21) {axis = 0}
//> return %y, %all

// -----

// Too many turns.
func.func @f(%x: tensor<n x 3 x f32>) {
  %m = onnx.Constant dense<3> : tensor<i64>
  %y, %all = "onnx.Loop"(%m, none, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Sub"(%t, %v)
    %s = "onnx.Sin"(%v)
    onnx.Yield %go, %w, %s
  })
  return %y, %all
}
//> %m = onnx.Constant dense<3> : tensor<i64>
//> %y, %all = "onnx.Loop"(%m, none, %x) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<n x 3 x f32>):
//>   %t = "onnx.Cast"(%i) {to = f32}
//>   %w = "onnx.Sub"(%t, %v)
//>   %s = "onnx.Sin"(%v)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w, %s
//> })
//> return %y, %all

// -----

// A scan from the back, along the second axis.
func.func @f(%x: tensor<n x 2 x f32>, %first: tensor<n x f32>) {
  %y, %all = "onnx.Scan"(%first, %x) ({
  ^bb0(%v: tensor<n x f32>, %column: tensor<n x f32>):
    %w = "onnx.Sub"(%v, %column)
    %s = "onnx.Sin"(%w)
    onnx.Yield %w, %s
  }) {num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1], scan_output_axes = [-1], scan_output_directions = [1]}
  return %y, %all
}
//> %constant_8 = onnx.Constant dense<1> : tensor<i64>
//> %constant_12 = onnx.Constant dense<0> : tensor<i64>
//> %constant_16 = onnx.Constant dense<-1> : tensor<1xi64>
//> %Gather_9 = "onnx.Gather"(%x, %constant_8) {axis = 1}
//> %w = "onnx.Sub"(%first, %Gather_9)
//> %s = "onnx.Sin"(%w)
//> %Gather_13 = "onnx.Gather"(%x, %constant_12) {axis = 1}
//> %y = "onnx.Sub"(%w, %Gather_13)
//> %s_1 = "onnx.Sin"(%y)
//> %Unsqueeze_17 = "onnx.Unsqueeze"(%s, %constant_16)
//> %Unsqueeze_18 = "onnx.Unsqueeze"(%s_1, %constant_16)
//> %all = "onnx.Concat"(%Unsqueeze_18, %Unsqueeze_17) {axis = -1}
//> return %y, %all

// -----

// A list that grows at its front.
func.func @f(%x: tensor<n x 3 x f32>) {
  %m = onnx.Constant dense<2> : tensor<i64>
  %front = onnx.Constant dense<0> : tensor<i64>
  %empty = "onnx.SequenceEmpty"()
  %list = "onnx.Loop"(%m, none, %empty) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %l: !onnx.Seq<tensor<*xf32>>):
    %t = "onnx.Cast"(%i) {to = f32}
    %w = "onnx.Add"(%x, %t)
    %k = "onnx.SequenceInsert"(%l, %w, %front)
    onnx.Yield %go, %k
  })
  %y = "onnx.ConcatFromSequence"(%list) {axis = 0}
  return %y
}
//> %t = onnx.Constant dense<0.0> : tensor<f32>
//> %t_1 = onnx.Constant dense<1.0> : tensor<f32>
//> %w = "onnx.Add"(%x, %t)
//> %w_1 = "onnx.Add"(%x, %t_1)
//> %y = "onnx.Concat"(%w_1, %w) {axis = 0}
//> return %y

// -----

// RUN: simplify
// The operands are constant, and the body computes with a size that changes from turn to turn.
func.func @f() {
  %m = onnx.Constant dense<100000> : tensor<i64>
  %zero = onnx.Constant dense<0> : tensor<i64>
  %first = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
  %y = "onnx.Loop"(%m, none, %first) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<*xf32>):
    %shape = "onnx.Shape"(%v)
    %n = "onnx.Gather"(%shape, %zero)
    %t = "onnx.Cast"(%n) {to = f32}
    %u = "onnx.Add"(%v, %t)
    %w = "onnx.Unique"(%u)
    onnx.Yield %go, %w
  })
  return %y
}
//> %m = onnx.Constant dense<100000> : tensor<i64>
//> %first = onnx.Constant dense<[1.0, 2.0]> : tensor<2xf32>
//> %y = "onnx.Loop"(%m, none, %first) ({
//> ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<unknown_3 x f32>):
//>   %constant_14 = onnx.Constant dense<0> : tensor<i64>
//>   %Shape_13 = "onnx.Shape"(%v)
//>   %Gather_15 = "onnx.Gather"(%Shape_13, %constant_14)
//>   %t = "onnx.Cast"(%Gather_15) {to = f32}
//>   %u = "onnx.Add"(%v, %t)
//>   %w = "onnx.Unique"(%u)
//>   %go_1 = "onnx.Identity"(%go)
//>   onnx.Yield %go_1, %w
//> })
//> return %y

// -----

// Rebuilding the Size from its formula would take three nodes.
func.func @f(%x: tensor<n x 2 x f32>) {
  %count = "onnx.Size"(%x)
  %y = "onnx.Cast"(%count) {to = f32}
  return %y
}
// unchanged
