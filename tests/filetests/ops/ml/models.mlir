// RUN: check
// A pipeline as scikit-learn's converter writes it. One score gives two columns.
func.func @f(%x: tensor<batch x n x f32>) {
  %scaled = "ai.onnx.ml.Scaler"(%x) {offset = [0.0, 1.0], scale = [1.0, 2.0]} // expect: float32[batch, 2]
  %label, %scores = "ai.onnx.ml.LinearClassifier"(%scaled) {coefficients = [1.0, 2.0], intercepts = [0.5], classlabels_strings = ["no", "yes"]} // expect: string[batch]; float32[batch, 2]
  %maps = "ai.onnx.ml.ZipMap"(%scores) {classlabels_strings = ["no", "yes"]} // expect: sequence<map<string, float32[]>>
  return %maps
}
// requires: n == 2

// -----

// A vector is one row.
func.func @f(%x: tensor<2xf32>) {
  %y = "ai.onnx.ml.LinearRegressor"(%x) {coefficients = [1.0, 2.0, 3.0, 4.0], targets = 2} // expect: float32[1, 2]
  return %y
}

// -----

// Without probabilities, there is a score for each pair of classes.
func.func @f(%x: tensor<batch x 1 x f32>) {
  %label, %scores = "ai.onnx.ml.SVMClassifier"(%x) {classlabels_ints = [0, 1, 2, 3], vectors_per_class = [1, 1, 1, 1], support_vectors = [1.0, 2.0, 3.0, 4.0]} // expect: int64[batch]; float32[batch, 6]
  %y = "ai.onnx.ml.SVMRegressor"(%x) {coefficients = [1.0, 2.0], rho = [0.0]} // error: the 2 features of the model
  return %y
}

// -----

// A row has every feature that a tree tests.
func.func @f(%x: tensor<batch x n x f32>) {
  %y = "ai.onnx.ml.TreeEnsemble"(%x) {n_targets = 3, tree_roots = [0], nodes_modes = dense<[0]> : tensor<1xui8>, nodes_splits = dense<[0.5]> : tensor<1xf32>, nodes_featureids = [4], nodes_truenodeids = [0], nodes_trueleafs = [1], nodes_falsenodeids = [1], nodes_falseleafs = [1], leaf_targetids = [0, 2], leaf_weights = dense<[1.0, 2.0]> : tensor<2xf32>} // expect: float32[batch, 3]
  return %y
}
// requires: n >= 5

// -----

opset ai.onnx.ml 3
func.func @f() {
  %x = onnx.Constant dense<[[1.0]]> : tensor<1x1xf32>
  %a = "ai.onnx.ml.TreeEnsembleRegressor"(%x) {n_targets = 1, nodes_treeids = [0], nodes_nodeids = [0], nodes_modes = ["BRANCH_LT"], nodes_values = [0.5], nodes_featureids = [0], nodes_truenodeids = [0], nodes_falsenodeids = [1]} // error: node 1 of tree 0, which does not exist
  %b = "ai.onnx.ml.TreeEnsembleRegressor"(%x) {n_targets = 1, nodes_treeids = [0], nodes_nodeids = [0], nodes_modes = ["BRANCH_LT"], nodes_values = [0.5], nodes_featureids = [0], nodes_truenodeids = [0], nodes_falsenodeids = [0]} // error: has a cycle
  %c = "ai.onnx.ml.TreeEnsembleRegressor"(%x) {n_targets = 1, nodes_modes = ["LEAF"], nodes_values = [0.5]} // error: needs 1 values in `nodes_treeids`
  return %c
}
