//! Recognising what forks, copied homes and prompt logs repeat.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashMap, quality::FixedState};
use smallvec::{SmallVec, smallvec};
use threadline_history::Event;

use crate::sources::{Source, Transcript};

/// A name for `what`. With 64 bits, two of ten million rows share one in about one audit of 400,000.
pub(crate) fn name(what: impl Hash) -> u64 {
    FixedState::default().hash_one(what)
}

/// The names that one row goes by.
#[derive(Debug, Default)]
pub(crate) struct Mark {
    /// The first is the same in every exact copy. The others are what other kinds of copy look for.
    pub(crate) names: SmallVec<[u64; 2]>,
    /// What its original goes by, if it may be one of the rows that a fork starts with.
    pub(crate) original: Option<u64>,
    /// Other names under which an earlier source may hold the same row.
    pub(crate) aliases: SmallVec<[u64; 2]>,
    /// Whether it is a parent's copy of a subagent's row. It is entered after the subagent's own rows.
    pub(crate) is_echo: bool,
}

impl Mark {
    /// The mark of `content` in the record `record_key`. A fork that names its parent gives its copies new keys.
    pub(crate) fn new(transcript: &Transcript, content: u64, record_key: u64) -> Mark {
        let scope = transcript.outline.scope.as_str();
        let original = transcript.outline.copied_from.as_deref().map(|parent| name((parent, content)));
        let mut names: SmallVec<_> = smallvec![name((scope, content, record_key))];
        // Forks of a deleted parent still repeat each other.
        if transcript.has_lost_parent {
            names.extend(original);
        }
        Mark { names, original, ..Mark::default() }.also_known_as(transcript, content)
    }

    /// Lets a subagent's row, which `event` gives, be recognised by `content` in whichever other file repeats it.
    pub(crate) fn of_event(mut self, transcript: &Transcript, event: &Event, content: u64) -> Mark {
        let in_own_file = name(("subagent", &transcript.conversation, content));
        // Old reviews do not say whose they are, so this name leaves the conversation out.
        let in_parent = name(("echo", content));
        if event.is_echo {
            self.is_echo = true;
            self.aliases.push(in_own_file);
            self.names.push(in_parent);
        } else if event.by_subagent {
            let is_orphan = transcript.outline.is_subagent && transcript.outline.spawned_by.is_none();
            self.aliases.extend(is_orphan.then_some(in_parent));
            self.names.push(in_own_file);
        }
        self
    }

    /// Lets `content` be recognised in any record of the transcript's scope.
    pub(crate) fn in_any_record(mut self, transcript: &Transcript, content: u64) -> Mark {
        let anywhere = name(("anywhere", transcript.outline.scope.as_str(), content));
        self.names.push(anywhere);
        self.aliases.push(anywhere);
        self
    }

    /// The mark of one of several rows that come from what this one marks.
    pub(crate) fn part(&self, which: u64) -> Mark {
        let rename = |whole: &u64| name((whole, which));
        Mark {
            names: self.names.iter().map(rename).collect(),
            original: self.original.as_ref().map(rename),
            aliases: self.aliases.iter().map(rename).collect(),
            is_echo: self.is_echo,
        }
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
        let first = original.or_else(|| mark.aliases.iter().find_map(earlier)).or_else(|| earlier(&mark.names[0]));
        self.is_inheriting &= original.is_some();
        for name in &mark.names {
            self.seen.entry(*name).or_insert(first.unwrap_or(Entry { source: self.source, number }));
        }
        first.map(|entry| entry.number)
    }
}
