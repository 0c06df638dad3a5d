//! The stored form of a kept record: JSON Lines, a head and then one line for each turn.

use std::{io, path::Path};

use serde::{Deserialize, Serialize};
use threadline_core::{
    Agent, Code, Error, Finding, IoContext, Optional, Result, Time, file,
    jsonl::{Damage, Json, Lines},
    text,
};

use super::turn::{CallStatus, CompactCall, CompactTurn};
use crate::{
    model::{EventKind, FileChange, Note, Sender, Task, ToolCall, ToolResult, ToolStatus, Usage, Wanted},
    read::{Format, Sink},
};

pub(crate) const VERSION: u64 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Head {
    pub(crate) version: u64,
    pub(crate) agent: Agent,
    pub(crate) id: String,
    pub(crate) cwd: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) branch: Option<String>,
    pub(crate) created_at: Option<Time>,
    pub(crate) last_active_at: Time,
    /// The prompts that are in effect.
    pub(crate) turns: u32,
    /// The length of the transcript that it was made from, so that an unchanged one is not read again.
    pub(crate) source_bytes: u64,
    /// The agent and id of the conversation that it continues.
    #[serde(default)]
    pub(crate) continues: Option<(Agent, String)>,
    /// The CRC-32 of the turns' lines, without their line ends. Version 1 has none.
    #[serde(default)]
    pub(crate) checksum: Option<u32>,
}

impl Head {
    /// The version is read first, as a newer one may have changed the rest.
    pub(crate) fn parse(line: &str, path: &Path) -> Result<Head> {
        if let Some(version) = Json::of(line).get("version").number().filter(|version| *version > VERSION) {
            let message = format!("the record has format {version}, and this version reads up to {VERSION}");
            return Err(Finding::new(Code::NewerFormat, message).with_path(path).into());
        }
        serde_json::from_str(line).map_err(|_| damaged(path))
    }
}

pub(crate) fn damaged(path: &Path) -> Error {
    damage().with_path(path).into()
}

fn damage() -> Finding {
    let remedy = "Run `threadline keep` while the transcript is there, or restore the record from a backup.";
    Finding::new(Code::Damaged, "the kept record is damaged").with_remedy(remedy)
}

/// Checks a record's turns against its head.
#[derive(Clone, Debug, Default)]
struct ChecksumState {
    checksum: crc32fast::Hasher,
    counted: u32,
    has_bad_line: bool,
}

impl ChecksumState {
    /// Reads a turn's line.
    fn read(&mut self, line: &str) -> Option<CompactTurn> {
        self.checksum.update(line.as_bytes());
        let turn = serde_json::from_str::<CompactTurn>(line).ok();
        self.has_bad_line |= turn.is_none();
        self.counted += u32::from(turn.as_ref().is_some_and(CompactTurn::is_counted));
        turn
    }

    fn agrees_with(&self, head: &Head) -> bool {
        let has_same_checksum = head.checksum.is_none_or(|checksum| checksum == self.checksum.clone().finalize());
        !self.has_bad_line && self.counted == head.turns && has_same_checksum
    }
}

/// What could be read of a record.
#[derive(Debug, Default)]
pub(crate) struct Stored {
    /// `None` if there is no record, or its head is damaged.
    pub(crate) head: Option<Head>,
    pub(crate) turns: Vec<CompactTurn>,
    pub(crate) is_damaged: bool,
}

impl Stored {
    /// Reads every intact turn. Fails if the file cannot be read, or a newer version wrote it.
    pub(crate) fn read(path: &Path) -> Result<Stored> {
        let Some((mut file, stamp)) = file::open(path).optional()? else { return Ok(Stored::default()) };
        let mut lines = Lines::new(0..stamp.len);
        let head = match lines.next(&mut file).reading(path)?.map(|line| Head::parse(&text::lossy(line.bytes), path)) {
            Some(Err(error)) if error.code() == Code::NewerFormat => return Err(error),
            head => head.and_then(Result::ok),
        };
        let mut integrity = ChecksumState::default();
        let mut turns = Vec::new();
        while let Some(line) = lines.next(&mut file).reading(path)? {
            turns.extend(integrity.read(&text::lossy(line.bytes)));
        }
        if head.as_ref().is_none_or(|head| head.version < VERSION) {
            turns.iter_mut().for_each(CompactTurn::mask_again);
        }
        let is_damaged = !head.as_ref().is_some_and(|head| integrity.agrees_with(head));
        Ok(Stored { head, turns, is_damaged })
    }
}

