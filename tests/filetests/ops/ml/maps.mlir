// RUN: check
// A map becomes one row.
func.func @f(%words: tuple<!onnx.String, tensor<f64>>, %ids: tuple<i64, tensor<f32>>) {
  %a = "ai.onnx.ml.DictVectorizer"(%words) {string_vocabulary = ["a", "b"]} // expect: float64[1, 2]
  %b = "ai.onnx.ml.CastMap"(%ids) {map_form = "SPARSE", max_map = 7, cast_to = "TO_INT64"} // expect: int64[1, 7]
  %c = "ai.onnx.ml.DictVectorizer"(%ids) {string_vocabulary = ["a"]} // error: have string keys
  %d = "ai.onnx.ml.CastMap"(%ids) {map_form = "SPARSE", max_map = 0} // error: positive `max_map`
  return %a
}
