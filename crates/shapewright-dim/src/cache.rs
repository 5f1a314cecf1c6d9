//! Remembered results. Each is valid for one version of what is known about its symbols, so that
//! learning about some symbols, or reasoning about a hypothesis, spoils no result about others.

use crate::pool::Pool;
use crate::{Cond, Dim};

/// Past this many, all answers are forgotten. Most are about hypotheses that are long gone.
const MAX_ANSWERS: usize = 1 << 16;

/// The result under the real knowledge, and that under the latest hypothesis.
pub(crate) struct Cached<T>([Option<(u32, T)>; 2]);

impl<T: Copy> Cached<T> {
    pub const EMPTY: Self = Self([None; 2]);

    pub fn get(&self, version: u32) -> Option<T> {
        self.0.iter().flatten().find(|entry| entry.0 == version).map(|entry| entry.1)
    }

    pub fn set(&mut self, version: u32, is_hypothetical: bool, value: T) {
        self.0[usize::from(is_hypothetical)] = Some((version, value));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    Equal,
    AtMost,
    /// As `AtMost`, from bounds alone.
    ProvenAtMost,
}

impl Pool {
    pub fn remembered(
        &mut self,
        question: Question,
        a: Dim,
        b: Dim,
        answer: impl FnOnce(&mut Self) -> Cond,
    ) -> Cond {
        let key = (question, a, b, self.knowledge.version(self.summary(a).symbols | self.summary(b).symbols));
        if let Some(known) = self.answers.get(&key) {
            return known.clone();
        }
        let cond = answer(self);
        // Under a hypothesis less is tried, and that answer must not stand in for a full one.
        if !self.knowledge.is_supposing() || self.knowledge.is_hypothetical(key.3) {
            if self.answers.len() >= MAX_ANSWERS {
                self.answers.clear();
            }
            self.answers.insert(key, cond.clone());
        }
        cond
    }
}
