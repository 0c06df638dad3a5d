//! The answer: a state, why it holds, and when it could change by itself.

use std::fmt;

use serde::{Deserialize, Serialize};
use threadline_core::{Code, Finding};

/// What the agent's terminal is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// The agent has not yet shown a live composer.
    Starting,
    /// A live, idle composer is on the screen. Typing is safe in this state only.
    Ready,
    /// The agent is working, or has only just stopped.
    Busy,
    /// A dialog waits for a person.
    Blocked,
    /// The screen is not recognised, or the agent has exited.
    Unknown,
}

/// What a dialog asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum BlockedReason {
    /// Whether to trust a folder, its hooks or its MCP servers.
    Trust,
    /// A sign-in or an API key.
    Auth,
    /// A one-time notice or choice, such as the theme.
    FirstRun,
    /// Approval of a command, an edit, a plan or a permission mode.
    Permission,
    /// Anything else, such as a picker or a question from the model.
    Other,
}

/// What decided a state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Evidence {
    /// The name of the rule. It is for people and bug reports, and may change between versions.
    pub rule: String,
    /// The screen line that the rule matched, cut to 200 characters. Null when a timer or a signal decided.
    pub line: Option<String>,
}

/// The state of an agent's terminal at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Status {
    /// What the terminal is doing.
    pub state: State,
    /// What the dialog asks for. Null unless the state is `blocked`.
    pub reason: Option<BlockedReason>,
    /// What decided.
    pub evidence: Evidence,
    /// Whether the composer holds text. A placeholder or a suggestion is not a draft.
    pub draft: bool,
    /// When a timer could next change the state, in milliseconds on the host's clock. Null when only input can.
    pub next_change_at: Option<u64>,
}

impl Status {
    pub(crate) fn new(state: State, rule: &str, line: Option<String>) -> Status {
        let evidence = Evidence { rule: rule.to_owned(), line };
        Status { state, reason: None, evidence, draft: false, next_change_at: None }
    }

    /// Notes a running timer. The earliest one is kept.
    pub(crate) fn until(self, at_ms: u64) -> Status {
        Status { next_change_at: Some(self.next_change_at.map_or(at_ms, |other| other.min(at_ms))), ..self }
    }
}

impl State {
    /// Refuses typing in any state but `ready`.
    ///
    /// # Errors
    ///
    /// `not-ready`, with this state and `reason`.
    pub fn require_ready(self, reason: Option<BlockedReason>) -> Result<(), Finding> {
        let remedy = match self {
            State::Ready => return Ok(()),
            State::Starting | State::Busy => "Wait until the state is `ready`.",
            State::Blocked => "Answer the dialog in the terminal.",
            State::Unknown => "Look at the terminal: the agent may have exited.",
        };
        let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        Err(not_ready(&format!("its state is {self}{reason}"), remedy))
    }
}

pub(crate) fn not_ready(why: &str, remedy: &str) -> Finding {
    Finding::new(Code::NotReady, format!("the agent is not ready: {why}")).with_remedy(remedy)
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for BlockedReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.line {
            Some(line) => write!(f, "{}: {line}", self.rule),
            None => f.write_str(&self.rule),
        }
    }
}
