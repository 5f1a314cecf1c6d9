// RUN: check
func.func @f(%x: tensor<n x 1 x !onnx.String>, %z: tensor<m x !onnx.String>) {
  %a = "onnx.StringConcat"(%x, %z) // expect: string[n, m]
  %parts, %counts = "onnx.StringSplit"(%z) // expect: string[m, unknown_2]; int64[m]
  %b = "onnx.RegexFullMatch"(%x) {pattern = "a+"} // expect: bool[n, 1]
  return %b
}

// -----

// Only stop words change the length.
func.func @f(%x: tensor<n x !onnx.String>) {
  %a = "onnx.StringNormalizer"(%x) {case_change_action = "LOWER"} // expect: string[n]
  %b = "onnx.StringNormalizer"(%x) {stopwords = ["the"]} // expect: string[unknown_1]
  return %b
}
// requires: n >= 1

// -----

// The whole string must match, in whichever alternative.
func.func @f() {
  %x = onnx.Constant dense<["a", "ab", "abc"]> : tensor<3x!onnx.String>
  %y = "onnx.RegexFullMatch"(%x) {pattern = "a|ab"} // expect: bool[3] = [true, true, false]
  return %y
}

// -----

// The standard splits at a tab, and ONNX Runtime does not.
func.func @f() {
  %x = onnx.Constant dense<["a\09b"]> : tensor<1x!onnx.String>
  %parts, %counts = "onnx.StringSplit"(%x) // expect: string[1, unknown_0]; int64[1]
  return %parts, %counts
}

// -----

func.func @f(%x: tensor<batch x n x i64>, %cube: tensor<1x1x1xi64>) {
  %a = "onnx.TfIdfVectorizer"(%x) {mode = "TF", min_gram_length = 1, max_gram_length = 1, max_skip_count = 0, ngram_counts = [0], ngram_indexes = [4, 1], pool_int64s = [7, 8]} // expect: float32[batch, 5]
  %b = "onnx.TfIdfVectorizer"(%cube) {mode = "TF", min_gram_length = 1, max_gram_length = 1, max_skip_count = 0, ngram_counts = [0], ngram_indexes = [0], pool_int64s = [7]} // error: rank 1 or 2
  return %b
}

// -----

func.func @f(%file: tensor<n x ui8>, %words: tensor<2x2x!onnx.String>) {
  %a = "onnx.ImageDecoder"(%file) {pixel_format = "Grayscale"} // expect: uint8[unknown_1, unknown_2, 1]
  %b = "onnx.StringNormalizer"(%words) // error: a matrix of one row
  return %b
}
