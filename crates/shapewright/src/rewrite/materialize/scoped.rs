use std::borrow::Borrow;
use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// A map whose newest entries can be dropped when a subgraph is left. The first entry for a key stays.
pub(super) struct Scoped<K, V>(IndexMap<K, V, FxBuildHasher>);

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<K: Hash + Eq, V> Scoped<K, V> {
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.0.get(key)
    }

    pub fn offer(&mut self, key: K, value: V) {
        self.0.entry(key).or_insert(value);
    }

    pub fn newest(&self) -> impl Iterator<Item = (&K, &V)> {
        /// Searching further back would make planning quadratic.
        const RECENT: usize = 48;
        self.0.iter().rev().take(RECENT)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }
}
