// RUN: simplify
// A Slice up to the size itself takes everything.
func.func @f(%x: tensor<n x f32>) {
  %z = onnx.Constant dense<[0]> : tensor<1xi64>
  %s = "onnx.Shape"(%x)
  %a = "onnx.Slice"(%x, %z, %s)
  %y = "onnx.Neg"(%a)
  return %y
}
//> %y = "onnx.Neg"(%x)
//> return %y

// -----

// A computed end that is the size less a number becomes that number.
func.func @f(%x: tensor<n x f32>) {
  %z = onnx.Constant dense<[0]> : tensor<1xi64>
  %k = onnx.Constant dense<[1]> : tensor<1xi64>
  %pads = onnx.Constant dense<[1, 1]> : tensor<2xi64>
  %p = "onnx.Pad"(%x, %pads)
  %s = "onnx.Shape"(%p)
  %e = "onnx.Sub"(%s, %k)
  %y = "onnx.Slice"(%p, %z, %e)
  return %y
}
//> %z = onnx.Constant dense<0> : tensor<1xi64>
//> %pads = onnx.Constant dense<[1, 1]> : tensor<2xi64>
//> %constant_9 = onnx.Constant dense<-1> : tensor<1xi64>
//> %p = "onnx.Pad"(%x, %pads)
//> %y = "onnx.Slice"(%p, %z, %constant_9, %z)
//> return %y

// -----

// One that may be shorter than the axis stays.
func.func @f(%x: tensor<n x f32>) {
  %z = onnx.Constant dense<[0]> : tensor<1xi64>
  %e = onnx.Constant dense<[8]> : tensor<1xi64>
  %y = "onnx.Slice"(%x, %z, %e)
  return %y
}
// unchanged

// -----

// Slices of different axes and of one axis merge.
func.func @f(%x: tensor<n x 10 x f32>) {
  %a = onnx.Constant dense<[1]> : tensor<1xi64>
  %b = onnx.Constant dense<[8]> : tensor<1xi64>
  %z = onnx.Constant dense<[0]> : tensor<1xi64>
  %two = onnx.Constant dense<[2]> : tensor<1xi64>
  %p = "onnx.Slice"(%x, %a, %b, %a)
  %q = "onnx.Slice"(%p, %a, %b, %z)
  %y = "onnx.Slice"(%q, %a, %b, %a, %two)
  return %y
}
//> %constant_9 = onnx.Constant dense<[8, 8]> : tensor<2xi64>
//> %constant_10 = onnx.Constant dense<[0, 1]> : tensor<2xi64>
//> %constant_12 = onnx.Constant dense<[1, 2]> : tensor<2xi64>
//> %y = "onnx.Slice"(%x, %constant_12, %constant_9, %constant_10, %constant_12)
//> return %y

// -----

// The last three of the first eight are not one Slice at every size.
func.func @f(%x: tensor<n x f32>) {
  %z = onnx.Constant dense<[0]> : tensor<1xi64>
  %e = onnx.Constant dense<[8]> : tensor<1xi64>
  %b = onnx.Constant dense<[-3]> : tensor<1xi64>
  %m = onnx.Constant dense<[9223372036854775807]> : tensor<1xi64>
  %p = "onnx.Slice"(%x, %z, %e)
  %y = "onnx.Slice"(%p, %b, %m)
  return %y
}
// unchanged

// -----

// A Gather of evenly spaced indices is a Slice.
func.func @f(%x: tensor<n x 6 x f32>) {
  %i = onnx.Constant dense<[1, 3, 5]> : tensor<3xi64>
  %y = "onnx.Gather"(%x, %i) {axis = 1}
  return %y
}
//> %constant_3 = onnx.Constant dense<1> : tensor<1xi64>
//> %constant_4 = onnx.Constant dense<7> : tensor<1xi64>
//> %constant_5 = onnx.Constant dense<2> : tensor<1xi64>
//> %y = "onnx.Slice"(%x, %constant_3, %constant_4, %constant_3, %constant_5)
//> return %y

// -----

// Not if they wrap around.
func.func @f(%x: tensor<6 x f32>) {
  %i = onnx.Constant dense<[-1, 0, 1]> : tensor<3xi64>
  %y = "onnx.Gather"(%x, %i)
  return %y
}
// unchanged

// -----

// Slices that partition a tensor are a Split.
func.func @f(%x: tensor<n x 6 x f32>) {
  %z = onnx.Constant dense<[0]> : tensor<1xi64>
  %k = onnx.Constant dense<[2]> : tensor<1xi64>
  %m = onnx.Constant dense<[9223372036854775807]> : tensor<1xi64>
  %a = onnx.Constant dense<[1]> : tensor<1xi64>
  %p = "onnx.Slice"(%x, %z, %k, %a)
  %q = "onnx.Slice"(%x, %k, %m, %a)
  return %p, %q
}
//> %constant_7 = onnx.Constant dense<[2, 4]> : tensor<2xi64>
//> %p, %q = "onnx.Split"(%x, %constant_7) {axis = 1}
//> return %p, %q

// -----

// Not if they leave a gap.
func.func @f(%x: tensor<6 x f32>) {
  %z = onnx.Constant dense<[0]> : tensor<1xi64>
  %k = onnx.Constant dense<[2]> : tensor<1xi64>
  %j = onnx.Constant dense<[3]> : tensor<1xi64>
  %m = onnx.Constant dense<[6]> : tensor<1xi64>
  %p = "onnx.Slice"(%x, %z, %k)
  %q = "onnx.Slice"(%x, %j, %m)
  return %p, %q
}
// unchanged
