//! Recognising what forks, copied homes and prompt logs repeat.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, quality::FixedState};
use smallvec::{SmallVec, smallvec};

use crate::sources::{Source, Transcript};

/// A name for `what`. With 64 bits, two of ten million rows share one in about one audit of 400,000.
pub(crate) fn name(what: impl Hash) -> u64 {
    FixedState::default().hash_one(what)
}

/// The names that one row goes by.
#[derive(Debug)]
pub(crate) struct Mark {
    /// The first is the same in every exact copy. The others are what other kinds of copy look for.
    pub(crate) names: SmallVec<[u64; 2]>,
    /// What its original goes by, if it may be such a copy.
    pub(crate) original: Option<u64>,
}

impl Mark {
    /// The mark of `content` at a transcript's `moment`. A fork that names its parent gives its copies new moments.
    pub(crate) fn new(transcript: &Transcript, content: u64, moment: u64) -> Mark {
        let scope = transcript.outline.scope.as_str();
        let original = transcript.outline.copied_from.as_deref().map(|parent| name((parent, content)));
        Mark { names: smallvec![name((scope, content, moment))], original }.also_known_as(transcript, content)
    }

    /// The mark of one of several rows that come from what this one marks.
    pub(crate) fn part(&self, which: u64) -> Mark {
        let rename = |whole: &u64| name((whole, which));
        Mark { names: self.names.iter().map(rename).collect(), original: self.original.as_ref().map(rename) }
    }

    /// Lets the transcript's forks recognise the row by `content` too.
    pub(crate) fn also_known_as(mut self, transcript: &Transcript, content: u64) -> Mark {
        self.names.extend(transcript.is_copied.then(|| name((transcript.outline.scope.as_str(), content))));
        self
    }
}

/// The rows seen so far, with a number that the caller attaches to each.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    seen: HashMap<u64, Entry>,
    /// Which source is being read.
    source: u32,
    is_log: bool,
    /// Whether all of its rows so far were inherited. Nothing else marks where a fork's own rows begin.
    is_inheriting: bool,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    source: u32,
    number: u32,
}

impl Ledger {
    pub(crate) fn begin(&mut self, source: &Source) {
        self.source += 1;
        (self.is_log, self.is_inheriting) = (source.transcript().is_none(), true);
    }

    /// Enters a row under `number`. If an earlier source held it, returns the number that it has there.
    pub(crate) fn enter(&mut self, mark: &Mark, number: u32) -> Option<u32> {
        let earlier = |name: &u64| self.seen.get(name).filter(|entry| entry.source != self.source).copied();
        let original = mark.original.as_ref().filter(|_| self.is_inheriting || self.is_log).and_then(earlier);
        let first = original.or_else(|| earlier(&mark.names[0]));
        self.is_inheriting &= original.is_some();
        for name in &mark.names {
            self.seen.entry(*name).or_insert(first.unwrap_or(Entry { source: self.source, number }));
        }
        first.map(|entry| entry.number)
    }
}
