//! What a briefing draws on, gathered in bounded memory.

use std::collections::VecDeque;

use threadline_core::Time;

use crate::{Event, EventKind, FileAction, Findings, Sender, ToolCall, ToolStatus, rewinds::PromptCount};

const MAX_TURNS: usize = 12;
const MAX_TOOLS: usize = 12;
const MAX_FILES: usize = 30;
const MAX_COMMANDS: usize = 10;
/// How many distinct files or commands are told apart. Past this the oldest are forgotten.
const MAX_TRACKED: usize = 1024;

#[derive(Default)]
pub(super) struct GistTurn {
    /// Its place among the prompts that are in effect, from 1.
    pub(super) number: u32,
    pub(super) at: Option<Time>,
    pub(super) prompt: String,
    /// The agent's last message.
    pub(super) reply: Option<String>,
    /// The first tools, as name and target, and how many there were in all.
    pub(super) tools: Vec<(String, String)>,
    pub(super) tool_count: usize,
    pub(super) is_complete: bool,
}

/// Distinct things in the order of their first sighting, with how often each was seen and whether it was deleted.
#[derive(Default)]
pub(super) struct Ledger(VecDeque<(String, u32, bool)>);

impl Ledger {
    fn add(&mut self, name: String, is_deleted: bool) {
        if let Some(entry) = self.0.iter_mut().rfind(|entry| entry.0 == name) {
            return (entry.1, entry.2) = (entry.1 + 1, is_deleted);
        }
        if self.0.len() == MAX_TRACKED {
            self.0.pop_front();
        }
        self.0.push_back((name, 1, is_deleted));
    }

    /// The latest `count`, latest first, and whether there are more.
    fn latest(&self, count: usize) -> (impl Iterator<Item = &(String, u32, bool)>, bool) {
        (self.0.iter().rev().take(count), self.0.len() > count)
    }
}

#[derive(Default)]
pub(super) struct Gist {
    pub(super) turns: VecDeque<GistTurn>,
    /// The prompts that are in effect.
    pub(super) prompts: u32,
    files: Ledger,
    commands: Ledger,
    pub(super) findings: Findings,
    /// Which of all the conversation's prompts were taken back.
    pub(super) all_prompts: PromptCount,
    seen: u32,
    is_skipping: bool,
}

impl Gist {
    /// An empty gist that knows, from a pass over the prompts, which turns to leave out.
    pub(super) fn new(prompts: impl Iterator<Item = Event>) -> Gist {
        let mut gist = Gist::default();
        prompts.for_each(|event| gist.all_prompts.apply(&event.kind));
        gist
    }

    pub(super) fn apply(&mut self, event: Event) {
        match event.kind {
            EventKind::Prompt(prompt) if prompt.sender == Sender::Person => {
                self.is_skipping = self.all_prompts.is_discarded(self.seen);
                self.seen += 1;
                if !self.is_skipping {
                    self.prompts += 1;
                    self.turns.drain(..(self.turns.len() + 1).saturating_sub(MAX_TURNS));
                    self.turns.push_back(GistTurn {
                        number: self.prompts,
                        at: event.at,
                        prompt: prompt.text,
                        ..GistTurn::default()
                    });
                }
            }
            EventKind::Damage(finding) => self.findings.push(*finding),
            _ if self.is_skipping => {}
            EventKind::ToolCall(call) => self.tool_call(*call),
            EventKind::Reply(text) => {
                self.turns.back_mut().into_iter().for_each(|turn| turn.reply = Some(text.clone()))
            }
            EventKind::TurnEnded => self.turns.back_mut().into_iter().for_each(|turn| turn.is_complete = true),
            _ => {}
        }
    }

    fn tool_call(&mut self, call: ToolCall) {
        let status = call.status();
        if status != ToolStatus::Refused {
            call.command.into_iter().for_each(|command| self.commands.add(command, false));
        }
        if !matches!(status, ToolStatus::Error | ToolStatus::Refused) {
            call.files.into_iter().for_each(|file| self.files.add(file.path, file.action == FileAction::Delete));
        }
        if let Some(turn) = self.turns.back_mut() {
            (turn.tool_count, turn.is_complete) = (turn.tool_count + 1, false);
            if turn.tools.len() < MAX_TOOLS {
                turn.tools.push((call.name, call.input));
            }
        }
    }

    pub(super) fn files(&self) -> (impl Iterator<Item = &(String, u32, bool)>, bool) {
        self.files.latest(MAX_FILES)
    }

    pub(super) fn commands(&self) -> (impl Iterator<Item = &(String, u32, bool)>, bool) {
        self.commands.latest(MAX_COMMANDS)
    }
}
