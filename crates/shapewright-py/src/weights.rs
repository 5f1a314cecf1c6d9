//! Large weights that pass beside a model's message: protobuf would copy them several times.

use std::collections::HashMap;
use std::sync::Arc;

use pyo3::pybacked::PyBackedBytes;
use shapewright::ir::tensor::{Blob, DataField, Payload, Source};
use shapewright::ir::{Initializer, Tensor, ValueId};
use shapewright::{Bytes, Model};

/// The `raw_data` of initializers of the main graph, by name.
pub type RawData = HashMap<String, PyBackedBytes>;

/// The tensors that were filled in, each with the name that it came under.
#[derive(Default)]
pub struct Lent(Vec<(String, Tensor)>);

fn dense_initializers(model: &Model) -> Vec<(ValueId, Tensor)> {
    let dense = |value: ValueId| match &model.graph[value].initializer {
        Some(Initializer::Dense(tensor)) => Some((value, tensor.clone())),
        _ => None,
    };
    model.graph.initializers(model.main).filter_map(dense).collect()
}

fn with_payload(tensor: &Tensor, payload: Payload) -> Tensor {
    Tensor::new(tensor.elem(), tensor.shape(), payload, tensor.info().cloned().unwrap_or_default())
}

impl Lent {
    /// Gives initializers the values that their message came without.
    pub fn fill(model: &mut Model, mut raw: RawData) -> Self {
        let fill = |(value, empty): (ValueId, Tensor)| {
            let (name, bytes) = raw.remove_entry(model.graph[value].name.as_str())?;
            let source = Arc::new(Source::Memory(Bytes::from_owner(bytes)));
            let blob = Blob::new(&source, 0..source.bytes().len())?;
            Some((
                value,
                name,
                with_payload(&empty, Payload::encoded(empty.elem(), empty.shape(), DataField::Raw, blob)),
            ))
        };
        let filled: Vec<_> = dense_initializers(model).into_iter().filter_map(fill).collect();
        let store = |(value, name, tensor): (ValueId, String, Tensor)| {
            model.graph[value].initializer = Some(Initializer::Dense(tensor.clone()));
            (name, tensor)
        };
        Self(filled.into_iter().map(store).collect())
    }

    /// Empties the initializers that are still as they came, and gives the new and the old name of each.
    pub fn take_back(&self, model: &mut Model) -> HashMap<String, String> {
        let mut names = HashMap::new();
        for (value, tensor) in dense_initializers(model) {
            if let Some((old, _)) = self.0.iter().find(|lent| lent.1.is(&tensor)) {
                let empty = with_payload(&tensor, Payload::Encoded(DataField::Raw, Vec::new().into()));
                model.graph[value].initializer = Some(Initializer::Dense(empty));
                names.insert(model.graph[value].name.to_string(), old.clone());
            }
        }
        names
    }
}
