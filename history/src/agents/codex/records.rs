//! Codex's rollout lines, in all three generations.

use threadline_core::jsonl::{self, Damage, Integrity, Json};

use super::{
    calls::Calls,
    completion::{Completion, Tool},
    fields::{Item, Line, Meta, MetaLine, Payload},
    notes::{self, Notes},
    prompts, types,
    usage::UsageTracker,
};
use crate::{
    model::{Base, EventKind, Header, Note, Record, Sender, Title, Tokens, Wanted, between, briefing_source, text_of},
    read::{Actor, Format, Sink},
};

const ENVIRONMENT: &str = "<environment_context>";
/// How text starts that Codex itself sends in the person's role.
const INJECTED: &[&str] = &[
    ENVIRONMENT,
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<user_shell_command>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<codex_internal_context",
    "<user_action>",
];

/// The format of one Codex rollout.
#[derive(Clone, Debug, Default)]
pub(super) struct CodexFormat {
    has_begun: bool,
    /// Whether its records have payloads. A bare message is then only the inside of a cut record.
    is_wrapped: bool,
    is_subagent: bool,
    /// Whether earlier history is in another file.
    has_base: bool,
    /// Below this ordinal, a subagent's model items are copies of its parent's.
    own_from: u64,
    cwd: Option<String>,
    model: Option<String>,
    /// The objective of the latest goal, as it is spelled.
    goal: Option<String>,
    review: Option<Review>,
    calls: Calls,
    notes: Notes,
    usage: UsageTracker,
}

/// A review in progress. It runs as a subagent, whose calls and counts this rollout may repeat.
#[derive(Clone, Copy, Debug)]
struct Review {
    /// This thread's own running total.
    total: Option<Tokens>,
}

