//! What a host asks a launcher for.

use std::path::PathBuf;

use serde::Deserialize;
use threadline_context_file::ContextSpec;
use threadline_core::{Agent, Result};
use threadline_history::Selector;

use crate::{AgentOptions, plan::invalid};

/// What to launch.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct LaunchRequest {
    /// The conversation to resume or continue: its id, or a unique prefix.
    pub id: Option<String>,
    /// The agent to run. By default it is the conversation's own, and Claude Code for a new one.
    pub agent: Option<Agent>,
    /// Where to run it. By default it is the conversation's directory, and the current one for a new one.
    pub cwd: Option<PathBuf>,
    /// A name for this piece of work. Once it has completed on this conversation, it is not run again.
    pub key: Option<String>,
    /// What this host calls itself, for whoever finds the conversation in use.
    pub label: Option<String>,
    /// What the context file should say. Without it, only a conversation in Studio's registry gets that file.
    pub context: Option<ContextSpec>,
    /// The budget of a continuation's briefing.
    pub max_tokens: Option<usize>,
    /// Makes the same checks and gives the plan, but takes no lease and writes nothing, not even the briefing's file.
    pub dry_run: bool,
    /// What to pass to the agent.
    pub options: AgentOptions,
}

impl LaunchRequest {
    pub(crate) fn selector(&self) -> Result<Selector> {
        self.id.as_ref().map(Selector::new).ok_or_else(|| invalid("name the conversation by its id"))
    }
}
