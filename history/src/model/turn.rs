//! A conversation as turns, and the fold that makes them from events.

use serde::Serialize;
use threadline_core::{Finding, Time};

use crate::model::{
    Ending, Event, EventKind, FileChange, Findings, PromptCount, Responses, Sender, Session, Tokens, ToolCall,
    ToolStatus,
};

/// A conversation as it is recorded. Credentials are not masked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Transcript {
    /// Its row.
    pub session: Session,
    /// Its turns, oldest first.
    pub turns: Vec<Turn>,
    /// What could not be read.
    pub findings: Vec<Finding>,
}

/// A prompt and all that the agent did about it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Turn {
    /// What was asked; null for a turn that no person started.
    pub prompt: Option<String>,
    /// When.
    pub prompt_at: Option<Time>,
    /// All that the agent said, with a blank line between messages.
    pub reply: Option<String>,
    /// The tools that it used.
    pub tool_calls: Vec<TurnToolCall>,
    /// The model that answered last.
    pub model: Option<String>,
    /// What it cost, if that is recorded.
    pub usage: Option<Tokens>,
    /// Whether the agent is recorded to have finished it. A turn that failed or was interrupted is not completed.
    pub completed: bool,
    /// The error that it stopped on, such as a usage limit.
    pub error: Option<String>,
    /// Whether it was taken back by a rewind or rollback.
    pub discarded: bool,
}

/// A tool call with its result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct TurnToolCall {
    /// The tool.
    pub name: String,
    /// Its arguments as the agent wrote them: usually JSON, otherwise a patch or a script.
    pub input: String,
    /// Its answer; null if none is recorded.
    pub output: Option<String>,
    /// Whether it is known to have failed or been refused.
    pub is_error: bool,
    /// How it went.
    pub status: ToolStatus,
    /// Whether it is known only from the source of a script, and so may not have run.
    pub from_source: bool,
    /// The shell command, if it ran one.
    pub command: Option<String>,
    /// The files that it set out to change.
    pub files: Vec<FileChange>,
}

impl From<ToolCall> for TurnToolCall {
    fn from(call: ToolCall) -> TurnToolCall {
        let status = call.status();
        TurnToolCall {
            name: call.name,
            input: call.input,
            output: call.result.and_then(|result| result.output),
            is_error: matches!(status, ToolStatus::Error | ToolStatus::Refused),
            status,
            from_source: call.is_from_source,
            command: call.command,
            files: call.files,
        }
    }
}

/// The fold from events to turns.
#[derive(Default)]
pub(crate) struct TurnBuilder {
    turns: Vec<Turn>,
    findings: Findings,
    prompts: PromptCount,
    /// For each turn, how many prompts a person had sent by its start.
    prompts_before: Vec<u32>,
    /// The index of the turn that each response belongs to.
    responses: Responses<usize>,
    ending: Ending,
}

impl TurnBuilder {
    pub(crate) fn apply(&mut self, event: Event) {
        self.prompts.apply(&event.kind);
        self.ending.apply(&event.kind);
        match event.kind {
            EventKind::Prompt(prompt) => {
                let prompt = (prompt.sender != Sender::Machine).then_some(prompt.text);
                self.begin(Turn { prompt, prompt_at: event.at, ..Turn::default() });
            }
            EventKind::Reply(text) => match &mut self.current().reply {
                Some(reply) => reply.extend(["\n\n", &text]),
                none => *none = Some(text),
            },
            EventKind::ToolCall(call) => self.current().tool_calls.push((*call).into()),
            EventKind::Usage(usage) => {
                self.current();
                let index = self.turns.len() - 1;
                self.responses.add(&usage, || {
                    // An advisor answers within a response of the turn's own model.
                    if !usage.is_auxiliary && usage.model.is_some() {
                        self.turns[index].model.clone_from(&usage.model);
                    }
                    index
                });
            }
            EventKind::Damage(finding) => self.findings.push(*finding),
            _ => {}
        }
        if let Some(turn) = self.turns.last_mut() {
            turn.completed = self.ending == Ending::Completed;
            turn.error = self.ending.error().map(str::to_owned);
        }
    }

    /// How many prompts from a person are in effect.
    pub(crate) fn count(&self) -> u32 {
        self.prompts.in_effect()
    }

    /// The turns, with their usage and with those marked that were taken back, and what could not be read.
    pub(crate) fn finish(mut self) -> (Vec<Turn>, Vec<Finding>) {
        for (index, tokens) in self.responses {
            *self.turns[index].usage.get_or_insert_default() += tokens;
        }
        for (turn, prompts) in self.turns.iter_mut().zip(self.prompts_before) {
            turn.discarded = self.prompts.is_turn_discarded(prompts);
        }
        (self.turns, self.findings.into())
    }

    fn begin(&mut self, turn: Turn) {
        self.prompts_before.push(self.prompts.sent());
        self.turns.push(turn);
    }

    fn current(&mut self) -> &mut Turn {
        if self.turns.is_empty() {
            self.begin(Turn::default());
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last]
    }
}
