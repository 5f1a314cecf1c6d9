// RUN: check
func.func @f(%words: tensor<batch x !onnx.String>, %x: tensor<batch x 4 x f32>) {
  %ids = "ai.onnx.ml.LabelEncoder"(%words) {keys_strings = ["a", "b"], values_int64s = [1, 2]} // expect: int64[batch]
  %back = "ai.onnx.ml.CategoryMapper"(%ids) {cats_strings = ["a"], cats_int64s = [1]} // expect: string[batch]
  %hot = "ai.onnx.ml.OneHotEncoder"(%back) {cats_strings = ["a", "b", "c"]} // expect: float32[batch, 3]
  %columns = onnx.Constant dense<[0, 3]> : tensor<2xi64>
  %picked = "ai.onnx.ml.ArrayFeatureExtractor"(%x, %columns) // expect: float32[batch, 2]
  %all = "ai.onnx.ml.FeatureVectorizer"(%hot, %picked) {inputdimensions = [3, 2]} // expect: float32[batch, 5]
  return %all
}

// -----

func.func @f(%x: tensor<2x3xf32>, %cube: tensor<2x3x4xf32>) {
  %a = "ai.onnx.ml.LabelEncoder"(%x) {keys_floats = [1.0, 2.0], values_int64s = [1]} // error: has 2 keys, but 1 values
  %b = "ai.onnx.ml.LabelEncoder"(%x) {keys_int64s = [1], values_int64s = [1]} // error: be int64 like the keys
  %c = "ai.onnx.ml.OneHotEncoder"(%x) // error: needs values in `cats_int64s` or `cats_strings`
  %columns = onnx.Constant dense<[3]> : tensor<1xi64>
  %d = "ai.onnx.ml.ArrayFeatureExtractor"(%x, %columns) // error: has the index 3
  %e = "ai.onnx.ml.Normalizer"(%cube) // error: rank 1 or 2
  %f = "ai.onnx.ml.Scaler"(%x) {offset = [0.0], scale = [1.0, 2.0]} // error: as many scales as offsets
  %g = "ai.onnx.ml.FeatureVectorizer"(%x) {inputdimensions = [3, 2]} // error: but 2 sizes
  %h = "ai.onnx.ml.ZipMap"(%x) {classlabels_int64s = [0, 1]} // error: each of the 2 labels
  return %h
}
