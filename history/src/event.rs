//! The neutral events that every store's lines are turned into.

use std::{ops::AddAssign, path::Path, sync::Arc};

use serde::Serialize;
use threadline_core::{Agent, Finding, Time};

bitflags::bitflags! {
    /// The events that a fold needs. Lines that hold none of them are skipped without being parsed.
    ///
    /// [`EventKind::Damage`] and [`EventKind::Unknown`] always come.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Wanted: u16 {
        /// [`EventKind::Prompt`] and [`EventKind::Rewound`].
        const PROMPTS = 1;
        /// [`EventKind::Reply`] and [`EventKind::TurnEnded`].
        const REPLIES = 1 << 1;
        /// [`EventKind::ToolCall`] and [`EventKind::ToolResult`], without the output.
        const TOOLS = 1 << 2;
        /// The same, with the output.
        const OUTPUT = 1 << 3 | Wanted::TOOLS.bits();
        /// [`EventKind::Usage`].
        const USAGE = 1 << 4;
        /// [`EventKind::Title`].
        const TITLES = 1 << 5;
        /// [`EventKind::Opened`], [`EventKind::Moved`], and [`EventKind::Record`] for the lines that are parsed anyway.
        const CONTEXT = 1 << 6;
        /// The same for every line, so that none is skipped.
        const RECORDS = 1 << 7 | Wanted::CONTEXT.bits();
        /// The same, and [`EventKind::Line`].
        const LINES = 1 << 8 | Wanted::RECORDS.bits();
    }
}

/// Something that happened in a conversation, and where it is written.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The file.
    pub path: Arc<Path>,
    /// The line, from 1.
    pub line: u64,
    /// The line's byte offset, after any decompression.
    pub offset: u64,
    /// When it happened, if that is recorded.
    pub at: Option<Time>,
    /// Whether it is a subagent's doing.
    pub by_subagent: bool,
    /// What happened.
    pub kind: EventKind,
}

/// What happened.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum EventKind {
    /// The file says what it is.
    Opened(Box<Header>),
    /// A record of any kind.
    Record(Record),
    /// The conversation now belongs to this directory.
    Moved(String),
    /// The conversation was given a title.
    Title(Title),
    /// A turn began.
    Prompt(Prompt),
    /// The last so many prompts from a person were taken back, with all that followed them.
    Rewound(u32),
    /// The agent said something.
    Reply(String),
    /// The agent used a tool.
    ToolCall(Box<ToolCall>),
    /// A tool answered.
    ToolResult(ToolResult),
    /// A response from the model was paid for. Several events can describe one response.
    Usage(Usage),
    /// The agent finished its turn.
    TurnEnded,
    /// A whole line as it is written, after its other events. An unbroken string of over 1 MiB is left empty.
    Line(String),
    /// A record of a type that this version does not know.
    Unknown(String),
    /// Part of the file could not be read.
    Damage(Box<Finding>),
}

/// What a file says about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The conversation's id.
    pub id: Option<String>,
    /// Where it started.
    pub cwd: Option<String>,
    /// The branch that it started on.
    pub branch: Option<String>,
    /// Whether it is a subagent's.
    pub is_subagent: bool,
    /// What its parent called the subagent.
    pub nickname: Option<String>,
    /// The conversation that spawned it, or that it was forked from.
    pub parent: Option<String>,
    pub(crate) generation: Generation,
    pub(crate) base: Option<Base>,
    /// In a host's log: the agent, and the host's id for the terminal session.
    pub(crate) host: Option<(Agent, String)>,
}

/// The generations of Codex's rollouts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Generation {
    Bare,
    #[default]
    Legacy,
    Paginated,
    Unknown,
}

/// The start of another file, which this one continues.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Base {
    pub(crate) rollout: String,
    pub(crate) len: u64,
}

