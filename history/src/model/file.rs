//! What is known of one file in an agent's store.

use std::{path::Path, sync::Arc};

use threadline_core::{Agent, Time};

/// One transcript file. A conversation can have several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TranscriptFile {
    /// The agent that wrote it.
    pub agent: Agent,
    /// The id of its conversation.
    pub id: String,
    /// Its path.
    pub path: Arc<Path>,
}

/// What a transcript file is and where it belongs, read from its first and last lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// The directory that it belongs to.
    pub cwd: Option<String>,
    /// The time of its first record.
    pub created_at: Option<Time>,
    /// The [`record_key`](super::Event::record_key) of its first record that has an id. A fork can share it.
    pub first_record: Option<u64>,
    /// Whether it is a subagent's.
    pub is_subagent: bool,
    /// The conversation that spawned it, if it is a subagent's.
    pub spawned_by: Option<String>,
    /// The namespace of the ids of its calls and responses; empty if they are unique everywhere.
    pub scope: String,
    /// The scope whose events its first ones may be copies of.
    pub copied_from: Option<String>,
    /// Whether it says that its first records are copies.
    pub starts_with_copy: bool,
    /// Whether it points at its earlier history, and so repeats none of its text.
    pub has_base: bool,
    /// Its size on disk.
    pub len: u64,
}

/// A prompt in an agent's log of what was typed, which outlives its transcripts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoggedPrompt {
    /// The conversation, in versions that log it.
    pub id: Option<String>,
    /// The directory, for agents that log it.
    pub cwd: Option<String>,
    /// When it was sent.
    pub at: Option<Time>,
    /// Its text.
    pub text: String,
    /// Whether it is a slash command or a shell command, and so perhaps no prompt.
    pub is_command: bool,
    /// Its line in the log.
    pub line: u64,
}
