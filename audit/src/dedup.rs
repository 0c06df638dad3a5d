//! Recognising what forks, copied homes and prompt logs repeat.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, quality::FixedState};
use smallvec::{SmallVec, smallvec};
use threadline_history::Event;

use crate::sources::{Source, TranscriptWithLineage};

/// A hash of `what`. With 64 bits, two of ten million rows share one in about one audit of 400,000.
pub(crate) fn hash_of(what: impl Hash) -> u64 {
    FixedState::default().hash_one(what)
}

/// The hashes by which copies of one row are recognised.
#[derive(Debug, Default)]
pub(crate) struct DedupKey {
    /// The first is the same in every exact copy. The others are what other kinds of copy look for.
    pub(crate) hashes: SmallVec<[u64; 2]>,
    /// The hash of its original, if it may be one of the rows that a fork starts with.
    pub(crate) original: Option<u64>,
    /// Other hashes under which an earlier source may hold the same row.
    pub(crate) aliases: SmallVec<[u64; 2]>,
    /// Whether it is a parent's copy of a subagent's row. It is recorded after the subagent's own rows.
    pub(crate) is_echo: bool,
}

impl DedupKey {
    /// The key of `content` in the record `record_key`. A fork that names its parent gives its copies new keys.
    pub(crate) fn new(transcript: &TranscriptWithLineage, content: u64, record_key: u64) -> DedupKey {
        let scope = transcript.outline.scope.as_str();
        let original = transcript.outline.copied_from.as_deref().map(|parent| hash_of((parent, content)));
        let mut hashes: SmallVec<_> = smallvec![hash_of((scope, content, record_key))];
        // Forks of a deleted parent still repeat each other.
        if transcript.has_lost_parent {
            hashes.extend(original);
        }
        DedupKey { hashes, original, ..DedupKey::default() }.also_known_as(transcript, content)
    }

    /// Lets a subagent's row, which `event` gives, be recognised by `content` in whichever other file repeats it.
    pub(crate) fn of_event(mut self, transcript: &TranscriptWithLineage, event: &Event, content: u64) -> DedupKey {
        let in_own_file = hash_of(("subagent", &transcript.conversation, content));
        // Old review transcripts have no parent id, so this hash leaves the conversation out.
        let in_parent = hash_of(("echo", content));
        if event.is_echo {
            self.is_echo = true;
            self.aliases.push(in_own_file);
            self.hashes.push(in_parent);
        } else if event.by_subagent {
            let is_orphan = transcript.outline.is_subagent && transcript.outline.spawned_by.is_none();
            self.aliases.extend(is_orphan.then_some(in_parent));
            self.hashes.push(in_own_file);
        }
        self
    }

    /// Lets `content` be recognised in any record of the transcript's scope.
    pub(crate) fn in_any_record(mut self, transcript: &TranscriptWithLineage, content: u64) -> DedupKey {
        let anywhere = hash_of(("anywhere", transcript.outline.scope.as_str(), content));
        self.hashes.push(anywhere);
        self.aliases.push(anywhere);
        self
    }

    /// The key of one of several rows that come from the same content.
    pub(crate) fn part(&self, which: u64) -> DedupKey {
        let rehash = |whole: &u64| hash_of((whole, which));
        DedupKey {
            hashes: self.hashes.iter().map(rehash).collect(),
            original: self.original.as_ref().map(rehash),
            aliases: self.aliases.iter().map(rehash).collect(),
            is_echo: self.is_echo,
        }
    }

    /// Lets the transcript's forks recognise the row by `content` too.
    pub(crate) fn also_known_as(mut self, transcript: &TranscriptWithLineage, content: u64) -> DedupKey {
        self.hashes.extend(transcript.is_copied.then(|| hash_of((transcript.outline.scope.as_str(), content))));
        self
    }
}

/// The rows seen so far, with a number that the caller attaches to each.
#[derive(Debug, Default)]
pub(crate) struct Deduplicator {
    seen: HashMap<u64, Entry>,
    /// Which source is being read.
    source: u32,
    is_log: bool,
    /// Whether all of its rows so far were inherited. Nothing else shows where a fork's own rows begin.
    is_inheriting: bool,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    source: u32,
    number: u32,
}

impl Deduplicator {
    pub(crate) fn begin(&mut self, source: &Source) {
        self.source += 1;
        self.is_log = source.transcript().is_none();
        self.is_inheriting = true;
    }

    /// Records a row under `number`. If an earlier source held it, returns the number that it has there.
    pub(crate) fn enter(&mut self, dedup_key: &DedupKey, number: u32) -> Option<u32> {
        let earlier = |hash: &u64| self.seen.get(hash).filter(|entry| entry.source != self.source).copied();
        let original = dedup_key.original.as_ref().filter(|_| self.is_inheriting || self.is_log).and_then(earlier);
        let first =
            original.or_else(|| dedup_key.aliases.iter().find_map(earlier)).or_else(|| earlier(&dedup_key.hashes[0]));
        self.is_inheriting &= original.is_some();
        for hash in &dedup_key.hashes {
            self.seen.entry(*hash).or_insert(first.unwrap_or(Entry { source: self.source, number }));
        }
        first.map(|entry| entry.number)
    }
}
