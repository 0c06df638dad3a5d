//! Claude Code's transcript lines.

use std::hash::BuildHasher;

use foldhash::{HashSet, quality::FixedState};
use serde::Deserialize;
use threadline_core::jsonl::{self, Damage, Interest, Json, Object, Origin, TextOrList, Word};

use super::prompts::{Prompts, Typed, classify};
use crate::{
    EventKind, Header, Record, Sender, Title, Tokens, ToolCall, ToolResult, ToolStatus, Usage, Wanted,
    reader::{Format, Sink, word},
    store::is_before,
    tools::{USER_SHELL, text_of},
};

/// From this version on, no summary is written for a conversation.
const SUMMARIES_ENDED: [u32; 3] = [2, 1, 358];
/// How many blocks are remembered, in order to know one that is written again.
const MAX_REMEMBERED: usize = 200_000;
/// How a result starts when the call was not allowed, in versions that do not mark it.
const REFUSALS: &[&str] = &[
    "The user doesn't want to",
    "Permission to use ",
    "Permission for this ",
    "Claude requested permissions to",
    "This command requires approval",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Line<'a> {
    r#type: Json<'a>,
    subtype: Json<'a>,
    uuid: Json<'a>,
    /// `Some` when the key is there, even with `null`.
    #[serde(deserialize_with = "present")]
    parent_uuid: Option<Json<'a>>,
    session_id: Json<'a>,
    timestamp: Json<'a>,
    version: Json<'a>,
    cwd: Json<'a>,
    git_branch: Json<'a>,
    is_sidechain: Json<'a>,
    is_meta: Json<'a>,
    is_compact_summary: Json<'a>,
    forked_from: Json<'a>,
    origin: Json<'a>,
    tool_denial_kind: Json<'a>,
    message: Object<Message<'a>>,
    attachment: Object<Attachment<'a>>,
    custom_title: Json<'a>,
    ai_title: Json<'a>,
    summary: Json<'a>,
    leaf_uuid: Json<'a>,
    relocated_cwd: Json<'a>,
    operation: Json<'a>,
    reason: Json<'a>,
    content: Json<'a>,
}

fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Json<'de>>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Json<'a>,
    model: Json<'a>,
    content: Option<TextOrList<Object<Block<'a>>>>,
    stop_reason: Json<'a>,
    usage: Object<Counts<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    r#type: Json<'a>,
    text: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    input: Json<'a>,
    tool_use_id: Json<'a>,
    content: Json<'a>,
    is_error: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Counts<'a> {
    input_tokens: Json<'a>,
    cache_read_input_tokens: Json<'a>,
    cache_creation_input_tokens: Json<'a>,
    output_tokens: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Attachment<'a> {
    r#type: Json<'a>,
    prompt: Json<'a>,
    command_mode: Json<'a>,
    origin: Json<'a>,
    is_meta: Json<'a>,
}

impl<'a> Message<'a> {
    fn blocks(&self) -> impl Iterator<Item = &Block<'a>> {
        let blocks = if let Some(TextOrList::List(blocks)) = &self.content { blocks.as_slice() } else { &[] };
        blocks.iter().filter_map(|block| block.0.as_ref())
    }
}

fn is_bookkeeping(kind: &[u8]) -> bool {
    kind.starts_with(b"api-request")
        || matches!(
            kind,
            b"progress"
                | b"agent-name"
                | b"last-prompt"
                | b"tag"
                | b"file-history-snapshot"
                | b"mode"
                | b"permission-mode"
                | b"cost-state"
                | b"tools-used"
                | b"call-started"
                | b"declined-call"
                | b"atis-latch"
                | b"pr-link"
        )
}

/// The format of one Claude Code transcript.
#[derive(Clone, Debug, Default)]
pub(super) struct Transcript {
    /// A subagent's file has no header, so its first record stands in for one.
    awaits_header: bool,
    prompts: Prompts,
    /// The `!` command whose output comes next.
    shell_call: String,
    /// The replies and calls given so far. As with a prompt, a record that is written twice happened once.
    given: HashSet<u64>,
}

impl Transcript {
    pub(super) fn new(is_subagent: bool) -> Transcript {
        Transcript { awaits_header: is_subagent, ..Transcript::default() }
    }

