//! The questions that are put to a history.

use std::path::PathBuf;

use serde::Deserialize;
use threadline_core::Agent;

use crate::model::{ConversationId, Session};

/// Which conversations to list.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ListOptions"))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[must_use]
pub struct Query {
    /// The directory, which need not exist. Without one, every directory.
    pub(crate) cwd: Option<PathBuf>,
    /// Only one agent's.
    pub(crate) agent: Option<Agent>,
    /// Whether subagents get rows too.
    pub(crate) subagents: bool,
    /// Whether the other worktrees of the directory's git repository are listed too.
    pub(crate) worktrees: bool,
    /// Files of up to so many bytes are read whole, for exact turns. The default is 5 MiB; 0 is the fastest.
    scan_limit: Option<ScanLimit>,
    /// Only the newest so many.
    pub(crate) limit: Option<usize>,
}

/// A number of bytes, or `all`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "the scan limit must be a whole number of bytes, or \"all\"")]
enum ScanLimit {
    Bytes(u64),
    Unlimited(All),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "kebab-case")]
enum All {
    All,
}

impl Query {
    /// The size up to which a file is read whole, unless the query says otherwise.
    pub const DEFAULT_SCAN_LIMIT: u64 = 5 << 20;

    /// The conversations of every directory.
    pub fn all() -> Query {
        Query::default()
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
        Query { scan_limit: Some(ScanLimit::Bytes(bytes)), ..self }
    }

    /// Only the newest so many.
    pub fn limit(self, rows: impl Into<Option<usize>>) -> Query {
        Query { limit: rows.into(), ..self }
    }

    pub(crate) fn scan_limit_bytes(&self) -> u64 {
        match self.scan_limit {
            Some(ScanLimit::Bytes(bytes)) => bytes,
            Some(ScanLimit::Unlimited(All::All)) => u64::MAX,
            None => Query::DEFAULT_SCAN_LIMIT,
        }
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
