//! Hashes that stand in for ids.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

/// A hash that is the same in every reader of this process.
pub(crate) fn stable_hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
