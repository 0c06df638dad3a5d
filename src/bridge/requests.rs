//! The options of the calls that name a conversation. In Rust, the agent is part of the [`Selector`].

use std::path::PathBuf;

use serde::Deserialize;

use crate::{Agent, BriefOptions, Selector};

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
    #[serde(flatten)]
    pub(super) options: BriefOptions,
    /// Look only among one agent's conversations.
    pub(super) agent: Option<Agent>,
}