/// The content of a record with this head and these turns. The head's count and checksum are filled in.
pub(crate) fn render(head: Head, turns: &[CompactTurn]) -> io::Result<String> {
    let mut body = String::new();
    let mut checksum = crc32fast::Hasher::new();
    for turn in turns {
        let line = serde_json::to_string(turn)?;
        checksum.update(line.as_bytes());
        body.extend([&line, "\n"]);
    }
    let counted = turns.iter().filter(|turn| turn.is_counted()).count() as u32;
    let head = Head { turns: counted, checksum: Some(checksum.finalize()), ..head };
    Ok(serde_json::to_string(&head)? + "\n" + &body)
}

/// Reads a kept record as events.
#[derive(Clone, Debug, Default)]
pub(crate) struct KeptFormat {
    has_begun: bool,
    head: Option<Head>,
    integrity: ChecksumState,
}

impl Format for KeptFormat {
    fn parse<'a>(&mut self, line: &'a str, sink: &mut Sink<'a>) -> Option<Damage> {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.head = serde_json::from_str(line).ok();
            return None;
        }
        let Some(turn) = self.integrity.read(line) else { return Some(Damage { at: 0, recovered: 0 }) };
        replay(turn, sink);
        None
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        // A bad line has been reported already. A missing or altered one shows only now.
        if !self.integrity.has_bad_line && self.head.as_ref().is_some_and(|head| !self.integrity.agrees_with(head)) {
            sink.damage(damage());
        }
    }

    fn duplicate(&self) -> Box<dyn Format> {
        Box::new(self.clone())
    }
}

fn replay(turn: CompactTurn, sink: &mut Sink<'_>) {
    let is_persons = turn.prompt.is_some();
    if turn.discarded && !is_persons {
        return;
    }
    sink.set_time(turn.prompt_at);
    sink.prompt(turn.prompt.unwrap_or_default(), if is_persons { Sender::Person } else { Sender::Machine });
    for call in turn.calls {
        let call = tool_call(call, sink.position().line);
        sink.tool_call(call);
    }
    let notes = turn.notes;
    sink.note(notes.summary.map(Note::Summary));
    sink.note(notes.approved_plan.map(|text| Note::Plan { text, is_approved: true }));
    sink.note(notes.proposed_plan.map(|text| Note::Plan { text, is_approved: false }));
    sink.note(
        notes.tasks.map(|all| Note::Tasks(all.into_iter().map(|(status, text)| Task { text, status }).collect())),
    );
    notes.answers.into_iter().for_each(|answer| sink.note(Some(Note::Answer(answer))));
    for (index, response) in (0..).zip(turn.responses) {
        sink.set_time(response.at);
        let tokens = response.tokens();
        // Each stored response is a different one, even where a relay gave them one id.
        let first_record = Some((sink.position().line << 32) + index);
        let usage = Usage { first_record, has_unique_id: false, ..Usage::new(response.id, response.model, tokens) };
        sink.offer(Wanted::USAGE, || Some(EventKind::Usage(usage)));
    }
    sink.set_time(turn.progress.reply_at.or(turn.prompt_at));
    sink.offer(Wanted::REPLIES, || turn.reply.map(EventKind::Reply));
    sink.offer(Wanted::REPLIES, || turn.progress.error.map(EventKind::TurnFailed));
    sink.offer(Wanted::REPLIES, || turn.progress.interrupted.then_some(EventKind::TurnInterrupted));
    sink.offer(Wanted::REPLIES, || turn.completed.then_some(EventKind::TurnEnded));
    sink.offer(Wanted::PROMPTS, || turn.discarded.then_some(EventKind::Rewound(1)));
}

fn tool_call(call: CompactCall, line: u64) -> ToolCall {
    let status = match call.status {
        CallStatus::Ok => ToolStatus::Ok,
        CallStatus::Error => ToolStatus::Error,
        CallStatus::Refused => ToolStatus::Refused,
        CallStatus::Unknown => ToolStatus::Unknown,
    };
    ToolCall {
        files: call.files().map(|(path, action)| FileChange { path: path.to_owned(), action }).collect(),
        result: Some(ToolResult { id: call.id.clone(), status, background: None, output: None, line }),
        id: call.id,
        name: call.name,
        input: call.target,
        command: call.command,
        ..ToolCall::default()
    }
}
