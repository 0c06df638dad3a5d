//! The options of those calls that take a builder in Rust.

use std::path::PathBuf;

use serde::Deserialize;

use crate::{Agent, Query, Selector};

/// Which conversations to list.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ListOptions {
    /// The directory, which need not exist. Without one, every directory.
    cwd: Option<PathBuf>,
    /// Only one agent's.
    agent: Option<Agent>,
    /// Whether subagents get rows too.
    subagents: bool,
    /// Whether the other worktrees of the directory's git repository are listed too.
    worktrees: bool,
    /// Files of up to so many bytes are read whole, for exact turns. The default is 5 MiB; 0 is the fastest.
    scan_limit: Option<ScanLimit>,
    /// Only the newest so many.
    limit: Option<usize>,
}

/// A number of bytes, or `all`.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "the scan limit must be a whole number of bytes, or \"all\"")]
enum ScanLimit {
    Bytes(u64),
    Unlimited(All),
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "kebab-case")]
enum All {
    All,
}

impl From<ListOptions> for Query {
    fn from(options: ListOptions) -> Query {
        let scan_limit = match options.scan_limit {
            Some(ScanLimit::Bytes(bytes)) => bytes,
            Some(ScanLimit::Unlimited(All::All)) => u64::MAX,
            None => Query::DEFAULT_SCAN_LIMIT,
        };
        let query = options.cwd.map_or_else(Query::all, Query::in_dir);
        query
            .agent(options.agent)
            .subagents(options.subagents)
            .worktrees(options.worktrees)
            .scan_limit(scan_limit)
            .limit(options.limit)
    }
}

/// Where to look for an id.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct Lookup {
    /// Only among one agent's conversations, which is also quicker.
    pub(super) agent: Option<Agent>,
}

impl Lookup {
    pub(super) fn selector(self, id: String) -> Selector {
        Selector::new(id).agent(self.agent)
    }
}

/// What to verify a conversation against.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub(super) struct VerifyOptions {
    /// Where it would be resumed. Without one, its own directory.
    pub(super) cwd: Option<PathBuf>,
    /// Look only among one agent's conversations.
    pub(super) agent: Option<Agent>,
}

/// How to write a briefing.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct BriefRequest {
    /// The budget, at four characters a token. The default is 6,000.
    pub(super) max_tokens: Option<usize>,
    /// Where the new conversation will run, if not where the old one did.
    pub(super) cwd: Option<PathBuf>,
    /// Look only among one agent's conversations.
    pub(super) agent: Option<Agent>,
}
