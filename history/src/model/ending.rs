//! How a turn ended.

use crate::model::{EventKind, USER_SHELL};

/// What the events of a turn so far say about its end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// No end is recorded.
    #[default]
    Open,
    /// The agent finished it.
    Completed,
    /// It stopped on this error.
    Failed(String),
    /// The person stopped it.
    Interrupted,
}

impl Ending {
    /// Takes the next event into account. A new prompt, or more work by the agent, opens the turn again.
    pub fn apply(&mut self, event: &EventKind) {
        match event {
            // A command that the person runs between turns is not the agent's work.
            EventKind::ToolCall(call) if call.name == USER_SHELL => {}
            EventKind::Prompt(_) | EventKind::Reply(_) | EventKind::ToolCall(_) => *self = Ending::Open,
            EventKind::TurnFailed(error) => *self = Ending::Failed(error.clone()),
            // The agents record a turn's end after a failure too.
            EventKind::TurnEnded if *self == Ending::Open => *self = Ending::Completed,
            EventKind::TurnInterrupted if *self == Ending::Open => *self = Ending::Interrupted,
            _ => {}
        }
    }

    /// The error, if the turn failed.
    pub fn error(&self) -> Option<&str> {
        if let Ending::Failed(error) = self { Some(error) } else { None }
    }
}
