//! The coding agents that Threadline knows.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Code, Error, Location, Stores};

/// A coding agent. It is spelled `claude-code` or `codex` in JSON and on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Agent {
    /// Anthropic's Claude Code.
    #[default]
    ClaudeCode,
    /// OpenAI's Codex CLI.
    Codex,
}

/// The fixed facts about one agent.
struct Facts {
    name: &'static str,
    label: &'static str,
    program: &'static str,
    store_variable: &'static str,
    default_store: &'static str,
    store: fn(&Stores) -> &Location,
}

impl Agent {
    /// Every agent, the preferred one first.
    pub const ALL: [Agent; 2] = [Agent::ClaudeCode, Agent::Codex];

    /// The table of agents.
    const fn facts(self) -> &'static Facts {
        match self {
            Agent::ClaudeCode => &Facts {
                name: "claude-code",
                label: "Claude Code",
                program: "claude",
                store_variable: "CLAUDE_CONFIG_DIR",
                default_store: ".claude",
                store: |stores| &stores.claude_dir,
            },
            Agent::Codex => &Facts {
                name: "codex",
                label: "Codex",
                program: "codex",
                store_variable: "CODEX_HOME",
                default_store: ".codex",
                store: |stores| &stores.codex_dir,
            },
        }
    }

    /// The position of the agent in [`Agent::ALL`]. Other crates use it to index their own tables of agents, whose
    /// length the compiler then checks.
    pub const fn index(self) -> usize {
        self as usize
    }

    /// The stable name.
    pub fn as_str(self) -> &'static str {
        self.facts().name
    }

    /// The name that people know it by.
    pub fn label(self) -> &'static str {
        self.facts().label
    }

    /// The name of its executable.
    pub fn program(self) -> &'static str {
        self.facts().program
    }

    /// The environment variable that moves its store.
    pub fn store_variable(self) -> &'static str {
        self.facts().store_variable
    }

    /// The usual path of its store, relative to the home directory.
    pub fn default_store(self) -> &'static str {
        self.facts().default_store
    }

    pub(crate) fn store_in(self, stores: &Stores) -> &Location {
        (self.facts().store)(stores)
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Agent {
    type Err = Error;

    fn from_str(name: &str) -> Result<Agent, Error> {
        Agent::ALL.into_iter().find(|agent| agent.as_str() == name).ok_or_else(|| {
            let known = Agent::ALL.map(Agent::as_str).join(" or ");
            Error::new(Code::InvalidArgument, format!("unknown agent {name:?}: expected {known}"))
        })
    }
}
