//! Codex's rollout lines, in all three generations.

use foldhash::HashMap;
use serde::Deserialize;
use threadline_core::{
    Time,
    jsonl::{self, Damage, Json, Object, Origin, Word},
};

use super::calls::Calls;
use crate::{
    EventKind, Header, LoggedPrompt, Record, Sender, Tokens, Usage, Wanted,
    event::{Base, Generation},
    reader::{Format, Sink, word},
    tools::{between, text_of},
};

/// How text starts that Codex itself sends in the person's role.
const INJECTED: &[&str] = &[
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<user_shell_command>",
    "<turn_aborted>",
    "<subagent_notification>",
];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    r#type: Json<'a>,
    timestamp: Json<'a>,
    ordinal: Json<'a>,
    payload: Object<Payload<'a>>,
}

/// The fields of every payload that is read. A bare rollout has them at the top of the line.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    pub(super) r#type: Json<'a>,
    id: Json<'a>,
    record_type: Json<'a>,
    cwd: Json<'a>,
    git: Json<'a>,
    source: Json<'a>,
    agent_path: Json<'a>,
    agent_nickname: Json<'a>,
    forked_from_id: Json<'a>,
    history_mode: Json<'a>,
    history_base: Json<'a>,
    subagent_history_start_ordinal: Json<'a>,
    thread_settings: Json<'a>,
    model: Json<'a>,
    role: Json<'a>,
    kind: Json<'a>,
    pub(super) content: Json<'a>,
    message: Json<'a>,
    num_turns: Json<'a>,
    item: Object<Item<'a>>,
    info: Object<Info<'a>>,
    response_id: Json<'a>,
    usage: Object<Counts<'a>>,
    thread_token_usage: Object<Counts<'a>>,
    pub(super) call_id: Json<'a>,
    pub(super) name: Json<'a>,
    pub(super) namespace: Json<'a>,
    pub(super) arguments: Json<'a>,
    pub(super) input: Json<'a>,
    pub(super) action: Json<'a>,
    pub(super) output: Json<'a>,
    pub(super) status: Json<'a>,
    pub(super) result: Json<'a>,
}

/// What `item_completed` holds.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Item<'a> {
    pub(super) r#type: Json<'a>,
    pub(super) id: Json<'a>,
    content: Json<'a>,
    pub(super) command: Json<'a>,
    pub(super) cwd: Json<'a>,
    pub(super) source: Json<'a>,
    pub(super) status: Json<'a>,
    pub(super) exit_code: Json<'a>,
    pub(super) aggregated_output: Json<'a>,
    pub(super) changes: Json<'a>,
    pub(super) stdout: Json<'a>,
    pub(super) stderr: Json<'a>,
    pub(super) server: Json<'a>,
    pub(super) tool: Json<'a>,
    pub(super) arguments: Json<'a>,
    pub(super) result: Json<'a>,
    pub(super) error: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Info<'a> {
    total_token_usage: Object<Counts<'a>>,
    last_token_usage: Object<Counts<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Counts<'a> {
    input_tokens: Json<'a>,
    cached_input_tokens: Json<'a>,
    cache_write_input_tokens: Json<'a>,
    output_tokens: Json<'a>,
}

impl Counts<'_> {
    /// Codex's input count includes what was cached.
    fn tokens(&self) -> Tokens {
        let [input, cache_read, cache_write, output] =
            [self.input_tokens, self.cached_input_tokens, self.cache_write_input_tokens, self.output_tokens]
                .map(|count| count.number().unwrap_or(0));
        Tokens { input: input.saturating_sub(cache_read).saturating_sub(cache_write), cache_read, cache_write, output }
    }
}

/// The format of one Codex rollout.
#[derive(Clone, Debug, Default)]
pub(super) struct Rollout {
    has_begun: bool,
    /// Whether its records have payloads. A bare message is then only the inside of a cut record.
    is_wrapped: bool,
    is_subagent: bool,
    /// Below this ordinal, a subagent's model items are copies of its parent's.
    own_from: u64,
    cwd: Option<String>,
    model: Option<String>,
    calls: Calls,
    /// Whether this turn has had a `token_usage_record`, which its `token_count` events then only echo.
    has_usage_records: bool,
    total: Option<Tokens>,
    /// How often each running total was seen. Some versions start again from zero at each resume.
    totals_seen: HashMap<String, u32>,
}

