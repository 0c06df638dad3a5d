//! `records/<id>.json`: a conversation's last turns, clipped, which outlive the event log.

use std::{path::Path, sync::Arc};

use threadline_core::{Agent, Code, Finding, Result, Time, file, json_object, jsonl::Json, text};

use super::{StudioRecord, log};
use crate::{
    model::{Sender, title},
    read::{Sink, parse_time},
    records::RecordSummary,
};

/// The largest record that is read. Studio keeps one to 64 KiB, apart from its last turn.
const MAX_RECORD: u64 = 16 << 20;
/// The most turns that are read of a record. A real one of that size holds far fewer.
const MAX_TURNS: usize = 100_000;

json_object! {
    struct Fields<'a> {
        "mergedSessionIds" => merged_session_ids,
        "turns" => turns,
        "agentSessionId" => agent_session_id,
        "harness" => harness,
        "cwd" => cwd,
        "startedAt" => started_at,
        "endedAt" => ended_at,
        "turnCount" => turn_count,
    }

    struct ArchivedTurn<'a> {
        "prompt" => prompt,
        "promptAt" => prompt_at,
        "toolCalls" => tool_calls,
        "assistantText" => assistant_text,
        "model" => model,
        "usage" => usage,
        "completedAt" => completed_at,
        "incomplete" => incomplete,
    }
}

/// An archived record, without the turns that hold nothing.
struct ArchivedRecord<'a> {
    fields: Fields<'a>,
    turns: Vec<ArchivedTurn<'a>>,
    /// How many turns the conversation had. The record may hold only the last ones.
    turn_count: u32,
}

fn with_record<R>(path: &Path, read: impl FnOnce(ArchivedRecord<'_>) -> R) -> Result<R> {
    let bytes = file::read(path, MAX_RECORD)?;
    let content = text::of_file(&bytes);
    let fields: Fields<'_> = Json::of(&content).parse();
    if !(fields.turns.raw().starts_with('[') && fields.merged_session_ids.raw().starts_with('[')) {
        return Err(Finding::new(Code::Damaged, "not a record of Agent Studio's").with_path(path).into());
    }
    let mut turns: Vec<ArchivedTurn<'_>> = fields.turns.items().take(MAX_TURNS).map(Json::parse).collect();
    // Studio makes a turn of its own interface's note that a prompt was sent. Such a turn holds nothing.
    let is_note = |turn: &mut ArchivedTurn<'_>| {
        turn.prompt.raw() == r#""""# && turn.incomplete.is_true() && turn.tool_calls.items().next().is_none()
    };
    let notes = turns.extract_if(.., is_note).count() as u64;
    let turn_count = fields.turn_count.number().unwrap_or(0).saturating_sub(notes);
    Ok(read(ArchivedRecord { fields, turns, turn_count: turn_count.try_into().unwrap_or(u32::MAX) }))
}

/// What a listing needs of one archived record.
#[derive(Debug)]
pub(super) struct Archive {
    path: Arc<Path>,
    pub(super) conversation: Option<(Agent, String)>,
    pub(super) summary: RecordSummary,
    host_ids: Vec<String>,
    prompt_times: Vec<Option<Time>>,
}

impl Archive {
    pub(super) fn read(path: &Path) -> Result<Archive> {
        with_record(path, |record| {
            let prompted = || record.turns.iter().filter(|turn| turn.prompt.is_present());
            let prompt_times: Vec<_> = prompted().map(|turn| parse_time(turn.prompt_at)).collect();
            let times = record.turns.iter().flat_map(|turn| [turn.prompt_at, turn.completed_at]);
            let summary = RecordSummary {
                cwd: record.fields.cwd.string(),
                title: prompted().find_map(|turn| title(&turn.prompt.text()?)),
                branch: None,
                created_at: parse_time(record.fields.started_at),
                last_active_at: times
                    .chain([record.fields.started_at, record.fields.ended_at])
                    .filter_map(parse_time)
                    .max()
                    .unwrap_or_default(),
                turns: record.turn_count.max(prompt_times.len() as u32),
            };
            let agent = if record.fields.harness.is_present() {
                record.fields.harness.word().parse().ok()
            } else {
                // Studio had only its default agent before records named one.
                Some(Agent::default())
            };
            let conversation = agent.zip(record.fields.agent_session_id.string());
            let host_ids = record.fields.merged_session_ids.items().filter_map(Json::string).collect();
            Archive { path: path.into(), conversation, summary, host_ids, prompt_times }
        })
    }

    /// Adds what the log no longer holds, unless a newer archive has.
    pub(super) fn add_to(&self, record: &mut StudioRecord) {
        let (ours, summary) = (&self.summary, &mut record.summary);
        summary.cwd = summary.cwd.take().or_else(|| ours.cwd.clone());
        let also_logged = self.prompt_times.iter().filter(|at| !is_before(**at, record.logged_from)).count();
        if record.archive.is_some() || also_logged == self.prompt_times.len() {
            return;
        }
        summary.turns = summary.turns.saturating_add(ours.turns - also_logged as u32);
        summary.title = ours.title.clone().or(summary.title.take());
        summary.created_at = ours.created_at.or(summary.created_at);
        summary.last_active_at = summary.last_active_at.max(ours.last_active_at);
        let earlier: Vec<_> = self.host_ids.iter().filter(|id| !record.host_ids.contains(id)).cloned().collect();
        record.host_ids.splice(..0, earlier);
        record.archive = Some(self.path.clone());
    }
}

fn is_before(at: Option<Time>, limit: Option<Time>) -> bool {
    limit.is_none_or(|limit| at.is_none_or(|at| at < limit))
}

/// Gives the events of the turns that began before `until`.
pub(super) fn replay(path: &Path, until: Option<Time>, sink: &mut Sink<'_>) -> Result<()> {
    with_record(path, |record| {
        for (index, turn) in
            record.turns.iter().enumerate().take_while(|(_, turn)| is_before(parse_time(turn.prompt_at), until))
        {
            sink.set_time(parse_time(turn.prompt_at));
            let sender = if turn.prompt.is_present() { Sender::Person } else { Sender::Machine };
            sink.prompt(turn.prompt.text().unwrap_or_default().into_owned(), sender);
            for (number, call) in turn.tool_calls.items().enumerate() {
                let id = format!("{index}.{number}");
                log::tool_call(&id, call.get("name"), call.get("input"), call.get("responseSummary"), sink);
            }
            if !turn.incomplete.is_true() {
                sink.set_time(parse_time(turn.completed_at));
                log::completion(&format!("{index}."), turn.assistant_text, turn.model, turn.usage, sink);
            }
        }
    })
}
