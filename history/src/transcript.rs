//! A conversation as turns.

use foldhash::HashMap;
use serde::Serialize;
use threadline_core::{Finding, Result, Time};

use crate::{
    Event, EventKind, FileChange, Findings, History, Joined, Selector, Sender, Session, SessionKind, Tokens, ToolCall,
    ToolStatus, Wanted, union::Conversation,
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
    /// Whether its end is recorded.
    pub completed: bool,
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
    /// Whether it failed or was refused.
    pub is_error: bool,
    /// The shell command, if it ran one.
    pub command: Option<String>,
    /// The files that it set out to change.
    pub files: Vec<FileChange>,
}

impl From<ToolCall> for TurnToolCall {
    fn from(call: ToolCall) -> TurnToolCall {
        let is_error = matches!(call.status(), ToolStatus::Error | ToolStatus::Refused);
        let ToolCall { name, input, command, files, result, .. } = call;
        TurnToolCall { name, input, output: result.and_then(|result| result.output), is_error, command, files }
    }
}

impl History {
    /// Reads one conversation whole. Fails if the id is invalid, unknown or ambiguous, or its only source unreadable.
    pub fn transcript(&self, conversation: impl Into<Selector>) -> Result<Transcript> {
        let mut findings = Vec::new();
        let found = self.find_quickly(&conversation.into(), &mut findings)?;
        let wanted = Wanted::PROMPTS | Wanted::REPLIES | Wanted::OUTPUT | Wanted::USAGE;
        let mut turns = Turns::default();
        self.own_events(&found, wanted)?.for_each(|event| turns.apply(event));
        self.progress.check()?;
        // What the events do not report is that an earlier file is missing.
        let missing =
            found.native.into_iter().flat_map(|native| native.findings).filter(|finding| finding.offset.is_none());
        findings.extend(missing.chain(Vec::from(turns.findings)));
        Ok(Transcript { session: found.session, turns: turns.turns, findings })
    }

    /// A conversation's events with calls joined, without those of subagents that share its file.
    pub(crate) fn own_events(
        &self,
        found: &Conversation,
        wanted: Wanted,
    ) -> Result<impl Iterator<Item = Event> + use<>> {
        let is_subagent = found.session.kind == SessionKind::Subagent;
        let is_own =
            move |event: &Event| is_subagent || !event.by_subagent || matches!(event.kind, EventKind::Damage(_));
        Ok(Joined::new(self.events_of(found, wanted)?.filter(is_own)))
    }
}

/// The fold from events to turns.
#[derive(Default)]
pub(crate) struct Turns {
    pub(crate) turns: Vec<Turn>,
    pub(crate) findings: Findings,
    /// The index of each turn that a person started and has not taken back.
    in_effect: Vec<usize>,
    /// The same, whoever started it.
    standing: Vec<usize>,
    /// What has been counted for each response of the current turn.
    responses: HashMap<String, Tokens>,
}

impl Turns {
    pub(crate) fn apply(&mut self, event: Event) {
        match event.kind {
            EventKind::Prompt(prompt) => {
                self.in_effect.extend((prompt.sender == Sender::Person).then_some(self.turns.len()));
                self.standing.push(self.turns.len());
                self.responses.clear();
                let prompt = (prompt.sender != Sender::Machine).then_some(prompt.text);
                self.turns.push(Turn { prompt, prompt_at: event.at, ..Turn::default() });
            }
            EventKind::Rewound(count) => {
                let first = self.in_effect.drain(self.in_effect.len().saturating_sub(count as usize)..).next();
                while let Some(index) = self.standing.pop_if(|index| first.is_some_and(|first| *index >= first)) {
                    self.turns[index].discarded = true;
                }
            }
            EventKind::Reply(text) => match &mut self.current().reply {
                Some(reply) => reply.extend(["\n\n", &text]),
                none => *none = Some(text),
            },
            EventKind::ToolCall(call) => self.current().tool_calls.push((*call).into()),
            EventKind::Usage(usage) => {
                let counted = self.responses.entry(usage.response).or_default();
                let more = usage.tokens.beyond(*counted);
                *counted += more;
                let turn = self.current();
                *turn.usage.get_or_insert_default() += more;
                turn.model = usage.model.or(turn.model.take());
            }
            EventKind::TurnEnded => self.turns.last_mut().into_iter().for_each(|turn| turn.completed = true),
            EventKind::Damage(finding) => self.findings.push(*finding),
            _ => {}
        }
    }

    fn current(&mut self) -> &mut Turn {
        if self.turns.is_empty() {
            self.turns.push(Turn::default());
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last]
    }
}