impl Rollout {
    fn line(&mut self, text: &str, line: Line<'_>, origin: Origin, sink: &mut Sink<'_>) {
        sink.set_time(line.timestamp);
        sink.by_subagent = self.is_subagent;
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let (kind, is_bare) = (line.r#type.word(), line.payload.0.is_none());
        let payload = line.payload.0.unwrap_or_else(|| serde_json::from_str(text).unwrap_or_default());
        self.is_wrapped |= !is_bare;
        let is_copy = line.ordinal.number().is_some_and(|ordinal| ordinal < self.own_from);
        match kind {
            "session_meta" if is_first && !is_bare && origin == Origin::Intact => self.open(&payload, None, sink),
            "" if is_first && payload.id.is_present() => self.open(&payload, Some(Generation::Bare), sink),
            "turn_context" => self.settle(payload.cwd, payload.model, sink),
            "event_msg" => self.event(&payload, sink),
            "token_usage_record" => self.usage_record(&payload, sink),
            "response_item" if is_copy => {}
            "response_item" => self.calls.model_item(&payload, &self.cwd, sink),
            "message" if is_bare && !self.is_wrapped => self.bare_message(&payload, sink),
            _ if is_record(kind.as_bytes()) || payload.record_type.is_present() || origin == Origin::Salvaged => {}
            _ if is_bare && (kind == "reasoning" || kind.contains("_call")) => {
                self.calls.model_item(&payload, &self.cwd, sink)
            }
            _ => sink.unknown(kind),
        }
        let record = Record { is_conversation: true, is_salvaged: origin == Origin::Salvaged, ..Record::default() };
        sink.offer(Wanted::CONTEXT, || Some(EventKind::Record(record)));
    }

    fn open(&mut self, meta: &Payload<'_>, generation: Option<Generation>, sink: &mut Sink<'_>) {
        let spawn = meta.source.get("subagent");
        self.is_subagent = spawn.is_present();
        self.own_from = meta.subagent_history_start_ordinal.number().unwrap_or(0);
        self.cwd = meta.cwd.string();
        // Migration gives a subagent's whole file as inherited, though none of it is.
        if !meta.forked_from_id.is_present() {
            self.own_from = 0;
        }
        let base = |base: Json<'_>| {
            Some(Base { rollout: base.get("thread_id").string()?, len: base.get("end_byte_offset").number()? })
        };
        let header = Header {
            id: meta.id.string(),
            cwd: self.cwd.clone(),
            branch: meta.git.get("branch").string(),
            is_subagent: self.is_subagent,
            nickname: meta.agent_path.string().or_else(|| meta.agent_nickname.string()),
            parent: spawn.get("thread_spawn").get("parent_thread_id").string().or_else(|| meta.forked_from_id.string()),
            generation: generation.unwrap_or(match meta.history_mode.word() {
                "" | "legacy" => Generation::Legacy,
                "paginated" => Generation::Paginated,
                _ => Generation::Unknown,
            }),
            base: base(meta.history_base),
            host: None,
        };
        sink.offer(Wanted::CONTEXT, || Some(EventKind::Opened(Box::new(header))));
    }

    /// The settings from here on.
    fn settle(&mut self, cwd: Json<'_>, model: Json<'_>, sink: &mut Sink<'_>) {
        self.model = model.string().or(self.model.take());
        self.moved(cwd.string(), sink);
    }

    fn moved(&mut self, cwd: Option<String>, sink: &mut Sink<'_>) {
        sink.offer(Wanted::CONTEXT, || cwd.clone().map(EventKind::Moved));
        self.cwd = cwd.or(self.cwd.take());
    }

