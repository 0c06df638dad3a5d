//! The rows of a listing.

use serde::Serialize;
use threadline_core::{Agent, ChosenBy, Finding, Time};

use super::Reason;

/// What names a conversation among those of every agent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ConversationId {
    /// The agent that held it.
    pub agent: Agent,
    /// The agent's id for it.
    pub id: String,
}

/// One conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Session {
    /// The agent's id for it.
    pub id: String,
    /// The agent that held it.
    pub agent: Agent,
    /// The directory that it belongs to: where it started, or where the agent later moved it.
    pub cwd: Option<String>,
    /// The person's name for it, else the agent's, a summary or the first prompt: masked, of at most 120 characters.
    pub title: Option<String>,
    /// The time of its latest record, else its file's.
    pub last_active_at: Time,
    /// The last branch recorded; null outside git.
    pub branch: Option<String>,
    /// The prompts from a person that are in effect, inherited ones included; null if they were not counted.
    pub turns: Option<u32>,
    /// Whose it is.
    pub kind: SessionKind,
    /// Where it is known from.
    pub sources: Vec<SessionSource>,
    /// The host's id for its latest terminal session.
    pub host_session_id: Option<String>,
    /// The path of the project that the host has bound to it.
    pub binding: Option<String>,
    /// The agent's transcript.
    pub path: Option<String>,
    /// The time of its first record.
    pub created_at: Option<Time>,
    /// How it can be picked up, judging by what was read. Verify before offering to resume.
    pub continuation: Continuation,
    /// Why that is not `resume`.
    pub reason: Option<Reason>,
    /// The conversation that it was handed over from, with a briefing.
    pub continues: Option<ConversationId>,
}

impl Session {
    /// A row of which nothing else is known yet.
    pub(crate) fn new(agent: Agent, id: &str) -> Session {
        Session {
            id: id.to_owned(),
            agent,
            cwd: None,
            title: None,
            last_active_at: Time::default(),
            branch: None,
            turns: None,
            kind: SessionKind::Conversation,
            sources: Vec::new(),
            host_session_id: None,
            binding: None,
            path: None,
            created_at: None,
            continuation: Continuation::None,
            reason: None,
            continues: None,
        }
    }
}

/// Whose a conversation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SessionKind {
    /// A person's.
    Conversation,
    /// One that an agent started.
    Subagent,
}

/// Where a conversation is known from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SessionSource {
    /// The agent's own transcript.
    Native,
    /// The host's registry.
    Registry,
    /// The host's event log or archive, or a kept record.
    Record,
}

/// How a conversation can be picked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Continuation {
    /// The agent can resume it.
    Resume,
    /// A new conversation can start with a briefing.
    Continue,
    /// Nothing is recorded that could be carried over.
    None,
}

/// The answer to a `Query`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Listing {
    /// The conversations, newest first, ties by id.
    pub sessions: Vec<Session>,
    /// How many more conversations the option `worktrees` would add, from the repository's other worktrees.
    pub in_other_worktrees: usize,
    /// Where it looked.
    pub sources: Vec<StoreReport>,
    /// What could not be read.
    pub findings: Vec<Finding>,
}

/// One store that was searched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StoreReport {
    /// Whose it is.
    pub store: StoreKind,
    /// Its folder.
    pub path: String,
    /// What chose that folder.
    pub chosen_by: ChosenBy,
    /// Whether the folder is there.
    pub exists: bool,
    /// The rows that it contributed to.
    pub rows: usize,
}

/// Whose a store is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StoreKind {
    /// Claude Code's.
    ClaudeCode,
    /// Codex's.
    Codex,
    /// Agent Studio's.
    AgentStudio,
    /// Threadline's kept records.
    Threadline,
}
