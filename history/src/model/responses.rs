//! Counting each response once.

use std::{collections::hash_map::Entry, vec};

use foldhash::HashMap;

use crate::model::{Tokens, Usage};

/// The distinct responses among some [`Usage`] events, in order, each with a `T` and its largest counts.
///
/// Several records can describe one response, and they need not be neighbours.
#[derive(Debug)]
pub struct Responses<T> {
    responses: Vec<(T, Tokens)>,
    indexes: HashMap<u64, usize>,
}

impl<T> Responses<T> {
    /// Counts `usage`. If it is the first event about its response, `describe` makes that response's `T`.
    pub fn add(&mut self, usage: &Usage, describe: impl FnOnce() -> T) {
        let tokens = usage.tokens;
        match self.indexes.entry(usage.key()) {
            Entry::Occupied(index) => self.responses[*index.get()].1.raise_to(tokens),
            Entry::Vacant(index) => {
                index.insert(self.responses.len());
                self.responses.push((describe(), tokens));
            }
        }
    }
}

impl<T> Default for Responses<T> {
    fn default() -> Responses<T> {
        Responses { responses: Vec::new(), indexes: HashMap::default() }
    }
}

impl<T> IntoIterator for Responses<T> {
    type Item = (T, Tokens);
    type IntoIter = vec::IntoIter<(T, Tokens)>;

    fn into_iter(self) -> Self::IntoIter {
        self.responses.into_iter()
    }
}