impl CodexFormat {
    /// Gives the events of the record `line`, whose JSON is `text`.
    fn line<'a>(&mut self, line: &Line<'a>, integrity: Integrity, text: &'a str, sink: &mut Sink<'a>) {
        sink.begin_record(Json::default(), line.timestamp);
        sink.actor = self.own_actor();
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        self.is_wrapped |= line.payload.is_some();
        let is_copy = line.ordinal.number().is_some_and(|ordinal| ordinal < self.own_from);
        match (line.kind.word(), &line.payload) {
            ("session_meta", Some(_)) if is_first && integrity == Integrity::Intact => {
                self.open(&Json::fields_of::<MetaLine<'_>>(text).payload, false, sink);
            }
            ("event_msg", Some(event)) => self.event(event, text, sink),
            ("response_item", Some(_)) if is_copy => {}
            ("response_item", Some(item)) => self.model_item(item, sink),
            ("turn_context", Some(context)) => self.apply_settings(context.cwd, context.model, sink),
            // The summary is empty when the provider keeps it encrypted.
            ("compacted", payload) if sink.wants(Wanted::NOTES) => {
                sink.note(payload.and_then(|payload| payload.message.string()).map(Note::Summary));
            }
            ("compacted", _) => {}
            ("token_usage_record", _) => {
                sink.offer(Wanted::USAGE, || self.usage.record(text, self.model.as_deref()).map(EventKind::Usage));
            }
            (kind, _) if types::is_ignored_record(kind) => {}
            // What is left of a cut record can look like a record of any type.
            _ if integrity == Integrity::Salvaged && self.is_wrapped => {}
            (_, None) if !self.is_wrapped => self.bare_line(text, is_first, sink),
            (kind, _) => sink.unknown(kind),
        }
        sink.actor = self.own_actor();
        let record =
            Record { is_conversation: true, is_salvaged: integrity == Integrity::Salvaged, ..Record::default() };
        sink.offer(Wanted::RECORDS, || Some(EventKind::Record(record)));
    }

    fn own_actor(&self) -> Actor {
        if self.is_subagent { Actor::Subagent } else { Actor::Main }
    }

    /// Reads the rollout's first record. A bare one, of the first generation, has no `payload` around its fields.
    fn open(&mut self, meta: &Meta<'_>, is_bare: bool, sink: &mut Sink<'_>) {
        let spawn = meta.source.get("subagent");
        self.is_subagent = spawn.is_present() || meta.source.get("internal").is_present();
        self.has_base = meta.history_base.is_present();
        self.cwd = meta.cwd.string();
        // Migration gives a subagent's whole file as inherited, though none of it is unless it was forked.
        if meta.forked_from_id.is_present() {
            self.own_from = meta.subagent_history_start_ordinal.number().unwrap_or(0);
        }
        if !sink.wants(Wanted::CONTEXT) {
            return;
        }
        let root = meta.session_id.string().filter(|root| root != meta.id.word());
        let spawned_by = spawn.get("thread_spawn").get("parent_thread_id").or(meta.parent_thread_id).string().or(root);
        let base = meta.history_base.get("thread_id").string().zip(meta.history_base.get("end_byte_offset").number());
        let is_legacy = matches!(meta.history_mode.word(), "" | "legacy");
        let is_paginated = meta.history_mode.word() == "paginated";
        sink.push(EventKind::Opened(Box::new(Header {
            id: meta.id.string(),
            cwd: self.cwd.clone(),
            branch: meta.git.get("branch").string(),
            is_subagent: self.is_subagent,
            nickname: meta.agent_path.or(meta.agent_nickname).string(),
            parent: spawned_by.filter(|_| self.is_subagent),
            forked_from: meta.forked_from_id.string(),
            is_unsupported: is_bare || !(is_legacy || is_paginated),
            requires_utf8: is_legacy,
            base: base.map(|(file_id, len)| Base { file_id, len }),
            host: None,
        })));
        sink.offer(Wanted::CONTEXT, || meta.cli_version.string().map(EventKind::Version));
    }

    /// Notes the directory and the model that apply from here on.
    fn apply_settings(&mut self, cwd: Json<'_>, model: Json<'_>, sink: &mut Sink<'_>) {
        self.model = model.string().or(self.model.take());
        self.moved(cwd.string(), sink);
    }

    fn moved(&mut self, cwd: Option<String>, sink: &mut Sink<'_>) {
        sink.offer(Wanted::CONTEXT, || cwd.clone().map(EventKind::Moved));
        self.cwd = cwd.or(self.cwd.take());
    }

    fn model_item(&mut self, item: &Payload<'_>, sink: &mut Sink<'_>) {
        let kind = item.kind.word();
        // A rollout can end before `task_complete`, and old ones never have it.
        if item.phase.word() == "final_answer" {
            self.end_turn(EventKind::TurnEnded, sink);
        }
        if sink.wants(Wanted::NOTES) {
            self.notes.model_item(item, sink);
        }
        if item.role.word() == "developer" {
            sink.offer(Wanted::CONTEXT, || briefing_source(item.content).map(EventKind::Continues));
        }
        if !Calls::reads(kind) {
            if !types::is_ignored_model_item(kind) {
                sink.unknown_part("response_item", kind);
            }
        } else if sink.wants(Wanted::TOOLS) {
            self.calls.model_item(item, self.cwd.as_deref(), sink);
        }
    }

    /// Each message is both an event and a model item. Only the event says that a person sent it.
    fn event(&mut self, event: &Payload<'_>, line: &str, sink: &mut Sink<'_>) {
        let payload = || Json::of(line).get("payload");
        match event.kind.word() {
            "token_count" if sink.wants(Wanted::USAGE) => self.token_count(event.info, sink),
            "token_count" => {}
            "item_completed" => self.item(event.item.parse(), sink),
            "user_message" if matches!(event.message_kind.word(), "environment_context" | "user_instructions") => {}
            "user_message" => self.prompt(event.message, sink),
            "agent_message" => sink.reply(|| text_of(event.message)),
            "task_started" | "turn_started" => {
                // A script that is still running was cut off with the turn before.
                self.calls.finish(sink);
                self.usage.begin_turn();
            }
            "task_complete" | "turn_complete" if event.error.is_present() => {
                self.fail(event.error.get("message"), sink)
            }
            "task_complete" | "turn_complete" => self.end_turn(EventKind::TurnEnded, sink),
            "turn_aborted" => self.end_turn(EventKind::TurnInterrupted, sink),
            "error" => self.fail(event.message, sink),
            "entered_review_mode" => self.begin_review(),
            "exited_review_mode" => self.end_review(),
            "thread_goal_updated" => self.goal(payload(), sink),
            "thread_settings_applied" => {
                let settings = payload().get("thread_settings");
                self.apply_settings(settings.get("cwd"), settings.get("model"), sink);
            }
            "thread_name_updated" => sink
                .offer(Wanted::TITLES, || Some(EventKind::Title(Title::Named(text_of(payload().get("thread_name")))))),
            "thread_rolled_back" => sink.offer(Wanted::PROMPTS, || {
                Some(EventKind::Rewound(payload().get("num_turns").number()?.try_into().ok()?))
            }),
            kind => match Tool::of(kind) {
                Some(tool) if sink.wants(Wanted::TOOLS) => self.completed(tool, payload().parse(), sink),
                None if !types::is_ignored_event(kind) => sink.unknown_part("event_msg", kind),
                _ => {}
            },
        }
    }

    /// Reads the item of an `item_completed` event.
    fn item(&mut self, item: Item<'_>, sink: &mut Sink<'_>) {
        match item.kind.word() {
            "UserMessage" => self.prompt(item.content, sink),
            "AgentMessage" => sink.reply(|| text_of(item.content)),
            "Plan" => {
                sink.reply(|| text_of(item.text));
                sink.note(item.text.string().map(|text| Note::Plan { text, is_approved: false }));
            }
            "EnteredReviewMode" => self.begin_review(),
            "ExitedReviewMode" => self.end_review(),
            kind => match Tool::of(kind) {
                Some(tool) if sink.wants(Wanted::TOOLS) => self.completed(tool, item, sink),
                None if !types::is_ignored_item(kind) => sink.unknown_part("item_completed", kind),
                _ => {}
            },
        }
    }

    fn completed(&mut self, tool: Tool, item: Item<'_>, sink: &mut Sink<'_>) {
        if self.review.is_some() {
            sink.actor = Actor::EchoedSubagent;
        }
        self.calls.completed(&Completion { tool, item }, self.cwd.as_deref(), sink);
    }

    fn token_count(&mut self, info: Json<'_>, sink: &mut Sink<'_>) {
        if self.review.is_some() {
            sink.actor = Actor::EchoedSubagent;
        }
        sink.offer(Wanted::USAGE, || self.usage.token_count(info, self.model.as_deref()).map(EventKind::Usage));
    }

    fn begin_review(&mut self) {
        self.end_review();
        self.review = Some(Review { total: self.usage.begin_review() });
    }

    fn end_review(&mut self) {
        if let Some(review) = self.review.take() {
            self.usage.end_review(review.total);
        }
    }

    fn fail(&mut self, message: Json<'_>, sink: &mut Sink<'_>) {
        let message = message.string().unwrap_or_else(|| "the turn failed".into());
        self.end_turn(EventKind::TurnFailed(message), sink);
    }

    fn end_turn(&mut self, ending: EventKind, sink: &mut Sink<'_>) {
        self.end_review();
        self.calls.finish(sink);
        sink.end_turn(ending);
    }

    fn prompt(&mut self, content: Json<'_>, sink: &mut Sink<'_>) {
        let text = prompts::typed_text(content, sink);
        self.give_prompt(text, sink);
    }

    fn give_prompt(&mut self, text: String, sink: &mut Sink<'_>) {
        let sender = if self.is_subagent { Sender::Parent } else { Sender::Person };
        let plan = notes::approved_plan(&text);
        sink.offer(Wanted::PROMPTS, || Some(EventKind::Prompt(prompts::prompt(text, sender))));
        sink.note(plan);
    }

    /// `/goal TEXT` writes no prompt. The event repeats whenever the goal's status changes.
    fn goal(&mut self, event: Json<'_>, sink: &mut Sink<'_>) {
        let goal = event.get("goal");
        let objective = goal.get("objective");
        let is_new = match self.goal.replace(objective.raw().to_owned()) {
            Some(earlier) => earlier != objective.raw(),
            None => !self.has_base || goal.get("createdAt").raw() == goal.get("updatedAt").raw(),
        };
        // A goal that the model sets for itself names the turn in which it did so.
        let is_persons = !event.get("turnId").is_present();
        if let Some(text) = objective.string().filter(|_| is_new && is_persons) {
            self.give_prompt(text, sink);
        }
    }

    /// The first generation has model items at the top of the line, and no events.
    fn bare_line(&mut self, text: &str, is_first: bool, sink: &mut Sink<'_>) {
        let item: Payload<'_> = Json::fields_of(text);
        match (item.kind.word(), item.role.word()) {
            ("", _) if is_first && item.id.is_present() => self.open(&Json::fields_of(text), true, sink),
            ("", _) if Json::of(text).get("record_type").is_present() => {}
            ("message", "assistant") => sink.reply(|| text_of(item.content)),
            ("message", "user") => self.bare_prompt(text_of(item.content), sink),
            (kind, _) if Calls::reads(kind) || types::is_ignored_model_item(kind) => self.model_item(&item, sink),
            (kind, _) => sink.unknown(kind),
        }
    }

    /// That generation names its directory only in what it tells the model.
    fn bare_prompt(&mut self, text: String, sink: &mut Sink<'_>) {
        if text.starts_with(ENVIRONMENT) {
            self.moved(between(&text, "cwd").map(str::to_owned), sink);
        } else if !is_injected(&text) {
            self.give_prompt(text, sink);
        }
    }
}

impl Format for CodexFormat {
    fn parse<'a>(&mut self, line: &'a str, sink: &mut Sink<'a>) -> Option<Damage> {
        jsonl::records(line, |record, integrity, text| self.line(record, integrity, text, sink))
    }

    fn finish(&mut self, sink: &mut Sink<'_>) {
        sink.actor = self.own_actor();
        self.calls.finish(sink);
    }

    fn duplicate(&self) -> Box<dyn Format> {
        Box::new(self.clone())
    }
}

fn is_injected(text: &str) -> bool {
    INJECTED.iter().any(|start| text.trim_start().starts_with(start))
}