    /// Each message is both an event and a model item. Only the event says that a person sent it.
    fn event(&mut self, event: &Payload<'_>, sink: &mut Sink<'_>) {
        match (event.r#type.word(), &event.item.0) {
            ("user_message", _) if matches!(event.kind.word(), "environment_context" | "user_instructions") => {}
            ("user_message", _) => self.prompt(event.message, sink),
            ("agent_message", _) => reply(event.message, sink),
            ("item_completed", Some(item)) => match item.r#type.word() {
                "UserMessage" => self.prompt(item.content, sink),
                "AgentMessage" => reply(item.content, sink),
                _ => self.calls.completed(item, &self.cwd, sink),
            },
            ("patch_apply_end" | "mcp_tool_call_end" | "exec_command_end", _) => self.calls.ended(event),
            ("thread_settings_applied", _) => {
                self.settle(event.thread_settings.get("cwd"), event.thread_settings.get("model"), sink);
            }
            ("thread_rolled_back", _) => {
                let count = event.num_turns.number().and_then(|count| count.try_into().ok());
                sink.offer(Wanted::PROMPTS, || count.map(EventKind::Rewound));
            }
            ("task_started", _) => self.has_usage_records = false,
            ("task_complete", _) => sink.offer(Wanted::REPLIES, || Some(EventKind::TurnEnded)),
            ("token_count", _) => sink.offer(Wanted::USAGE, || self.token_count(event.info.0.as_ref()?)),
            _ => {}
        }
    }

    fn prompt(&self, content: Json<'_>, sink: &mut Sink<'_>) {
        if sink.wants(Wanted::PROMPTS) {
            sink.prompt(text_of(content), if self.is_subagent { Sender::Parent } else { Sender::Person });
        }
    }

    /// The first generation has no events, and names its directory only in what it tells the model.
    fn bare_message(&mut self, message: &Payload<'_>, sink: &mut Sink<'_>) {
        match message.role.word() {
            "assistant" => reply(message.content, sink),
            "user" => match text_of(message.content) {
                text if text.starts_with(INJECTED[0]) => self.moved(between(&text, "cwd").map(str::to_owned), sink),
                text if INJECTED.iter().any(|start| text.starts_with(start)) => {}
                text => sink.prompt(text, Sender::Person),
            },
            _ => {}
        }
    }

    fn usage_record(&mut self, record: &Payload<'_>, sink: &mut Sink<'_>) {
        self.has_usage_records = true;
        sink.offer(Wanted::USAGE, || {
            let alias = record.thread_token_usage.0.as_ref().map(|total| running_total(total.tokens()));
            let response = record.response_id.string().or_else(|| alias.clone())?;
            let model = record.model.string().or_else(|| self.model.clone());
            Some(EventKind::Usage(Usage { response, alias, model, tokens: record.usage.0.as_ref()?.tokens() }))
        });
    }

    /// These events repeat, so only one that changes the running total is a response. That total also names it.
    fn token_count(&mut self, info: &Info<'_>) -> Option<EventKind> {
        let total = info.total_token_usage.0.as_ref()?.tokens();
        if self.total.replace(total) == Some(total) || self.has_usage_records || total.total() == 0 {
            return None;
        }
        let mut response = running_total(total);
        let seen = self.totals_seen.entry(response.clone()).or_default();
        *seen += 1;
        if *seen > 1 {
            response = format!("{response}#{seen}");
        }
        let tokens = info.last_token_usage.0.as_ref()?.tokens();
        Some(EventKind::Usage(Usage { response, alias: None, model: self.model.clone(), tokens }))
    }
}

fn running_total(total: Tokens) -> String {
    format!("total-{}-{}-{}", total.input, total.cache_read, total.output)
}

fn reply(content: Json<'_>, sink: &mut Sink<'_>) {
    sink.offer(Wanted::REPLIES, || Some(text_of(content)).filter(|text| !text.trim().is_empty()).map(EventKind::Reply));
}

fn is_record(kind: &[u8]) -> bool {
    matches!(
        kind,
        b"session_meta"
            | b"turn_context"
            | b"event_msg"
            | b"response_item"
            | b"token_usage_record"
            | b"compacted"
            | b"world_state"
            | b"inter_agent_communication_metadata"
    )
}

impl Format for Rollout {
    fn word(&self, value: &[u8], wanted: Wanted) -> Word {
        let serves = match value {
            b"session_meta" => Wanted::all(),
            b"turn_context" | b"thread_settings_applied" => Wanted::CONTEXT | Wanted::TOOLS | Wanted::USAGE,
            b"user_message" | b"UserMessage" | b"thread_rolled_back" => Wanted::PROMPTS,
            b"agent_message" | b"AgentMessage" | b"task_complete" => Wanted::REPLIES,
            b"token_usage_record" | b"token_count" | b"task_started" => Wanted::USAGE,
            b"input_text"
            | b"function_call"
            | b"custom_tool_call"
            | b"local_shell_call"
            | b"web_search_call"
            | b"function_call_output"
            | b"custom_tool_call_output"
            | b"CommandExecution"
            | b"FileChange"
            | b"McpToolCall"
            | b"patch_apply_end"
            | b"mcp_tool_call_end"
            | b"exec_command_end" => Wanted::TOOLS,
            _ => Wanted::empty(),
        };
        word(is_record(value), serves, wanted)
    }

    fn parse(&mut self, line: &str, sink: &mut Sink<'_>) -> Option<Damage> {
        jsonl::records(line, |record, origin, text| self.line(text, record, origin, sink))
    }

    fn duplicate(&self) -> Box<dyn Format> {
        Box::new(self.clone())
    }
}

/// The format of `history.jsonl`, which logs what was typed in the terminal interface.
pub(super) fn logged_prompt(line: Json<'_>) -> Option<LoggedPrompt> {
    let at = line.get("ts").number().map(|seconds| Time::from_millis((seconds as i64).saturating_mul(1000)));
    let text = line.get("text").string()?;
    Some(LoggedPrompt {
        id: line.get("session_id").string(),
        cwd: None,
        at,
        is_command: text.starts_with('!'),
        text,
        line: 0,
    })
}
