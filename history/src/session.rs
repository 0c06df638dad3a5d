//! The questions that are put to a history, and the rows that answer them.

use std::path::PathBuf;

use serde::Serialize;
use threadline_core::{Agent, ChosenBy, Code, Finding, Time};

/// Which conversations to list.
#[derive(Clone, Debug)]
#[must_use]
pub struct Query {
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) agent: Option<Agent>,
    pub(crate) subagents: bool,
    pub(crate) worktrees: bool,
    pub(crate) scan_limit: u64,
    pub(crate) limit: Option<usize>,
}

impl Query {
    /// The size up to which a file is read whole, unless the query says otherwise.
    pub const DEFAULT_SCAN_LIMIT: u64 = 5 << 20;

    /// The conversations of every directory.
    pub fn all() -> Query {
        Query {
            cwd: None,
            agent: None,
            subagents: false,
            worktrees: false,
            scan_limit: Query::DEFAULT_SCAN_LIMIT,
            limit: None,
        }
    }

    /// The conversations that belong to `directory`, which need not exist.
    pub fn in_dir(directory: impl Into<PathBuf>) -> Query {
        Query { cwd: Some(directory.into()), ..Query::all() }
    }

    /// Only one agent's.
    pub fn agent(self, agent: impl Into<Option<Agent>>) -> Query {
        Query { agent: agent.into(), ..self }
    }

    /// Whether subagents get rows too.
    pub fn subagents(self, subagents: bool) -> Query {
        Query { subagents, ..self }
    }

    /// Whether the other worktrees of the directory's git repository are listed too: the conversations at the top of
    /// each, and in the same subfolder of each if the directory is one.
    pub fn worktrees(self, worktrees: bool) -> Query {
        Query { worktrees, ..self }
    }

    /// Reads files of up to `bytes` whole, for exact turns, and larger ones through windows. 0 is the fastest.
    pub fn scan_limit(self, bytes: u64) -> Query {
        Query { scan_limit: bytes, ..self }
    }

    /// Only the newest so many.
    pub fn limit(self, rows: impl Into<Option<usize>>) -> Query {
        Query { limit: rows.into(), ..self }
    }
}

/// Names one conversation: by its id, a unique prefix of that, or the id of its host's session.
///
/// A string converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Selector {
    pub(crate) id: String,
    pub(crate) agent: Option<Agent>,
}

impl Selector {
    /// The conversation with this id or prefix.
    pub fn new(id: impl Into<String>) -> Selector {
        Selector { id: id.into(), agent: None }
    }

    /// Whether `id` can name a conversation. Such an id is safe as a file name and as a command's argument.
    pub fn is_valid(id: &str) -> bool {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        id.len() <= 200
            && id.starts_with(|first: char| first.is_ascii_alphanumeric())
            && id.bytes().all(is_plain)
            && !id.contains("..")
    }

    /// Looks only among one agent's conversations, which is also quicker.
    pub fn agent(self, agent: impl Into<Option<Agent>>) -> Selector {
        Selector { agent: agent.into(), ..self }
    }
}

impl<S: AsRef<str> + ?Sized> From<&S> for Selector {
    fn from(id: &S) -> Selector {
        Selector::new(id.as_ref())
    }
}

impl From<&Session> for Selector {
    fn from(session: &Session) -> Selector {
        Selector::new(&session.id).agent(session.agent)
    }
}

impl From<&ConversationId> for Selector {
    fn from(conversation: &ConversationId) -> Selector {
        Selector::new(&conversation.id).agent(conversation.agent)
    }
}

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
    pub reason: Option<Code>,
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

/// The answer to a [`Query`].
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