    fn record(&mut self, line: Line<'_>, origin: Origin, sink: &mut Sink<'_>) {
        let kind = line.r#type.word();
        sink.set_time(line.timestamp);
        sink.by_subagent = line.is_sidechain.is_true();
        if line.cwd.is_present() && std::mem::take(&mut self.awaits_header) {
            let header = Header { is_subagent: true, parent: line.session_id.string(), ..Header::default() };
            sink.offer(Wanted::CONTEXT, || Some(EventKind::Opened(Box::new(header))));
        }
        sink.offer(Wanted::CONTEXT, || {
            Some(EventKind::Record(Record {
                id: line.uuid.string(),
                cwd: line.cwd.string(),
                branch: line.git_branch.string().map(|branch| Some(branch).filter(|branch| branch != "HEAD")),
                is_conversation: matches!(kind, "assistant" | "system" | "attachment")
                    || (kind == "user" && line.message.0.is_some()),
                is_salvaged: origin == Origin::Salvaged,
                is_copy: line.forked_from.is_present(),
                may_be_summarised: line.uuid.is_present() && is_before(line.version.word(), &SUMMARIES_ENDED),
            }))
        });
        let mut title =
            |title: &dyn Fn() -> Option<Title>| sink.offer(Wanted::TITLES, || title().map(EventKind::Title));
        match (kind, &line.message.0) {
            ("user", Some(message)) => self.user(&line, message, sink),
            ("assistant", Some(message)) => assistant(&line, message, &mut self.given, sink),
            ("custom-title", _) => title(&|| Some(Title::Named(line.custom_title.text()?.into()))),
            ("ai-title", _) => title(&|| line.ai_title.string().map(Title::Generated)),
            ("summary", _) => {
                title(&|| Some(Title::Summary { text: line.summary.string()?, leaf: line.leaf_uuid.string()? }))
            }
            ("relocated", _) => sink.offer(Wanted::CONTEXT, || line.relocated_cwd.string().map(EventKind::Moved)),
            ("system", _) if line.subtype.word() == "turn_duration" => {
                sink.offer(Wanted::REPLIES, || Some(EventKind::TurnEnded))
            }
            ("queue-operation" | "attachment", _) if sink.wants(Wanted::PROMPTS) && !sink.by_subagent => {
                self.queued(&line, sink)
            }
            ("user" | "assistant" | "system" | "attachment" | "queue-operation", _) => {}
            _ if is_bookkeeping(kind.as_bytes()) || origin == Origin::Salvaged => {}
            _ => sink.unknown(kind),
        }
    }

