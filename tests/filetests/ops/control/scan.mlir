// RUN: check
// Any axis is scanned and built, and all scanned axes are equally long.
func.func @f(%h: tensor<b x 2 x f32>, %x: tensor<b x t x 2 x f32>, %z: tensor<u x f32>) {
  %last, %all = "onnx.Scan"(%h, %x, %z) ({
  ^bb0(%state: tensor<?x2xf32>, %e: tensor<?x2xf32>, %s: tensor<f32>):
    %sum = "onnx.Add"(%state, %e)
    onnx.Yield %sum, %sum
  }) {num_scan_inputs = 2, scan_input_axes = [1, 0], scan_output_axes = [-1]}
  %p = "onnx.Identity"(%last) // expect: float32[b, 2]
  %q = "onnx.Identity"(%all) // expect: float32[b, 2, t]
  return %p, %q
}
// requires: t == u

// -----

// Opset 8 has a batch axis. A sequence is reversed within its own length, and the rest is zero.
opset 8
func.func @f(%h: tensor<b x 3 x f32>, %x: tensor<b x t x 3 x f32>) {
  %last, %all = "onnx.Scan"(none, %h, %x) ({
  ^bb0(%state: tensor<3xf32>, %e: tensor<3xf32>):
    %sum = "onnx.Add"(%state, %e)
    onnx.Yield %sum, %sum
  }) {num_scan_inputs = 1}
  %lens = onnx.Constant dense<[1, 2]> : tensor<2xi64>
  %rows = onnx.Constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi64>
  %reversed = "onnx.Scan"(%lens, %rows) ({
  ^bb0(%e: tensor<i64>):
    onnx.Yield %e
  }) {num_scan_inputs = 1, directions = [1]}
  %p = "onnx.Identity"(%last) // expect: float32[b, 3]
  %q = "onnx.Identity"(%all) // expect: float32[b, t, 3]
  %r = "onnx.Identity"(%reversed) // expect: int64[2, 2] = [[1, 0], [4, 3]]
  return %p, %q, %r
}

// -----

func.func @f(%x: tensor<2xf32>, %z: tensor<3xf32>) {
  %a = "onnx.Scan"(%x, %z) ({ // error: positions to scan
  ^bb0(%e: tensor<f32>, %s: tensor<f32>):
    onnx.Yield %e
  }) {num_scan_inputs = 2}
  %b = "onnx.Scan"(%x) ({ // error: scans 2 operands, but has 1
  ^bb0(%e: tensor<f32>):
    onnx.Yield %e
  }) {num_scan_inputs = 2}
  %c = "onnx.Scan"(%x) ({ // error: only 0 and 1 are allowed
  ^bb0(%e: tensor<f32>):
    onnx.Yield %e
  }) {num_scan_inputs = 1, scan_input_directions = [2]}
  return %a, %b, %c
}

// -----

// SequenceMap keeps the length and the sizes that all items share, or each item where they are known.
func.func @f(%s: !onnx.Seq<tensor<?x3xf32>>, %x: tensor<n x f32>, %z: tensor<m x f32>) {
  %mapped = "onnx.SequenceMap"(%s) ({
  ^bb0(%e: tensor<?x3xf32>):
    %t = "onnx.Transpose"(%e)
    onnx.Yield %t
  })
  %pair = "onnx.SequenceConstruct"(%x, %z)
  %longer = "onnx.SequenceMap"(%pair, %x) ({
  ^bb0(%e: tensor<?xf32>, %tail: tensor<?xf32>):
    %t = "onnx.Concat"(%e, %tail) {axis = 0}
    onnx.Yield %t
  })
  %a = "onnx.Identity"(%mapped) // expect: sequence<float32[3, ?]>
  %b = "onnx.ConcatFromSequence"(%longer) {axis = 0} // expect: float32[m + 3*n]
  return %a, %b
}
