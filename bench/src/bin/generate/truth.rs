//! The right answers about a store, counted as it is written. They become `truth.json`.

use std::{
    collections::BTreeMap,
    ops::AddAssign,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    codex_index::Thread,
    plan::{self, Agent, Plan, Plant},
};

/// Text that is only where it was planted.
pub(crate) const RARE_LITERAL: &str = "quokka_lantern_7319";
/// Its words, and each pair of them, are in nearly every file. The whole is only where a script counted it.
pub(crate) const COMMON_PHRASE: &str = "not a function";
/// Its words are as common, but the whole is nowhere.
pub(crate) const ABSENT_PHRASE: &str = "not the other function";

/// `input` leaves out what was read from the cache or written to it.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Tokens {
    pub(crate) input: u64,
    pub(crate) cache_read: u64,
    pub(crate) cache_write: u64,
    pub(crate) output: u64,
}

impl Tokens {
    pub(crate) fn total(self) -> u64 {
        self.input + self.cache_read + self.cache_write + self.output
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Tokens) {
        self.input += more.input;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
        self.output += more.output;
    }
}

/// What one file holds.
#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) turns: usize,
    pub(crate) responses: usize,
    pub(crate) tool_calls: usize,
    /// The scripts from which Codex made those calls.
    pub(crate) scripts: usize,
    pub(crate) tokens: Tokens,
    /// How many hold [`COMMON_PHRASE`].
    pub(crate) phrases_in_replies: usize,
    pub(crate) phrases_in_outputs: usize,
    pub(crate) end: Timestamp,
}

impl Tally {
    /// What a call prints is also the output of the script that made it.
    fn copies_of_outputs(&self) -> usize {
        if self.scripts > 0 { 2 } else { 1 }
    }

    fn phrases(&self) -> usize {
        self.phrases_in_replies + self.phrases_in_outputs * self.copies_of_outputs()
    }
}

/// A finished file.
pub(crate) struct Written<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) path: PathBuf,
    pub(crate) bytes: usize,
    pub(crate) tally: Tally,
    /// Only a Codex rollout has this.
    pub(crate) thread: Option<Thread>,
}

#[derive(Serialize)]
pub(crate) struct Truth<'a> {
    busiest: Busiest<'a>,
    totals: BTreeMap<Agent, Totals>,
    tool_calls: usize,
    scripts: usize,
    searches: Searches,
    end: Option<String>,
    credentials: usize,
    damaged_lines: usize,
    samples: Samples<'a>,
}

#[derive(Serialize)]
struct Busiest<'a> {
    directory: PathBuf,
    /// By agent and conversation id.
    turns: BTreeMap<Agent, BTreeMap<&'a str, usize>>,
    bytes: BTreeMap<Agent, usize>,
}

/// All but `conversations` include subagents.
#[derive(Default, Serialize)]
struct Totals {
    conversations: usize,
    files: usize,
    bytes: usize,
    responses: usize,
    tool_calls: usize,
    tokens: Tokens,
}

#[derive(Serialize)]
struct Searches {
    rare: Search,
    common: Search,
    absent: Search,
}

#[derive(Serialize)]
struct Search {
    text: &'static str,
    hits: usize,
    files: usize,
}

/// Single conversations in the busiest directory. The first two are Claude Code's.
#[derive(Serialize)]
struct Samples<'a> {
    one_mb: Option<Sample<'a>>,
    largest: Option<Sample<'a>>,
    largest_codex: Option<Sample<'a>>,
}

#[derive(Serialize)]
struct Sample<'a> {
    id: &'a str,
    path: &'a Path,
    bytes: usize,
    turns: usize,
    tool_calls: usize,
}

impl<'a> Truth<'a> {
    pub(crate) fn of(home: &Path, files: &'a [Written]) -> Truth<'a> {
        let directory = plan::busiest_directory(home);
        let listed: Vec<_> =
            files.iter().filter(|file| file.plan.cwd == directory && file.plan.parent.is_none()).collect();
        let mut busiest = Busiest { directory, turns: BTreeMap::new(), bytes: BTreeMap::new() };
        for file in &listed {
            busiest.turns.entry(file.plan.agent).or_default().insert(&file.plan.id, file.tally.turns);
            *busiest.bytes.entry(file.plan.agent).or_default() += file.bytes;
        }

        let mut totals = BTreeMap::<Agent, Totals>::new();
        for file in files {
            totals.entry(file.plan.agent).or_default().add(file);
        }

        let planted = |plant| files.iter().filter(|file| file.plan.plant == Some(plant)).count();
        let printed = |plant| -> usize {
            files.iter().filter(|file| file.plan.plant == Some(plant)).map(|file| file.tally.copies_of_outputs()).sum()
        };
        let listed_of = |agent| listed.iter().copied().filter(move |file| file.plan.agent == agent);
        let largest = |agent| listed_of(agent).max_by_key(|file| file.bytes).map(Sample::of);
        let literals = planted(Plant::LiteralInPrompt) + planted(Plant::LiteralInOutput);
        let phrases = files.iter().map(|file| file.tally.phrases()).filter(|&count| count > 0);
        Truth {
            busiest,
            totals,
            tool_calls: files.iter().map(|file| file.tally.tool_calls).sum(),
            scripts: files.iter().map(|file| file.tally.scripts).sum(),
            searches: Searches {
                rare: Search {
                    text: RARE_LITERAL,
                    hits: planted(Plant::LiteralInPrompt) + printed(Plant::LiteralInOutput),
                    files: literals,
                },
                common: Search { text: COMMON_PHRASE, hits: phrases.clone().sum(), files: phrases.count() },
                absent: Search { text: ABSENT_PHRASE, hits: 0, files: 0 },
            },
            end: files.iter().map(|file| file.tally.end).max().map(|end| format!("{end:.3}")),
            credentials: printed(Plant::Credential),
            damaged_lines: planted(Plant::Damage),
            samples: Samples {
                one_mb: listed_of(Agent::Claude).find(|file| file.plan.bytes == plan::MB).map(Sample::of),
                largest: largest(Agent::Claude),
                largest_codex: largest(Agent::Codex),
            },
        }
    }
}

impl Totals {
    fn add(&mut self, file: &Written) {
        self.conversations += usize::from(file.plan.parent.is_none());
        self.files += 1;
        self.bytes += file.bytes;
        self.responses += file.tally.responses;
        self.tool_calls += file.tally.tool_calls;
        self.tokens += file.tally.tokens;
    }
}

impl<'a> Sample<'a> {
    fn of(file: &'a Written) -> Sample<'a> {
        let Tally { turns, tool_calls, .. } = file.tally;
        Sample { id: &file.plan.id, path: &file.path, bytes: file.bytes, turns, tool_calls }
    }
}
