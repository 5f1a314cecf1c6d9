// RUN: check
// Only dyadic scales have formulas.
func.func @f(%x: tensor<b x c x h x w x f32>) {
  %s = onnx.Constant dense<[1.0, 0.6, 1.5, 0.5]> : tensor<4xf32>
  %y = "onnx.Resize"(%x, none, %s) // expect: float32[b, unknown_4, (3*h) // 2, w // 2]
  return %y
}
// assumes: h <= 5592405
// assumes: w <= 16777216

// -----

// The product is rounded to float32.
func.func @f(%x: tensor<10xf32>) {
  %s = onnx.Constant dense<[0.7]> : tensor<1xf32>
  %y = "onnx.Resize"(%x, none, %s) // expect: float32[7]
  // warning: not portable
  return %y
}

// -----

// Empty scales count as omitted.
opset 11
func.func @f(%x: tensor<h x f32>, %like: tensor<n x f32>, %empty: tensor<0xf32>) {
  %s = "onnx.Shape"(%like) // expect: int64[1]
  %y = "onnx.Resize"(%x, %empty, %empty, %s) // expect: float32[n]
  return %s, %y
}
// requires: h >= 1 or n == 0
// requires: n >= 1 or h == 0

// -----

// One scale serves both axes.
func.func @f(%x: tensor<4x8xf32>) {
  %s = onnx.Constant dense<[6, 6]> : tensor<2xi64>
  %y = "onnx.Resize"(%x, none, none, %s) {keep_aspect_ratio_policy = "not_larger"} // expect: float32[3, 6]
  return %y
}

// -----

// ONNX Runtime does not shrink the result with the region.
func.func @f(%x: tensor<4xf32>) {
  %s = onnx.Constant dense<[2.0]> : tensor<1xf32>
  %roi = onnx.Constant dense<[0.0, 0.5]> : tensor<2xf32>
  %y = "onnx.Resize"(%x, %roi, %s) {coordinate_transformation_mode = "tf_crop_and_resize"} // expect: float32[8]
  // warning: not portable
  return %y
}

// -----

// Sampling takes its sizes from the positions.
func.func @f(%x: tensor<b x 3 x h x w x f32>, %grid: tensor<b x p x q x 2 x f32>, %rois: tensor<r x 4 x f32>, %images: tensor<r x i64>) {
  %y = "onnx.GridSample"(%x, %grid) // expect: float32[b, 3, p, q]
  %z = "onnx.RoiAlign"(%x, %rois, %images) {output_height = 7, output_width = 5} // expect: float32[r, 3, 7, 5]
  return %y, %z
}
