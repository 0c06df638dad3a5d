//! The neutral events that every store's lines are turned into.

use std::{ops::AddAssign, path::Path, sync::Arc};

use serde::Serialize;
use threadline_core::{Agent, Finding, Time};

use crate::model::{ConversationId, Note, stable_hash};

bitflags::bitflags! {
    /// The events that a reader should give. It decodes nothing that only other events need.
    ///
    /// [`EventKind::Damage`] and [`EventKind::Unknown`] always come.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Wanted: u16 {
        /// [`EventKind::Prompt`] and [`EventKind::Rewound`].
        const PROMPTS = 1;
        /// [`EventKind::Reply`], [`EventKind::TurnEnded`], [`EventKind::TurnFailed`] and
        /// [`EventKind::TurnInterrupted`].
        const REPLIES = 1 << 1;
        /// [`EventKind::ToolCall`], [`EventKind::ToolResult`] without its output, and [`EventKind::ToolEnded`].
        const TOOLS = 1 << 2;
        /// [`Wanted::TOOLS`], with each result's output.
        const OUTPUT = 1 << 3 | Wanted::TOOLS.bits();
        /// [`EventKind::Usage`].
        const USAGE = 1 << 4;
        /// [`EventKind::Title`].
        const TITLES = 1 << 5;
        /// [`EventKind::Opened`], [`EventKind::Moved`], [`EventKind::Worktree`], [`EventKind::Branch`],
        /// [`EventKind::Version`], [`EventKind::Continues`] and [`EventKind::ContinuedIn`].
        const CONTEXT = 1 << 6;
        /// [`Wanted::CONTEXT`], and an [`EventKind::Record`] for every record.
        const RECORDS = 1 << 7 | Wanted::CONTEXT.bits();
        /// [`EventKind::Line`].
        const LINES = 1 << 8;
        /// [`EventKind::Note`].
        const NOTES = 1 << 9;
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
    /// Whether it is a parent's copy of what a subagent did, which the subagent's own transcript may hold too.
    pub is_echo: bool,
    /// A hash of its record's id, or else of its time. A copy of the record in another file has the same one.
    pub record_key: u64,
    /// What happened.
    pub kind: EventKind,
}

/// What happened.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum EventKind {
    /// The transcript was replaced since the cursor was taken, and its events start again.
    Reset,
    /// The file says what it is.
    Opened(Box<Header>),
    /// A record of any kind.
    Record(Record),
    /// The conversation now belongs to this directory.
    Moved(String),
    /// The conversation runs in a temporary worktree of this directory, and belongs there once that is removed.
    Worktree(String),
    /// The git branch from here on; `None` outside git.
    Branch(Option<String>),
    /// The version of the agent that wrote the records from here on.
    Version(String),
    /// The conversation began with a briefing on this one.
    Continues(ConversationId),
    /// The conversation goes on under this other id.
    ContinuedIn(String),
    /// The conversation was given a title.
    Title(Title),
    /// A turn began.
    Prompt(Prompt),
    /// The last so many prompts from a person were taken back, with all that followed them.
    Rewound(u32),
    /// The agent said something.
    Reply(String),
    /// A plan, a task list, a summary or an answer says where the work stands.
    Note(Note),
    /// The agent used a tool.
    ToolCall(Box<ToolCall>),
    /// A tool answered.
    ToolResult(ToolResult),
    /// A call's outcome was written apart from its result, as when a command ends in the background.
    ToolEnded {
        /// The id of the call.
        id: String,
        /// How it went.
        status: ToolStatus,
    },
    /// A response from the model was paid for. Several events can describe one response.
    Usage(Usage),
    /// The agent finished its turn.
    TurnEnded,
    /// The turn stopped on this error, such as a usage limit.
    TurnFailed(String),
    /// The person stopped the turn.
    TurnInterrupted,
    /// A whole line as it is written, after its other events. An unbroken string of over 1 MiB is left empty.
    Line(String),
    /// A record, or a part of one, of a type that this version does not know. A part's name has the form `outer/type`.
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
    /// The conversation that spawned it, if it is a subagent's.
    pub parent: Option<String>,
    /// The conversation that it was forked from.
    pub forked_from: Option<String>,
    /// Whether current versions of the agent refuse to load this kind of file.
    pub(crate) is_unsupported: bool,
    /// Whether the agent refuses to load the file if it holds bytes that are not UTF-8.
    pub(crate) requires_utf8: bool,
    pub(crate) base: Option<Base>,
    /// In a host's log: the agent, and the host's id for the terminal session.
    pub(crate) host: Option<(Agent, String)>,
}

/// The start of another file, which this one continues.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Base {
    /// The id by which the store finds that file.
    pub(crate) file_id: String,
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
    /// Whether it is part of the conversation, as opposed to bookkeeping.
    pub is_conversation: bool,
    /// Whether it was recovered from a damaged line, where the agent may not see it.
    pub is_salvaged: bool,
    /// Whether it says that it was copied from another conversation.
    pub is_copy: bool,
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
    /// Where in the text its subject starts.
    subject_at: usize,
}

impl Prompt {
    pub(crate) fn new(text: String, sender: Sender) -> Prompt {
        Prompt { text, sender, subject_at: 0 }
    }

    /// Says that the subject is `rest`, an end of the text that follows the agent's own wording.
    pub(crate) fn with_subject(self, rest: impl FnOnce(&str) -> &str) -> Prompt {
        let subject_at = self.text.len() - rest(&self.text).len();
        Prompt { subject_at, ..self }
    }

    /// The text without any fixed wording that the agent put first.
    pub fn subject(&self) -> &str {
        self.text.get(self.subject_at..).unwrap_or(&self.text)
    }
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
    /// Whether it is a script that calls other tools, which then have events of their own.
    pub is_wrapper: bool,
    /// Whether it is known only from the source of such a script, and so may not have run.
    pub is_from_source: bool,
    /// Its result, once it has been joined to the call.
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
    /// How the work went that the call left running; `None` if it left none.
    pub background: Option<ToolStatus>,
    /// Its text, when [`Wanted::OUTPUT`] was asked for. Images are left out.
    pub output: Option<String>,
    /// The line that records it, from 1.
    pub line: u64,
}

/// How a tool call went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ToolStatus {
    /// It ran, and the agent recorded that it succeeded.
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
    /// The response's id. It is the same wherever the response is repeated, within one
    /// conversation and its forks.
    pub response: String,
    /// The [`record_key`](Event::record_key) of its first record, where copies keep that.
    pub first_record: Option<u64>,
    /// Whether no other response has its id. Some relays give every response the same one.
    pub has_unique_id: bool,
    /// Another name under which a later file may repeat it.
    pub alias: Option<String>,
    /// The model.
    pub model: Option<String>,
    /// Whether it is another model's work within a response, such as an advisor's.
    pub is_auxiliary: bool,
    /// The counts so far; a later event for the same response may have larger ones.
    pub tokens: Tokens,
}

impl Usage {
    pub(crate) fn new(response: String, model: Option<String>, tokens: Tokens) -> Usage {
        Usage { response, first_record: None, has_unique_id: true, alias: None, model, is_auxiliary: false, tokens }
    }

    /// A hash that every event about this response shares, within its file.
    pub(crate) fn key(&self) -> u64 {
        stable_hash((&self.response, self.first_record.filter(|_| !self.has_unique_id)))
    }
}

/// Token counts, with one meaning for every agent.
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

    /// Raises each count to `other`'s where that is larger. A response costs the largest counts recorded for it.
    pub fn raise_to(&mut self, other: Tokens) {
        *self = self.combine(other, u64::max);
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
