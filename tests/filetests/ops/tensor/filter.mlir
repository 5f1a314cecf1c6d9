// RUN: check
// Old PyTorch exports `arange` as the places of a row of ones.
func.func @f(%table: tensor<512x8xf32>, %x: tensor<seq x f32>) {
  %s = "onnx.Shape"(%x)
  %ones = "onnx.ConstantOfShape"(%s) {value = dense<[1]> : tensor<1xi64>}
  %places = "onnx.NonZero"(%ones) // expect: int64[1, seq]
  %column = "onnx.Transpose"(%places)
  %axes = onnx.Constant dense<[1]> : tensor<1xi64>
  %positions = "onnx.Squeeze"(%column, %axes)
  %y = "onnx.Gather"(%table, %positions) // expect: float32[seq, 8]
  return %y
}
// requires: seq <= 512

// -----

func.func @f(%x: tensor<a x b x f32>) {
  %s = "onnx.Shape"(%x)
  %zeros = "onnx.ConstantOfShape"(%s)
  %p = "onnx.NonZero"(%zeros) // expect: int64[2, 0]
  %ones = "onnx.ConstantOfShape"(%s) {value = dense<[1]> : tensor<1xi64>}
  %q = "onnx.NonZero"(%ones) // expect: int64[2, a*b]
  return %q
}

// -----

// The count is one unknown, and no more than there are elements.
func.func @f(%x: tensor<n x f32>) {
  %places = "onnx.NonZero"(%x) // expect: int64[1, unknown_1]
  %zero = onnx.Constant dense<[0]> : tensor<1xi64>
  %count = "onnx.Shape"(%places) {start = 1}
  %front = "onnx.Slice"(%x, %zero, %count) // expect: float32[unknown_1]
  return %front
}

// -----

func.func @f(%x: tensor<f32>) {
  %y = "onnx.NonZero"(%x) // warning: is not portable
  return %y
}

// -----

// ONNX Runtime ignores conditions past the end of the axis.
func.func @f(%x: tensor<n x 3 x f32>, %mask: tensor<k x i1>) {
  %keep = onnx.Constant dense<[true, false, true, true]> : tensor<4xi1>
  %a = "onnx.Compress"(%x, %keep) {axis = 1} // expect: float32[n, 2]
  %b = "onnx.Compress"(%x, %mask) // expect: float32[unknown_2]
  %c = "onnx.Compress"(%x, %mask) {axis = 2} // error: out of range
  return %c
}

// -----

func.func @f(%x: tensor<n x 3 x f32>) {
  %y, %first, %inverse, %counts = "onnx.Unique"(%x) {axis = 0} // expect: float32[unknown_1, 3]; int64[unknown_1]; int64[n]; int64[unknown_1]
  return %y, %first, %inverse, %counts
}

// -----

// Without a limit, no box is chosen.
func.func @f(%boxes: tensor<1 x n x 4 x f32>, %scores: tensor<1 x 80 x m x f32>) {
  %limit = onnx.Constant dense<[10]> : tensor<1xi64>
  %a = "onnx.NonMaxSuppression"(%boxes, %scores, %limit) // expect: int64[unknown_2, 3]
  %b = "onnx.NonMaxSuppression"(%boxes, %scores) // expect: int64[0, 3]
  return %b
}
// requires: n == m

// -----

func.func @f(%boxes: tensor<1x9x4xf32>, %wide: tensor<1x9x5xf32>, %scores: tensor<1x2x9xf32>, %few: tensor<1x2x8xf32>) {
  %a = "onnx.NonMaxSuppression"(%wide, %scores) // error: 4 coordinates
  %b = "onnx.NonMaxSuppression"(%boxes, %few) // error: has 8 boxes
  %limit = onnx.Constant dense<[10]> : tensor<1xi64>
  %overlap = onnx.Constant dense<[1.5]> : tensor<1xf32>
  %c = "onnx.NonMaxSuppression"(%boxes, %scores, %limit, %overlap) // error: from 0 to 1
  %d = "onnx.NonMaxSuppression"(%boxes, %scores) {center_point_box = 2} // error: must be 0 or 1
  return %d
}
