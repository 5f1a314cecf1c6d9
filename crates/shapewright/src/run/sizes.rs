//! Finds input sizes that meet a model's conditions.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools;
use shapewright_dim::{Cond, Dims};
use shapewright_ir::Name;

/// A size for each dimension name.
pub(super) type Assignment = BTreeMap<Name, i64>;

/// How far from its first value a size is moved to meet a condition.
const REACH: i64 = 4096;

/// How many sizes are moved before the search gives up.
const MOVES: usize = 64;

pub(super) struct Search<'a> {
    pub d: &'a Dims,
    /// The sizes that are settled.
    pub fixed: &'a Assignment,
    /// The others, each with whether it is some input's first axis.
    pub free: &'a BTreeMap<Name, bool>,
    /// Later rounds give other, and on the whole larger, sizes.
    pub round: usize,
}

impl Search<'_> {
    /// The best sizes that were found, and a condition that they fail if there is one.
    pub fn solve<'c>(&self, conds: &'c [Cond], rng: &mut Rng) -> (Assignment, Option<&'c Cond>) {
        let mut sizes = self.first_guess(rng);
        for _ in 0..MOVES {
            let Some(failed) = conds.iter().find(|cond| !self.holds(cond, &sizes)) else { break };
            let mut names = self.names_in(failed);
            rng.shuffle(&mut names);
            let moves = names.into_iter().filter_map(|name| self.best_move(name, failed, conds, &sizes));
            let Some((_, name, size)) = moves.min_by_key(|candidate| candidate.0) else { break };
            sizes.insert(name, size);
        }
        let failed = conds.iter().find(|cond| !self.holds(cond, &sizes));
        (sizes, failed)
    }

    /// Small sizes that differ from each other, so that a mixed-up axis shows.
    fn first_guess(&self, rng: &mut Rng) -> Assignment {
        let mut sizes = self.fixed.clone();
        let mut extras: Vec<i64> = (3..self.free.len().max(6) as i64 + 3).collect();
        rng.shuffle(&mut extras);
        for (index, (name, &leads)) in self.free.iter().enumerate() {
            let range = self.d.find_input(name).map_or(shapewright_dim::Range::SIZE, |dim| self.d.range(dim));
            let round = (self.round % 8) as i64;
            let extra = if leads { (round + 1) % 3 } else { extras[index] % 16 + 2 * round };
            sizes.insert(name.clone(), range.min.max(1).saturating_add(extra).min(range.max));
        }
        sizes
    }

    fn holds(&self, cond: &Cond, sizes: &Assignment) -> bool {
        cond.holds(&|dim| self.d.evaluate(dim, &|name| sizes.get(name).copied())) == Some(true)
    }

    fn names_in(&self, cond: &Cond) -> Vec<Name> {
        let symbols = cond.dims().into_iter().flat_map(|dim| self.d.symbols(dim)).unique();
        symbols.map(|symbol| self.d.symbol_name(symbol)).filter(|name| self.free.contains_key(name)).collect()
    }

    /// A size for `name` that meets `failed`, with its cost: the conditions that still fail, and
    /// whether it is so small that it hides mistakes.
    fn best_move(
        &self,
        name: Name,
        failed: &Cond,
        conds: &[Cond],
        sizes: &Assignment,
    ) -> Option<((usize, bool), Name, i64)> {
        let (now, mut trial) = (*sizes.get(&name)?, sizes.clone());
        let nearby = (1..=REACH).flat_map(|distance| [now.saturating_add(distance), now - distance]);
        let mut found = Vec::new();
        for size in nearby.filter(|&size| size > 1).chain([1, 0]) {
            trial.insert(name.clone(), size);
            if self.holds(failed, &trial) {
                let failures = conds.iter().filter(|cond| !self.holds(cond, &trial)).count();
                found.push(((failures, size <= 1), size));
                if found.len() == 64 {
                    break;
                }
            }
        }
        let best = found.iter().map(|entry| entry.0).min()?;
        // Each round takes another of the equally good sizes. Only 1 is better than 0.
        let choices = if best.1 { 1 } else { self.round % 4 + 1 };
        let (_, size) = found.into_iter().filter(|entry| entry.0 == best).take(choices).last()?;
        Some((best, name, size))
    }
}