    fn user(&mut self, line: &Line<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
        let mut results = message.blocks().filter(|block| block.r#type.word() == "tool_result").peekable();
        if results.peek().is_some() {
            let with_output = sink.wants(Wanted::OUTPUT);
            return results.for_each(|block| sink.offer(Wanted::TOOLS, || Some(result(line, block, with_output))));
        }
        if line.is_meta.is_true() || line.is_compact_summary.is_true() {
            return;
        }
        let texts = match &message.content {
            Some(TextOrList::Text(text)) => vec![text.into()],
            _ => message.blocks().filter_map(|block| block.text.text()).collect(),
        };
        let has_media = message.blocks().any(|block| matches!(block.r#type.word(), "image" | "document"));
        match classify(&texts, has_media, line.origin) {
            Typed::Prompt(text) if sink.by_subagent => sink.prompt(text, Sender::Parent),
            Typed::Prompt(text) => self.prompts.sent(text, line.uuid, line.parent_uuid, sink),
            Typed::Notice(text) => sink.prompt(text, Sender::Machine),
            Typed::Shell(command) => sink.offer(Wanted::TOOLS, || {
                self.shell_call = line.uuid.word().to_owned();
                let call = ToolCall::new(&self.shell_call, USER_SHELL, command.clone(), line.cwd.string());
                Some(EventKind::ToolCall(Box::new(ToolCall { command: Some(command), ..call })))
            }),
            Typed::ShellOutput(text) => {
                let (id, output) = (self.shell_call.clone(), Some(text).filter(|_| sink.wants(Wanted::OUTPUT)));
                let result = ToolResult { id, status: ToolStatus::Unknown, output };
                sink.offer(Wanted::TOOLS, || Some(EventKind::ToolResult(result)));
            }
            Typed::Nothing => {}
        }
    }

    /// A prompt typed while a tool runs gets no `user` record.
    fn queued(&mut self, line: &Line<'_>, sink: &mut Sink<'_>) {
        let prompt = |content: Json<'_>, origin| {
            let has_media = content.raw().starts_with('[');
            if let Typed::Prompt(text) = classify(&[text_of(content).into()], has_media, origin) {
                Some(text)
            } else {
                None
            }
        };
        match (&line.attachment.0, line.operation.word()) {
            (Some(attachment), _) => {
                let is_prompt =
                    matches!(attachment.command_mode.word(), "" | "prompt") && !attachment.is_meta.is_true();
                if attachment.r#type.word() == "queued_command"
                    && let Some(text) = prompt(attachment.prompt, attachment.origin).filter(|_| is_prompt)
                {
                    self.prompts.attached(text, sink);
                }
            }
            (_, "enqueue") => self.prompts.enqueued(prompt(line.content, line.origin)),
            (_, "dequeue") => drop(self.prompts.dequeued(None)),
            // A version that gives its reason for a removal also writes the attachment.
            (_, "remove") if line.reason.is_present() => drop(self.prompts.dequeued(prompt(line.content, line.origin))),
            (_, "remove") => self.prompts.absorbed(prompt(line.content, line.origin), sink),
            (_, "popAll") => self.prompts.withdrawn(),
            _ => {}
        }
    }
}

fn assistant(line: &Line<'_>, message: &Message<'_>, given: &mut HashSet<u64>, sink: &mut Sink<'_>) {
    if let Some(TextOrList::Text(text)) = &message.content {
        sink.offer(Wanted::REPLIES, || Some(EventKind::Reply(text.clone())));
    }
    if given.len() >= MAX_REMEMBERED {
        given.clear();
    }
    for (index, block) in message.blocks().enumerate() {
        let name = || FixedState::default().hash_one((line.uuid.raw(), index, block.id.raw(), block.text.raw()));
        if (sink.wants(Wanted::REPLIES) || sink.wants(Wanted::TOOLS)) && line.uuid.is_present() && !given.insert(name())
        {
            continue;
        }
        match block.r#type.word() {
            "text" => sink.offer(Wanted::REPLIES, || block.text.string().map(EventKind::Reply)),
            "tool_use" => sink.offer(Wanted::TOOLS, || {
                let (name, input) = (block.name.text().unwrap_or_default(), block.input.raw().to_owned());
                Some(EventKind::ToolCall(Box::new(ToolCall::new(block.id.word(), &name, input, line.cwd.string()))))
            }),
            _ => {}
        }
    }
    sink.offer(Wanted::USAGE, || {
        let counts = message.usage.0.as_ref().filter(|_| message.model.word() != "<synthetic>")?;
        let count = |count: Json<'_>| count.number().unwrap_or(0);
        let tokens = Tokens {
            input: count(counts.input_tokens),
            cache_read: count(counts.cache_read_input_tokens),
            cache_write: count(counts.cache_creation_input_tokens),
            output: count(counts.output_tokens),
        };
        let response =
            message.id.string().or_else(|| line.uuid.string()).unwrap_or_else(|| line.timestamp.raw().into());
        Some(EventKind::Usage(Usage { response, alias: None, model: message.model.string(), tokens }))
    });
    if message.stop_reason.word() == "end_turn" {
        sink.offer(Wanted::REPLIES, || Some(EventKind::TurnEnded));
    }
}

fn result(line: &Line<'_>, block: &Block<'_>, with_output: bool) -> EventKind {
    let is_refusal = || {
        let text = text_of(block.content);
        line.tool_denial_kind.is_present() || REFUSALS.iter().any(|start| text.starts_with(start))
    };
    let status = match block.is_error.is_true() {
        false => ToolStatus::Ok,
        true if is_refusal() => ToolStatus::Refused,
        true => ToolStatus::Error,
    };
    let output = with_output.then(|| text_of(block.content));
    EventKind::ToolResult(ToolResult { id: block.tool_use_id.word().to_owned(), status, output })
}

impl Format for Transcript {
    fn word(&self, value: &[u8], wanted: Wanted) -> Word {
        let (names_record, serves) = match value {
            b"user" => (true, Wanted::PROMPTS | Wanted::TOOLS),
            b"tool_result" if !wanted.contains(Wanted::TOOLS) => {
                return Word { names_record: false, interest: Interest::Overrules };
            }
            // An assistant's record names its type last, where a cut would lose it, and its message's type early.
            b"message" => (true, Wanted::empty()),
            b"assistant" => (false, Wanted::REPLIES | Wanted::USAGE),
            b"tool_use" => (false, Wanted::TOOLS),
            b"system" => (true, Wanted::REPLIES),
            b"queue-operation" => (true, Wanted::PROMPTS),
            b"queued_command" => (false, Wanted::PROMPTS),
            b"custom-title" | b"ai-title" | b"summary" => (true, Wanted::TITLES),
            b"relocated" => (true, Wanted::CONTEXT),
            other => (other == b"attachment" || is_bookkeeping(other), Wanted::empty()),
        };
        word(names_record, serves, wanted)
    }

    fn parse(&mut self, line: &str, sink: &mut Sink<'_>) -> Option<Damage> {
        jsonl::records(line, |record, origin, _| self.record(record, origin, sink))
    }

    fn duplicate(&self) -> Box<dyn Format> {
        Box::new(self.clone())
    }
}

/// The format of `history.jsonl`, which logs what was typed in every interactive session.
pub(super) fn logged_prompt(line: Json<'_>) -> Option<crate::LoggedPrompt> {
    let mut text = line.get("display").string()?;
    // Built-in commands and shell escapes are logged too, and look like custom commands.
    let first_word = text.split_whitespace().next()?;
    let is_command =
        first_word.starts_with('!') || first_word.strip_prefix('/').is_some_and(|name| !name.contains('/'));
    for (number, pasted) in line.get("pastedContents").entries() {
        let start =
            text.find(&format!("[Pasted text #{number} ")).or_else(|| text.find(&format!("[Pasted text #{number}]")));
        if let (Some(start), Some(content)) = (start, pasted.get("content").text())
            && let Some(len) = text[start..].find(']')
        {
            text.replace_range(start..=start + len, &content);
        }
    }
    let at = line.get("timestamp").number().map(|millis| threadline_core::Time::from_millis(millis as i64));
    Some(crate::LoggedPrompt {
        id: line.get("sessionId").string(),
        cwd: line.get("project").string(),
        at,
        text,
        is_command,
        line: 0,
    })
}
