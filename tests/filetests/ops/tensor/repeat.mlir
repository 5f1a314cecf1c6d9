// RUN: check
func.func @f(%x: tensor<n x 2 x f32>) {
  %repeats = onnx.Constant dense<[3, 0]> : tensor<2xi64>
  %a = "onnx.Tile"(%x, %repeats) // expect: float32[3*n, 0]
  %own = "onnx.Shape"(%x)
  %b = "onnx.Tile"(%x, %own) // expect: float32[n*n, 4]
  %short = onnx.Constant dense<[3]> : tensor<1xi64>
  %c = "onnx.Tile"(%x, %short) // error: needs `repeats` to be [2]
  %negative = onnx.Constant dense<[1, -1]> : tensor<2xi64>
  %d = "onnx.Tile"(%x, %negative) // error: negative size
  return %d
}

// -----

// Expand broadcasts both ways. ONNX Runtime takes a scalar as its shape too.
func.func @f(%x: tensor<n x 1 x f32>) {
  %target = onnx.Constant dense<[2, 1, 5]> : tensor<3xi64>
  %a = "onnx.Expand"(%x, %target) // expect: float32[2, n, 5]
  %scalar = onnx.Constant dense<3> : tensor<i64>
  %b = "onnx.Expand"(%x, %scalar) // expect: float32[n, 3]
  return %b
}

// -----

// Either size may be 1.
func.func @f(%x: tensor<n x f32>) {
  %target = onnx.Constant dense<[4]> : tensor<1xi64>
  %y = "onnx.Expand"(%x, %target) // expect: float32[4]
  return %y
}
// requires: n == 4 or n == 1

// -----

func.func @f(%x: tensor<2xf32>) {
  %three = onnx.Constant dense<[3]> : tensor<1xi64>
  %a = "onnx.Expand"(%x, %three) // error: cannot broadcast
  %negative = onnx.Constant dense<[-1]> : tensor<1xi64>
  %b = "onnx.Expand"(%x, %negative) // error: negative size
  return %b
}
