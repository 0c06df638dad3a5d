//! The stored form of a kept record: JSON Lines, a head and then one line for each turn.

use serde::{Deserialize, Serialize};
use threadline_core::{
    Agent, Code, Error, Finding, Result, Time,
    jsonl::{Damage, Json},
};

use crate::{
    EventKind, FileAction, FileChange, Sender, ToolCall, ToolResult, ToolStatus, Turn, Wanted, reader::Format,
    sink::Sink,
};

pub(super) const VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Head {
    pub(super) version: u64,
    pub(super) agent: Agent,
    pub(super) id: String,
    pub(super) cwd: Option<String>,
    pub(super) title: Option<String>,
    pub(super) branch: Option<String>,
    pub(super) created_at: Option<Time>,
    pub(super) last_active_at: Time,
    pub(super) turns: u32,
    /// The length of the transcript that it was made from, so that an unchanged one is not read again.
    pub(super) source_bytes: u64,
}

impl Head {
    /// The version is read first, as a newer one may have changed the rest.
    pub(super) fn parse(line: &str, path: &std::path::Path) -> Result<Head> {
        if let Some(version) = Json::of(line).get("version").number().filter(|version| *version > VERSION) {
            let message = format!("the record has format {version}, and this version reads up to {VERSION}");
            return Err(Finding::new(Code::NewerFormat, message).with_path(path).into());
        }
        serde_json::from_str(line).map_err(|_| damaged(path))
    }
}

pub(super) fn damaged(path: &std::path::Path) -> Error {
    let remedy = "Restore it from a backup, or move it aside and run `threadline keep` again.";
    Finding::new(Code::Damaged, "the kept record is damaged, and was left as it is")
        .with_path(path)
        .with_remedy(remedy)
        .into()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StoredTurn {
    pub(super) prompt: Option<String>,
    pub(super) prompt_at: Option<Time>,
    reply: Option<String>,
    calls: Vec<StoredCall>,
    completed: bool,
    pub(super) discarded: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct StoredCall {
    name: String,
    target: String,
    command: Option<String>,
    written: Vec<String>,
    edited: Vec<String>,
    deleted: Vec<String>,
    failed: bool,
}

impl StoredTurn {
    /// How much it holds, to choose between two copies of one turn.
    pub(super) fn fullness(&self) -> (usize, bool) {
        (self.calls.len(), self.reply.is_some())
    }

    pub(super) fn discarded_if(self, condition: bool) -> StoredTurn {
        StoredTurn { discarded: self.discarded || condition, ..self }
    }
}

impl From<Turn> for StoredTurn {
    fn from(turn: Turn) -> StoredTurn {
        let calls = turn.tool_calls.into_iter().map(|call| {
            let with =
                |action| call.files.iter().filter(|file| file.action == action).map(|file| file.path.clone()).collect();
            let (written, edited, deleted) =
                (with(FileAction::Write), with(FileAction::Edit), with(FileAction::Delete));
            StoredCall {
                name: call.name,
                target: call.input,
                command: call.command,
                written,
                edited,
                deleted,
                failed: call.is_error,
            }
        });
        let Turn { prompt, prompt_at, reply, completed, discarded, .. } = turn;
        StoredTurn { prompt, prompt_at, reply, calls: calls.collect(), completed, discarded }
    }
}

/// Reads a kept record as events.
#[derive(Clone, Debug, Default)]
pub(super) struct KeptFormat {
    has_head: bool,
}

impl Format for KeptFormat {
    fn parse<'a>(&mut self, line: &'a str, sink: &mut Sink<'a>) -> Option<Damage> {
        if !std::mem::replace(&mut self.has_head, true) {
            return None;
        }
        let Ok(turn) = serde_json::from_str(line) else { return Some(Damage { at: 0, recovered: 0 }) };
        replay(turn, sink);
        None
    }

    fn duplicate(&self) -> Box<dyn Format> {
        Box::new(self.clone())
    }
}

fn replay(turn: StoredTurn, sink: &mut Sink<'_>) {
    let is_persons = turn.prompt.is_some();
    if turn.discarded && !is_persons {
        return;
    }
    sink.set_time(turn.prompt_at);
    sink.prompt(turn.prompt.unwrap_or_default(), if is_persons { Sender::Person } else { Sender::Machine });
    for call in turn.calls {
        let groups =
            [(call.written, FileAction::Write), (call.edited, FileAction::Edit), (call.deleted, FileAction::Delete)];
        let files = groups
            .into_iter()
            .flat_map(|(paths, action)| paths.into_iter().map(move |path| FileChange { path, action }));
        // The record says only whether a call is known to have failed.
        let status = if call.failed { ToolStatus::Error } else { ToolStatus::Unknown };
        let line = sink.position().line;
        let result = Some(ToolResult { id: String::new(), status, background: None, output: None, line });
        let call = ToolCall {
            name: call.name,
            input: call.target,
            command: call.command,
            files: files.collect(),
            result,
            ..ToolCall::default()
        };
        sink.offer(Wanted::TOOLS, || Some(EventKind::ToolCall(Box::new(call))));
    }
    sink.offer(Wanted::REPLIES, || turn.reply.map(EventKind::Reply));
    sink.offer(Wanted::REPLIES, || turn.completed.then_some(EventKind::TurnEnded));
    sink.offer(Wanted::PROMPTS, || turn.discarded.then_some(EventKind::Rewound(1)));
}
