//! The classical models and preprocessors of `ai.onnx.ml`.
//!
//! Their parameters are long attributes, so the rules read them from the node instead of copying them.

mod encoders;
mod features;
mod forest;
mod linear;
mod maps;
mod scores;
mod svm;
mod trees;

use bytes::Bytes;

use super::prelude::*;

super::rules! {
    evaluated {
        MlArrayFeatureExtractor => features::ArrayFeatureExtractor,
        MlBinarizer => features::Binarizer,
        MlFeatureVectorizer => features::FeatureVectorizer,
        MlImputer => features::Imputer,
        MlNormalizer => features::Normalizer,
        MlScaler => features::Scaler,
        MlCategoryMapper | MlLabelEncoder => encoders::LabelEncoder,
        MlOneHotEncoder => encoders::OneHotEncoder,
        MlCastMap => maps::CastMap,
        MlDictVectorizer => maps::DictVectorizer,
        MlZipMap => maps::ZipMap,
        MlLinearClassifier => linear::LinearClassifier,
        MlLinearRegressor => linear::LinearRegressor,
        MlSVMClassifier => svm::SvmClassifier,
        MlSVMRegressor => svm::SvmRegressor,
        MlTreeEnsemble | MlTreeEnsembleRegressor => trees::TreeRegressor,
        MlTreeEnsembleClassifier => trees::TreeClassifier,
    }
}

/// A list attribute, which is empty if it is absent.
fn list<'a, T>(node: &Attrs<'a>, name: &str) -> &'a [T]
where
    &'a [T]: super::FromAttr<'a>,
{
    node.get(name).unwrap_or(&[])
}

/// The first of these attributes that has elements, as a vector. It may be of any kind.
fn vector<S: AsRef<str>>(node: &Attrs, names: &[S]) -> Result<Option<Array>> {
    use shapewright_ir::Attr;
    for name in names.iter().map(S::as_ref) {
        let array = match node.given(name).or_else(|| node.schema.attribute(name)?.default.as_ref()) {
            Some(Attr::Int(value)) => Array::vector(vec![*value]),
            Some(Attr::Ints(values)) => Array::vector(values.clone()),
            Some(Attr::Float(value)) => Array::vector(vec![*value]),
            Some(Attr::Floats(values)) => Array::vector(values.clone()),
            Some(Attr::String(text)) => Array::from_strings(&[1], vec![text.clone()]),
            Some(Attr::Strings(texts)) => Array::from_strings(&[texts.len()], texts.clone()),
            Some(Attr::Tensor(tensor)) => tensor.array()?.reshaped(&[tensor.len()]),
            _ => continue,
        };
        if !array.is_empty() {
            return Ok(Some(array));
        }
    }
    Ok(None)
}

/// [`vector`], where one of the attributes must have elements.
fn require_vector<S: AsRef<str>>(node: &Attrs, names: &[S]) -> Result<Array> {
    let names_shown = || itertools::join(names.iter().map(|name| format!("`{}`", name.as_ref())), " or ");
    vector(node, names)?.ok_or_else(|| invalid!("needs values in {}", names_shown()).into())
}

fn class_labels(node: &Attrs) -> Result<Array> {
    let integers =
        node.schema.attribute("classlabels_ints").map_or("classlabels_int64s", |formal| formal.name);
    require_vector(node, &["classlabels_strings", integers])
}

/// The rows and features of the first operand. A vector is one row.
fn rows_and_features(cx: &Infer) -> Result<[Dim; 2]> {
    match cx.input(0).fact.dims() {
        None => cx.input(0).dims(),
        Some(&[features]) => Ok([Dim::ONE, features]),
        Some(&[rows, features]) => Ok([rows, features]),
        Some(_) => Err(cx.input(0).mismatch("have rank 1 or 2").into()),
    }
}

/// The rows of the first operand, which is a vector or a matrix.
fn rows(cx: &Eval) -> Result<Vec<Vec<f64>>> {
    let x = cx.array(0)?;
    let (rows, features, _) = layout::around(x.shape(), x.rank() - 1);
    let values = x.to::<f64>();
    Ok((0..cx.afford(&[rows])?).map(|row| values[row * features..][..features].to_vec()).collect())
}

/// An element as something to look up. All NaNs are one key, and so are the two zeros.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Text(Bytes),
    Bits(u64),
}

fn keys(array: &Array) -> Vec<Key> {
    let float = |&value: &f64| Key::Bits(if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() });
    match array.elem() {
        ElemType::String => array.strings().iter().cloned().map(Key::Text).collect(),
        elem if elem.is_float() => array.to::<f64>().iter().map(float).collect(),
        _ => array.to::<i64>().iter().map(|&value| Key::Bits(value as u64)).collect(),
    }
}

/// The position in `table` of each element of `wanted`.
fn look_up(table: &Array, wanted: &Array) -> Result<Vec<Option<usize>>> {
    let positions: rustc_hash::FxHashMap<Key, usize> = keys(table).into_iter().zip(0..).collect();
    if positions.len() < table.len() {
        return Err(Stop::Unknown("runtimes differ on which of two equal keys counts"));
    }
    Ok(keys(wanted).iter().map(|key| positions.get(key).copied()).collect())
}

/// The elements of `values` at `positions`, and the one element of `default` where there is none.
fn pick_or(values: &Array, default: &Array, positions: &[Option<usize>], shape: &[usize]) -> Array {
    let mut result = default.reshaped(&[]).broadcast_to(shape);
    result.put(values, 1, &mut positions.iter().enumerate().filter_map(|(to, &from)| Some((to, from?))));
    result
}
