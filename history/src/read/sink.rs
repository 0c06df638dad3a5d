//! Where a format puts the events of one line.

use std::{collections::VecDeque, path::Path, sync::Arc};

use threadline_core::{
    Code, Finding, Time,
    jsonl::{Json, Line},
    text,
};

use crate::{
    model::{Event, EventKind, Note, Prompt, Sender, ToolCall, ToolResult, ToolStatus, Wanted, stable_hash},
    read::parse_time,
};

/// The most characters of an unknown type's name that are reported.
const MAX_TYPE_NAME: usize = 80;
/// The most events that one line gives. They are all held at once, and each is far larger than a short array item.
pub(crate) const MAX_LINE_EVENTS: usize = 100_000;

/// Where and when an event was written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub(crate) line: u64,
    pub(crate) at: Option<Time>,
    offset: u64,
    pub(crate) record_key: u64,
}

/// Who did what a record tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Actor {
    /// The main agent, or the person.
    Main,
    /// A subagent, in its own words.
    Subagent,
    /// A subagent, in a copy that its parent's transcript holds.
    EchoedSubagent,
}

/// Collects events, and gives each the position of the current record.
pub(crate) struct Sink<'a> {
    wanted: Wanted,
    path: &'a Arc<Path>,
    events: &'a mut VecDeque<Event>,
    /// How many events it was given.
    count: usize,
    position: Position,
    /// The record's id and time. Most records give no event, so they are decoded only for the first one.
    undecoded: Option<(Json<'a>, Json<'a>)>,
    pub(crate) actor: Actor,
}

impl<'a> Sink<'a> {
    /// A sink for events that belong to a file as a whole.
    pub(crate) fn new(wanted: Wanted, path: &'a Arc<Path>, events: &'a mut VecDeque<Event>) -> Sink<'a> {
        let position = Position { line: 1, at: None, offset: 0, record_key: 0 };
        Sink { wanted, path, events, count: 0, position, undecoded: None, actor: Actor::Main }
    }

    /// A sink for the events of `line`.
    pub(crate) fn at_line(
        wanted: Wanted,
        path: &'a Arc<Path>,
        line: Line<'_>,
        events: &'a mut VecDeque<Event>,
    ) -> Sink<'a> {
        let mut sink = Sink::new(wanted, path, events);
        sink.position.line = line.number;
        sink.position.offset = line.offset;
        sink
    }

    pub(crate) fn wants(&self, what: Wanted) -> bool {
        self.wanted.contains(what)
    }

    /// Says which record the following events come from. Its id may be absent.
    pub(crate) fn begin_record(&mut self, id: Json<'a>, time: Json<'a>) {
        self.undecoded = Some((id, time));
    }

    /// Gives the following events this time.
    pub(crate) fn set_time(&mut self, at: Option<Time>) {
        self.undecoded = None;
        self.position.at = at;
        self.position.record_key = stable_hash(at);
    }

    /// The position of the current record.
    pub(crate) fn position(&mut self) -> Position {
        if let Some((id, time)) = self.undecoded {
            self.set_time(parse_time(time));
            if id.is_present() {
                self.position.record_key = stable_hash(id.raw());
            }
        }
        self.position
    }

    pub(crate) fn push(&mut self, kind: EventKind) {
        let position = self.position();
        self.push_at(position, kind);
    }

    /// Adds an event of an earlier record, whose meaning has only now become clear.
    pub(crate) fn push_at(&mut self, position: Position, kind: EventKind) {
        if !matches!(kind, EventKind::Damage(_)) {
            self.count += 1;
            if self.count == MAX_LINE_EVENTS + 1 {
                let message = format!("the line holds more than {MAX_LINE_EVENTS} items; the rest were skipped");
                self.damage(Finding::new(Code::Damaged, message));
            }
            if self.count > MAX_LINE_EVENTS {
                return;
            }
        }
        self.events.push_back(Event {
            path: self.path.clone(),
            line: position.line,
            offset: position.offset,
            at: position.at,
            by_subagent: self.actor != Actor::Main,
            is_echo: self.actor == Actor::EchoedSubagent,
            record_key: position.record_key,
            kind,
        });
    }

    /// Adds an event if its kind is wanted, and only then builds it.
    pub(crate) fn offer(&mut self, what: Wanted, kind: impl FnOnce() -> Option<EventKind>) {
        if self.wants(what)
            && let Some(kind) = kind()
        {
            self.push(kind);
        }
    }

    pub(crate) fn prompt(&mut self, text: String, sender: Sender) {
        self.offer(Wanted::PROMPTS, || Some(EventKind::Prompt(Prompt::new(text, sender))));
    }

    /// Adds a reply, unless it is blank.
    pub(crate) fn reply(&mut self, text: impl FnOnce() -> String) {
        self.offer(Wanted::REPLIES, || Some(text()).filter(|text| !text.trim().is_empty()).map(EventKind::Reply));
    }

    /// Adds a note about the main conversation. A subagent's plans and tasks are its own.
    pub(crate) fn note(&mut self, note: Option<Note>) {
        if self.actor == Actor::Main {
            self.offer(Wanted::NOTES, || note.map(EventKind::Note));
        }
    }

    /// Adds an event that says how a turn ended.
    pub(crate) fn end_turn(&mut self, kind: EventKind) {
        self.offer(Wanted::REPLIES, || Some(kind));
    }

    pub(crate) fn tool_call(&mut self, call: ToolCall) {
        self.offer(Wanted::TOOLS, || Some(EventKind::ToolCall(Box::new(call))));
    }

    /// Adds the result of a call that left nothing running.
    pub(crate) fn tool_result(&mut self, id: &str, status: ToolStatus, output: impl FnOnce() -> Option<String>) {
        self.any_tool_result(id, status, false, output);
    }

    /// Adds a call's result. If it left work running, an [`EventKind::ToolEnded`] may follow.
    pub(crate) fn any_tool_result(
        &mut self,
        id: &str,
        status: ToolStatus,
        is_running: bool,
        output: impl FnOnce() -> Option<String>,
    ) {
        if !self.wants(Wanted::TOOLS) {
            return;
        }
        let output = if self.wants(Wanted::OUTPUT) { output() } else { None };
        let background = is_running.then_some(ToolStatus::Unknown);
        let line = self.position.line;
        self.push(EventKind::ToolResult(ToolResult { id: id.to_owned(), status, background, output, line }));
    }

    pub(crate) fn tool_ended(&mut self, id: &str, status: ToolStatus) {
        self.offer(Wanted::TOOLS, || Some(EventKind::ToolEnded { id: id.to_owned(), status }));
    }

    /// Reports a record of an unknown type.
    pub(crate) fn unknown(&mut self, kind: &str) {
        self.push(EventKind::Unknown(text::head(kind, MAX_TYPE_NAME).to_owned()));
    }

    /// Reports a part of an unknown type, inside something of the known type `outer`.
    pub(crate) fn unknown_part(&mut self, outer: &str, kind: &str) {
        self.unknown(&format!("{outer}/{}", text::head(kind, MAX_TYPE_NAME)));
    }

    pub(crate) fn damage(&mut self, finding: Finding) {
        let offset = self.position.offset + finding.offset.unwrap_or(0);
        self.push(EventKind::Damage(Box::new(finding.with_path(self.path).with_offset(offset))));
    }
}
