//! `events.ndjson`: every conversation's prompts, tool calls and completed turns, interleaved.

use std::borrow::Cow;

use foldhash::HashMap;
use threadline_core::{
    Agent, Time, json_object,
    jsonl::{self, Damage, Json},
};

use super::StudioRecord;
use crate::{
    model::{Event, EventKind, Findings, Header, Sender, Tokens, ToolCall, ToolStatus, Usage, Wanted, title},
    read::{Fold, Format, Sink},
};

/// How many of a conversation's latest terminal sessions are remembered.
const MAX_HOST_IDS: usize = 1000;
/// What ends a value that Studio has cut.
const CUT_MARK: &str = "…[truncated ";

json_object! {
    struct Line<'a> {
        "ts" => ts,
        "harnessSessionId" => harness_session_id,
        "agentSessionId" => agent_session_id,
        "harness" => harness,
        "type" => kind,
        "payload" => payload: Option<Payload<'a>>,
    }

    struct Payload<'a> {
        "surface" => surface,
        "cwd" => cwd,
        "prompt" => prompt,
        "toolName" => tool_name,
        "toolInput" => tool_input,
        "toolResponseSummary" => tool_response_summary,
        "assistantText" => assistant_text,
        "model" => model,
        "usage" => usage,
    }
}

/// The log's format: one conversation's events from a time on, or everyone's, each after a header that says whose.
pub(super) fn format(only: Option<(String, Time)>) -> Box<dyn Format> {
    Box::new(EventLog { only, current: HashMap::default() })
}

#[derive(Clone, Debug)]
struct EventLog {
    only: Option<(String, Time)>,
    /// The conversation that each terminal session last reported, for events that name none.
    current: HashMap<String, String>,
}

impl EventLog {
    fn line<'a>(&mut self, line: &Line<'a>, sink: &mut Sink<'a>) -> Option<()> {
        let payload = line.payload.filter(|payload| payload.surface.word() != "ui")?;
        let host_id = line.harness_session_id.string()?;
        if let Some(id) = line.agent_session_id.string() {
            self.current.insert(host_id.clone(), id);
        }
        let id = self.current.get(&host_id)?;
        sink.begin_record(Json::default(), line.ts);
        match &self.only {
            Some((only, from)) if only != id || sink.position().at? < *from => return None,
            Some(_) => {}
            None => {
                let host = Some((line.harness.word().parse().ok()?, host_id));
                sink.push(EventKind::Opened(Box::new(Header {
                    id: Some(id.clone()),
                    cwd: payload.cwd.string(),
                    host,
                    ..Header::default()
                })));
            }
        }
        let name = sink.position().line.to_string();
        match line.kind.word() {
            "prompt.submitted" => sink.prompt(payload.prompt.text().unwrap_or_default().into_owned(), Sender::Person),
            "tool.call" => tool_call(&name, payload.tool_name, payload.tool_input, payload.tool_response_summary, sink),
            "turn.completed" => completion(&name, payload.assistant_text, payload.model, payload.usage, sink),
            _ => {}
        }
        Some(())
    }
}

impl Format for EventLog {
    fn parse<'a>(&mut self, line: &'a str, sink: &mut Sink<'a>) -> Option<Damage> {
        jsonl::records(line, |record, _, _| self.line(record, sink).unwrap_or(()))
    }

    fn duplicate(&self) -> Box<dyn Format> {
        Box::new(self.clone())
    }
}

/// Studio records a call with its answer, and not whether it failed.
pub(super) fn tool_call(id: &str, name: Json<'_>, input: Json<'_>, output: Json<'_>, sink: &mut Sink<'_>) {
    if !sink.wants(Wanted::TOOLS) {
        return;
    }
    let input = input.text().unwrap_or_default();
    let call = ToolCall::new(id, &name.text().unwrap_or_default(), mended(&input).into_owned(), None);
    sink.push(EventKind::ToolCall(Box::new(ToolCall { input: input.into_owned(), ..call })));
    sink.tool_result(id, ToolStatus::Unknown, || output.string());
}

pub(super) fn completion(id: &str, reply: Json<'_>, model: Json<'_>, usage: Json<'_>, sink: &mut Sink<'_>) {
    sink.offer(Wanted::REPLIES, || reply.string().map(EventKind::Reply));
    sink.offer(Wanted::USAGE, || {
        let count = |key| usage.get(key).number().unwrap_or(0);
        let tokens = Tokens { input: count("inputTokens"), output: count("outputTokens"), ..Tokens::default() };
        usage.is_present().then(|| EventKind::Usage(Usage::new(id.to_owned(), model.string(), tokens)))
    });
    sink.offer(Wanted::REPLIES, || Some(EventKind::TurnEnded));
}

/// Closes JSON that was cut, so that the path or command before the cut can still be read.
fn mended(input: &str) -> Cow<'_, str> {
    let Some((start, _)) = input.rsplit_once(CUT_MARK).filter(|_| input.starts_with('{')) else { return input.into() };
    // The cut may be inside an escape, in an array, or in a later field that nothing needs.
    let inside_string = start.char_indices().rev().take(6).map(|(at, last)| &start[..at + last.len_utf8()]);
    let before_later_field = start.match_indices("\",").take(2).map(|(at, _)| format!("{}\"}}", &start[..at]));
    let closed = inside_string.flat_map(|kept| [format!("{kept}…\"}}"), format!("{kept}…\"]}}")]);
    closed.chain(before_later_field).find(|json| Json::of(json).is_present()).map_or(input.into(), Cow::Owned)
}

/// The log, summed up by conversation.
#[derive(Clone, Debug, Default)]
pub(super) struct Log {
    pub(super) conversations: HashMap<(Agent, String), StudioRecord>,
    pub(super) findings: Findings,
    current: Option<(Agent, String)>,
}

impl Fold for Log {
    fn wanted(&self) -> Wanted {
        Wanted::PROMPTS
    }

    fn apply(&mut self, event: Event) {
        match event.kind {
            EventKind::Opened(header) => {
                let (Some(id), Some((agent, host_id))) = (header.id, header.host) else { return };
                let record = self.conversations.entry((agent, id.clone())).or_default();
                self.current = Some((agent, id));
                record.is_logged = true;
                record.summary.cwd = record.summary.cwd.take().or(header.cwd);
                record.summary.created_at = record.summary.created_at.or(event.at);
                record.summary.last_active_at = record.summary.last_active_at.max(event.at.unwrap_or_default());
                record.host_ids.retain(|earlier| *earlier != host_id);
                if record.host_ids.len() == MAX_HOST_IDS {
                    record.host_ids.remove(0);
                }
                record.host_ids.push(host_id);
            }
            EventKind::Prompt(prompt) => {
                let Some(record) = self.current.as_ref().and_then(|key| self.conversations.get_mut(key)) else {
                    return;
                };
                record.summary.turns += 1;
                record.summary.title = record.summary.title.take().or_else(|| title(&prompt.text));
                record.logged_from = record.logged_from.or(event.at);
            }
            EventKind::Damage(finding) => self.findings.push(*finding),
            _ => {}
        }
    }
}
