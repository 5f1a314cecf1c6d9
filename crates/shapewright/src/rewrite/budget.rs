//! One budget for everything that makes a model's constants larger.

use shapewright_ir::{Def, ValueId};

use super::Patch;

/// The most bytes that all rewrites together may add.
pub const TOTAL_GROWTH: usize = 512 << 10;

/// The most bytes that one rewrite may add.
pub const SINGLE_GROWTH: usize = 128 << 10;

impl Patch<'_> {
    /// Asks to make constants of `bytes` in all. Those of `consumed` that have no other user
    /// make room. `None` if that is over the budget.
    pub fn spend(&mut self, bytes: usize, consumed: impl IntoIterator<Item = ValueId>) -> Option<()> {
        let mut consumed: Vec<ValueId> = consumed.into_iter().collect();
        consumed.sort_unstable();
        consumed.dedup();
        let freed = consumed
            .into_iter()
            .filter(|&value| self.graph()[value].def() == Def::Constant && self.sole_user(value).is_some());
        let freed: usize = freed.filter_map(|value| self.stored_bytes(value)).sum();
        let growth = bytes.saturating_sub(freed);
        // Scalars and shape operands are no larger than the nodes that they replace.
        let growth = if growth <= 64 { 0 } else { growth };
        (growth <= self.progress.max_growth && self.progress.growth + self.growth + growth <= TOTAL_GROWTH)
            .then(|| self.growth += growth)
    }

    fn stored_bytes(&self, value: ValueId) -> Option<usize> {
        match self.graph()[value].initializer.as_ref()? {
            shapewright_ir::Initializer::Dense(tensor) => Some(tensor.stored_bytes()),
            shapewright_ir::Initializer::Sparse(tensor) => Some(tensor.values.stored_bytes()),
        }
    }
}