/// What a record says besides its content.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// Its id.
    pub id: Option<String>,
    /// The shell's directory at the time.
    pub cwd: Option<String>,
    /// The branch at the time; `Some(None)` says that there was none.
    pub branch: Option<Option<String>>,
    /// Whether it is part of the conversation, as opposed to bookkeeping.
    pub is_conversation: bool,
    /// Whether it was recovered from a damaged line, where the agent may not see it.
    pub is_salvaged: bool,
    /// Whether it says that it was copied from another conversation.
    pub is_copy: bool,
    /// Whether a version wrote it that titled conversations with [`Title::Summary`].
    pub(crate) may_be_summarised: bool,
}

/// A title, by who gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Title {
    /// The person's name for the conversation; empty when they cleared it.
    Named(String),
    /// The agent's.
    Generated(String),
    /// A summary of whichever conversation holds the record `leaf`, which is often another one.
    Summary {
        /// The summary.
        text: String,
        /// The id of the last record that it covers.
        leaf: String,
    },
}

/// The start of a turn.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// Its text; empty for an image alone.
    pub text: String,
    /// Who sent it.
    pub sender: Sender,
}

/// Who sent a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sender {
    /// A person, typing it or a custom slash command.
    Person,
    /// An agent, giving a subagent its task.
    Parent,
    /// The agent's own machinery, such as the notice that a background job has ended.
    Machine,
}

/// One use of a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolCall {
    /// The id that its result repeats.
    pub id: String,
    /// The tool. A command that the person ran through the agent has the name `user-shell`.
    pub name: String,
    /// Its arguments as the agent wrote them: usually JSON, otherwise a patch or a script.
    pub input: String,
    /// The shell command, if it ran one.
    pub command: Option<String>,
    /// The directory that it ran in.
    pub cwd: Option<String>,
    /// The files that it set out to change.
    pub files: Vec<FileChange>,
    /// Whether it is a script that only calls other tools, which then have events of their own.
    pub is_wrapper: bool,
    /// Its result, once [`Joined`](crate::Joined) has found it.
    pub result: Option<ToolResult>,
}

/// A change to a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FileChange {
    /// The file; absolute when the call's directory is known.
    pub path: String,
    /// What was to be done to it.
    pub action: FileAction,
}

/// What a tool does to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FileAction {
    /// Creates it, or replaces all of it.
    Write,
    /// Changes part of it.
    Edit,
    /// Deletes it, or moves it away.
    Delete,
}

/// A tool's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ToolResult {
    /// The id of its call.
    pub id: String,
    /// How it went.
    pub status: ToolStatus,
    /// Its text, when [`Wanted::OUTPUT`] was asked for. Images are left out.
    pub output: Option<String>,
}

/// How a tool call went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ToolStatus {
    /// It ran and reported no error.
    Ok,
    /// It ran and failed.
    Error,
    /// A person or a policy did not let it run.
    Refused,
    /// No outcome is recorded.
    Unknown,
}

/// What one response cost.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// The same wherever this response is repeated, within its file's [`Outline::scope`](crate::Outline::scope).
    pub response: String,
    /// Another name under which a later file may repeat it.
    pub alias: Option<String>,
    /// The model.
    pub model: Option<String>,
    /// The counts so far; a later event for the same response may have larger ones.
    pub tokens: Tokens,
}

/// Token counts, with one meaning for both agents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Tokens {
    /// Input that was not cached.
    pub input: u64,
    /// Input read from the cache.
    pub cache_read: u64,
    /// Input written to the cache.
    pub cache_write: u64,
    /// Output, reasoning included.
    pub output: u64,
}

impl Tokens {
    /// All four counts together.
    pub fn total(self) -> u64 {
        [self.cache_read, self.cache_write, self.output].into_iter().fold(self.input, u64::saturating_add)
    }

    /// What this sighting of a response adds to those `counted` so far: a response costs its largest counts.
    #[must_use]
    pub fn beyond(self, counted: Tokens) -> Tokens {
        self.combine(counted, u64::saturating_sub)
    }

    fn combine(self, other: Tokens, with: fn(u64, u64) -> u64) -> Tokens {
        Tokens {
            input: with(self.input, other.input),
            cache_read: with(self.cache_read, other.cache_read),
            cache_write: with(self.cache_write, other.cache_write),
            output: with(self.output, other.output),
        }
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Tokens) {
        *self = self.combine(other, u64::saturating_add);
    }
}
