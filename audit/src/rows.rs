//! The rows of the six tables, and a view of any row as cells.

use std::{borrow::Cow, sync::Arc};

use serde::Serialize;
use threadline_core::{Agent, Time, text};
use threadline_history::{Continuation, FileAction, ToolStatus};

use crate::Role;

/// A row that can be written as CSV or Arrow without knowing its type.
pub trait Row: Serialize + Send + 'static {
    /// Its columns.
    const COLUMNS: &[Column];

    /// Its cells, one for each column.
    fn cells(&self) -> impl Iterator<Item = Cell<'_>>;
}

/// A column of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its name, in snake case.
    pub name: &'static str,
    /// What its cells hold when they are not null.
    pub kind: CellKind,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    /// [`Cell::Text`].
    Text,
    /// [`Cell::Count`].
    Count,
    /// [`Cell::Time`].
    Time,
    /// [`Cell::Flag`].
    Flag,
}

/// One value of a row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell<'a> {
    /// Not known.
    Null,
    /// Text, or the name of one of a few choices.
    Text(Cow<'a, str>),
    /// A whole number.
    Count(u64),
    /// A point in time.
    Time(Time),
    /// Yes or no.
    Flag(bool),
}

trait Value {
    const KIND: CellKind;
    fn cell(&self) -> Cell<'_>;
}

impl<T: Value> Value for Option<T> {
    const KIND: CellKind = T::KIND;

    fn cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Null, T::cell)
    }
}

macro_rules! values {
    ($($kind:ident($convert:expr): $($type:ty),+;)*) => {$($(
        impl Value for $type {
            const KIND: CellKind = CellKind::$kind;

            fn cell(&self) -> Cell<'_> {
                Cell::$kind($convert(self).into())
            }
        }
    )+)*};
}

values! {
    Text(AsRef::<str>::as_ref): String, Arc<str>;
    Text(text::name): Agent, Continuation, FileAction, PromptSource, Role, ToolStatus;
    Count(Clone::clone): u32, u64;
    Time(Clone::clone): Time;
    Flag(Clone::clone): bool;
}

/// Where a row comes from: the columns that every table starts with.
#[derive(Clone, Debug)]
pub(crate) struct CommonColumns {
    pub(crate) home: Arc<str>,
    pub(crate) agent: Agent,
    pub(crate) id: Option<Arc<str>>,
    pub(crate) cwd: Option<Arc<str>>,
    pub(crate) at: Option<Time>,
    pub(crate) subagent: bool,
    pub(crate) path: Option<Arc<str>>,
    pub(crate) line: Option<u64>,
}

/// Defines each row once, for serde, for its schema and as cells.
macro_rules! rows {
    ($(#[doc = $about:literal] $row:ident { $($(#[doc = $doc:literal])+ $field:ident: $type:ty,)* })*) => {$(
        rows! { @define $about $row [$($field: $type,)*]
            /// The label of the home that holds it.
            home: Arc<str>,
            /// The agent.
            agent: Agent,
            /// The conversation's id; for a subagent's work, that of the conversation that started it.
            id: Option<Arc<str>>,
            /// The directory that the conversation belongs to.
            cwd: Option<Arc<str>>,
            /// When it happened.
            at: Option<Time>,
            /// Whether it is a subagent's doing.
            subagent: bool,
            $($(#[doc = $doc])+ $field: $type,)*
            /// The file that records it.
            path: Option<Arc<str>>,
            /// The line of that file, from 1.
            line: Option<u64>,
        }
    )*};
    (@define $about:literal $row:ident [$($own:ident: $own_type:ty,)*]
        $($(#[doc = $doc:literal])+ $field:ident: $type:ty,)*
    ) => {
        #[doc = $about]
        #[derive(Clone, Debug, PartialEq, Eq, Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "camelCase")]
        #[non_exhaustive]
        pub struct $row {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl $row {
            #[allow(clippy::too_many_arguments, reason = "there is one for each column")]
            pub(crate) fn new(common: CommonColumns, $($own: $own_type),*) -> $row {
                let CommonColumns { home, agent, id, cwd, at, subagent, path, line } = common;
                $row { home, agent, id, cwd, at, subagent, path, line, $($own),* }
            }
        }

        impl Row for $row {
            const COLUMNS: &[Column] = &[$(Column { name: stringify!($field), kind: <$type>::KIND }),*];

            fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
                [$(self.$field.cell()),*].into_iter()
            }
        }
    };
}

rows! {
    /// A person's conversation. Its time is that of its latest record.
    SessionRow {
        /// Its title.
        title: Option<String>,
        /// The last branch recorded.
        branch: Option<String>,
        /// The prompts that a person sent.
        turns: Option<u32>,
        /// The time of its first record.
        created_at: Option<Time>,
        /// How it can be picked up on this machine.
        continuation: Continuation,
    }

    /// A prompt that a person sent.
    PromptRow {
        /// Its text.
        text: String,
        /// What still holds it.
        source: PromptSource,
    }

    /// A tool call, joined to its result.
    ToolCallRow {
        /// The tool. A command that the person ran through the agent has the name `user-shell`.
        tool: String,
        /// How it went.
        status: ToolStatus,
        /// The shell command, if it ran one.
        command: Option<String>,
        /// The directory that it ran in.
        directory: Option<String>,
        /// Its arguments as the agent wrote them: usually JSON, otherwise a patch or a script.
        input: String,
        /// Its answer; null unless output was asked for.
        output: Option<String>,
        /// The agent's id for the call.
        call_id: String,
        /// How the work went that it left running in the background; null if it left none.
        background: Option<ToolStatus>,
        /// Whether it is known only from the source of a script, and so may not have run.
        from_source: bool,
    }

    /// A change that a file tool or a patch set out to make. Changes made by shell commands are not seen.
    FileRow {
        /// The file.
        file: String,
        /// What was to be done to it.
        action: FileAction,
        /// Whether the tool reported success; null if no outcome is recorded.
        succeeded: Option<bool>,
        /// The tool.
        tool: String,
        /// The agent's id for the call.
        call_id: String,
    }

    /// One response from a model, and what it cost.
    UsageRow {
        /// The model.
        model: Option<Arc<str>>,
        /// Input that was not cached.
        input: u64,
        /// Input read from the cache.
        cache_read: u64,
        /// Input written to the cache.
        cache_write: u64,
        /// Output, reasoning included.
        output: u64,
        /// A name that is the same in every copy of the home.
        response: String,
    }

    /// A credential, at one place where it was seen.
    SecretRow {
        /// What it is, such as `github-token`.
        kind: String,
        /// The credential, masked unless the audit reveals.
        value: String,
        /// The start of its SHA-256, which is the same wherever it is seen.
        fingerprint: String,
        /// What held it.
        role: Role,
        /// The tool, if a call held it.
        tool: Option<String>,
    }
}

/// What still holds a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PromptSource {
    /// Its conversation's transcript.
    Transcript,
    /// Only the agent's log of what was typed.
    PromptLog,
}
