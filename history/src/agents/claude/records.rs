//! Claude Code's transcript lines.

use std::{borrow::Cow, iter};

use foldhash::HashSet;
use threadline_core::jsonl::{self, Damage, Integrity, Json};

use super::{
    calls::Calls,
    fields::{Block, Line, Message, is_bookkeeping},
    notes::{self, Notes},
    prompts::Prompts,
    usage::ResponseTracker,
    user_text::{self, UserText, classify},
};
use crate::{
    model::{EventKind, Header, Record, Sender, Title, Wanted, stable_hash, text_of},
    read::{Actor, Format, Sink},
};

/// How many blocks are remembered, in order to know one that is written again.
const MAX_REMEMBERED: usize = 200_000;
/// The model of the replies that Claude Code writes itself.
const SYNTHETIC: &str = "<synthetic>";
/// The reply with which Claude Code fills a gap when it resumes.
const PLACEHOLDER: &str = "No response requested.";
/// How such replies start that report a failure, in versions that do not mark them.
const FAILURES: &[&str] = &["API Error", "Prompt is too long", "Claude AI usage limit reached", "Invalid API key"];

/// The format of one Claude Code transcript.
#[derive(Clone, Debug, Default)]
pub(super) struct ClaudeFormat {
    /// A subagent's file has no header, so its first record stands in for one.
    awaits_header: bool,
    /// The latest branch and version, as they are spelled.
    branch: String,
    version: String,
    prompts: Prompts,
    calls: Calls,
    notes: Notes,
    responses: ResponseTracker,
    /// Whether the model has yet to answer the last thing that the main conversation put to it.
    awaits_reply: bool,
    /// The parts of records that have given their events. A record that is written twice happened once.
    given: HashSet<u64>,
}

impl ClaudeFormat {
    pub(super) fn new(is_subagent: bool) -> ClaudeFormat {
        ClaudeFormat { awaits_header: is_subagent, ..ClaudeFormat::default() }
    }

    /// Gives the events of the record `line`, whose JSON is `text`.
    fn record<'a>(&mut self, line: &Line<'a>, integrity: Integrity, text: &'a str, sink: &mut Sink<'a>) {
        sink.begin_record(line.uuid, line.timestamp);
        sink.actor = if line.is_sidechain.is_true() { Actor::Subagent } else { Actor::Main };
        if sink.wants(Wanted::CONTEXT) {
            self.context(line, integrity, sink);
        }
        if line.uuid.is_present() && follows_prompts(sink) {
            self.prompts.record(line.uuid);
        }
        match line.kind.word() {
            "user" | "assistant" => self.message(line, sink),
            "progress" => self.progress(line, sink),
            "attachment" => self.attachment(line, sink),
            "queue-operation" => self.queue_operation(line, sink),
            "system" => self.system(line, sink),
            kind if is_bookkeeping(kind) => {}
            kind => self.annotation(kind, Json::of(text), integrity, sink),
        }
    }

    fn context(&mut self, line: &Line<'_>, integrity: Integrity, sink: &mut Sink<'_>) {
        if line.cwd.is_present() && std::mem::take(&mut self.awaits_header) {
            let header = Header { is_subagent: true, parent: line.session_id.string(), ..Header::default() };
            sink.push(EventKind::Opened(Box::new(header)));
        }
        sink.offer(Wanted::RECORDS, || {
            let kind = line.kind.word();
            Some(EventKind::Record(Record {
                id: line.uuid.string(),
                cwd: line.cwd.string(),
                is_conversation: matches!(kind, "assistant" | "system" | "attachment")
                    || (kind == "user" && line.message.is_some()),
                is_salvaged: integrity == Integrity::Salvaged,
                is_copy: line.forked_from.is_present(),
            }))
        });
        if let Some(branch) = changed(&mut self.branch, line.git_branch) {
            sink.push(EventKind::Branch(Some(branch).filter(|branch| branch != "HEAD")));
        }
        if let Some(version) = changed(&mut self.version, line.version) {
            sink.push(EventKind::Version(version));
        }
    }

    /// A record that says something about the conversation as a whole.
    fn annotation(&mut self, kind: &str, record: Json<'_>, integrity: Integrity, sink: &mut Sink<'_>) {
        let field = |key: &str| record.get(key).string();
        match kind {
            "custom-title" => {
                sink.offer(Wanted::TITLES, || {
                    Some(EventKind::Title(Title::Named(record.get("customTitle").text()?.into())))
                });
            }
            "ai-title" => sink.offer(Wanted::TITLES, || Some(EventKind::Title(Title::Generated(field("aiTitle")?)))),
            "summary" => sink.offer(Wanted::TITLES, || {
                Some(EventKind::Title(Title::Summary { text: field("summary")?, leaf: field("leafUuid")? }))
            }),
            "relocated" => sink.offer(Wanted::CONTEXT, || field("relocatedCwd").map(EventKind::Moved)),
            "continued-in" => sink.offer(Wanted::CONTEXT, || field("continuedInSessionId").map(EventKind::ContinuedIn)),
            "worktree-state" => sink.offer(Wanted::CONTEXT, || {
                record.get("worktreeSession").get("originalCwd").string().map(EventKind::Worktree)
            }),
            "last-prompt" => {
                if follows_prompts(sink) && record.get("rewound").is_true() && record.get("explicit").is_true() {
                    self.prompts.rewind_to(record.get("leafUuid"), sink);
                }
            }
            // What is left of a cut record can look like a record of any type.
            _ if integrity == Integrity::Salvaged => {}
            _ => sink.unknown(kind),
        }
    }

    /// A `progress` record can nest a copy of a subagent's record, which outlives the subagent's own file.
    fn progress<'a>(&mut self, line: &Line<'a>, sink: &mut Sink<'a>) {
        // Some versions record no stop reason, and a turn's end shows only in its hook being run.
        if line.data.hook_event.word() == "Stop" && self.is_new_record(Wanted::REPLIES, line, sink) {
            sink.push(EventKind::TurnEnded);
        }
        let mut nested = line.data.message.parse::<Line<'a>>();
        if nested.message.is_none() {
            return;
        }
        nested.cwd = nested.cwd.or(line.cwd);
        sink.begin_record(nested.uuid, nested.timestamp.or(line.timestamp));
        sink.actor = Actor::EchoedSubagent;
        self.message(&nested, sink);
    }

    fn system(&mut self, line: &Line<'_>, sink: &mut Sink<'_>) {
        let ends_turn = matches!(line.subtype.word(), "turn_duration" | "stop_hook_summary");
        if ends_turn && self.is_new_record(Wanted::REPLIES, line, sink) {
            sink.push(EventKind::TurnEnded);
        }
    }

    fn message(&mut self, line: &Line<'_>, sink: &mut Sink<'_>) {
        match (line.kind.word(), &line.message) {
            ("user", Some(message)) => self.user(line, message, sink),
            ("assistant", Some(message)) if message.model.word() == SYNTHETIC => self.synthetic(line, message, sink),
            ("assistant", Some(message)) => self.assistant(line, message, sink),
            _ => {}
        }
    }

    fn user(&mut self, line: &Line<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
        let mut has_result = false;
        let mut has_media = false;
        for (index, block) in message.content.items().enumerate() {
            match block.kind.word() {
                "tool_result" => {
                    has_result = true;
                    if self.is_new_block(Wanted::TOOLS, line, index, &block, sink) {
                        self.calls.result(line, &block, sink);
                    }
                    if sink.actor == Actor::Main && self.is_new_block(Wanted::NOTES, line, index, &block, sink) {
                        self.notes.result(line, &block, sink);
                    }
                }
                "image" | "document" => has_media = true,
                "text" | "" => {}
                kind => sink.unknown_part("user", kind),
            }
        }
        if has_result {
            self.responses.tool_answered();
            self.put_to_model(sink);
        } else if line.is_compact_summary.is_true() {
            self.user_text(line, UserText::Summary(texts(message).collect()), sink);
        } else if !line.is_meta.is_true() {
            self.user_text(line, classify(texts(message), has_media, line.origin), sink);
        }
    }

    fn user_text(&mut self, line: &Line<'_>, text: UserText, sink: &mut Sink<'_>) {
        if matches!(text, UserText::Prompt(_) | UserText::Notice(_)) {
            self.responses.prompted();
            self.put_to_model(sink);
        }
        let note = match &text {
            UserText::Prompt(text) if sink.wants(Wanted::NOTES) => notes::approved_plan(text),
            UserText::Summary(text) if sink.wants(Wanted::NOTES) => Some(notes::summary(text)),
            _ => None,
        };
        match text {
            UserText::Summary(_) => self.put_to_model(sink),
            UserText::Prompt(text) if follows_prompts(sink) => {
                self.prompts.sent(text, line.uuid, line.parent_uuid, sink)
            }
            UserText::Prompt(text) if self.is_new_record(Wanted::PROMPTS, line, sink) => {
                sink.push(EventKind::Prompt(user_text::prompt(text, Sender::Parent)));
            }
            UserText::Shell(command) if self.is_new_record(Wanted::TOOLS, line, sink) => {
                self.calls.shell(line, command, sink)
            }
            UserText::ShellOutput(output) if self.is_new_record(Wanted::TOOLS, line, sink) => {
                self.calls.shell_output(output, sink)
            }
            UserText::Interruption if self.is_new_record(Wanted::REPLIES, line, sink) => {
                sink.push(EventKind::TurnInterrupted)
            }
            UserText::Notice(text) => {
                self.calls.notice(&text, sink);
                self.prompts.notice_delivered();
                if self.is_new_record(Wanted::PROMPTS, line, sink) {
                    sink.prompt(text, Sender::Machine);
                }
            }
            UserText::Command(text) if follows_prompts(sink) && !self.awaits_reply => {
                self.prompts.commanded(text, line.uuid, sink);
            }
            _ => {}
        }
        if note.is_some() && self.is_new_record(Wanted::NOTES, line, sink) {
            sink.note(note);
        }
    }

    /// Notes that the model was given something to answer.
    fn put_to_model(&mut self, sink: &Sink<'_>) {
        if sink.actor == Actor::Main {
            self.awaits_reply = true;
            self.prompts.forget_command();
        }
    }

    fn assistant(&mut self, line: &Line<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
        if sink.actor == Actor::Main {
            self.awaits_reply = false;
            self.prompts.answered(sink);
        }
        let plain = Block { text: message.content.text, ..Block::default() };
        if plain.text.is_present() && self.is_new_block(Wanted::REPLIES, line, 0, &plain, sink) {
            sink.reply(|| text_of(plain.text));
        }
        for (index, block) in message.content.items().enumerate() {
            self.assistant_block(line, index, &block, sink);
        }
        if sink.wants(Wanted::USAGE) {
            self.responses.read(line, message, sink);
        }
        let ending = match message.stop_reason.word() {
            "end_turn" | "stop_sequence" => EventKind::TurnEnded,
            "refusal" => EventKind::TurnFailed("the model declined to answer".into()),
            _ => return,
        };
        if self.is_new_record(Wanted::REPLIES, line, sink) {
            sink.push(ending);
        }
    }

    fn assistant_block(&mut self, line: &Line<'_>, index: usize, block: &Block<'_>, sink: &mut Sink<'_>) {
        match block.kind.word() {
            "text" => {
                if self.is_new_block(Wanted::REPLIES, line, index, block, sink) {
                    sink.reply(|| text_of(block.text));
                }
            }
            "tool_use" | "server_tool_use" | "mcp_tool_use" => {
                if self.is_new_block(Wanted::TOOLS, line, index, block, sink) {
                    self.calls.call(line, block, sink);
                }
                if sink.actor == Actor::Main && self.is_new_block(Wanted::NOTES, line, index, block, sink) {
                    self.notes.call(block, sink);
                }
            }
            kind if kind.ends_with("_tool_result") => {
                if self.is_new_block(Wanted::TOOLS, line, index, block, sink) {
                    self.calls.server_result(block, sink);
                }
            }
            "thinking" | "redacted_thinking" | "" => {}
            kind => sink.unknown_part("assistant", kind),
        }
    }

    /// A reply that Claude Code wrote itself. It cost nothing, and never shows that a turn was finished.
    fn synthetic(&mut self, line: &Line<'_>, message: &Message<'_>, sink: &mut Sink<'_>) {
        if !self.is_new_record(Wanted::REPLIES, line, sink) {
            return;
        }
        let text = texts(message).collect::<String>();
        if line.is_api_error.is_true() || FAILURES.iter().any(|start| text.starts_with(start)) {
            sink.push(EventKind::TurnFailed(text));
        } else if text.trim() != PLACEHOLDER {
            sink.reply(|| text);
        }
    }

    /// An attachment is context for the model, unless it holds a prompt that was typed while a tool ran.
    fn attachment(&mut self, line: &Line<'_>, sink: &mut Sink<'_>) {
        let attachment = &line.attachment;
        if !attachment.prompt.is_present() {
            return;
        }
        if attachment.kind.word() != "queued_command" {
            return sink.unknown_part("attachment", attachment.kind.word());
        }
        let is_typed = matches!(attachment.command_mode.word(), "" | "prompt") && !attachment.is_meta.is_true();
        if let Some(text) = self.queued_prompt(attachment.prompt, attachment.origin, sink)
            && is_typed
            && follows_prompts(sink)
            && self.is_new_record(Wanted::PROMPTS, line, sink)
        {
            self.prompts.attached(text, sink);
        }
    }

    fn queue_operation(&mut self, line: &Line<'_>, sink: &mut Sink<'_>) {
        let prompt = self.queued_prompt(line.content, line.origin, sink);
        match line.operation.word() {
            "enqueue" | "dequeue" | "remove" | "popAll" if !follows_prompts(sink) => {}
            "enqueue" => self.prompts.enqueued(prompt),
            "dequeue" => self.prompts.taken_for_a_turn(),
            "remove" if line.content.is_present() && prompt.is_none() => self.prompts.notice_delivered(),
            // A version that gives its reason for a removal also writes the attachment.
            "remove" if line.reason.is_present() => drop(self.prompts.dequeued(prompt)),
            "remove" => self.prompts.absorbed(prompt, sink),
            "popAll" => self.prompts.withdrawn(),
            operation => sink.unknown_part("queue-operation", operation),
        }
    }

    /// The text of what is in the queue, if a person typed it. A notice there may end a background job.
    fn queued_prompt(&mut self, content: Json<'_>, origin: Json<'_>, sink: &mut Sink<'_>) -> Option<String> {
        let has_media = content.raw().starts_with('[');
        match classify(iter::once(text_of(content).into()), has_media, origin) {
            UserText::Prompt(text) => Some(text),
            UserText::Notice(text) => {
                self.calls.notice(&text, sink);
                None
            }
            _ => None,
        }
    }

    /// Whether events of the kind `what` are wanted, and the record as a whole has not given one before.
    fn is_new_record(&mut self, what: Wanted, line: &Line<'_>, sink: &Sink<'_>) -> bool {
        self.is_new_block(what, line, usize::MAX, &Block::default(), sink)
    }

    /// Whether events of the kind `what` are wanted, and this block of the record has not given one before.
    fn is_new_block(
        &mut self,
        what: Wanted,
        line: &Line<'_>,
        index: usize,
        block: &Block<'_>,
        sink: &Sink<'_>,
    ) -> bool {
        if !sink.wants(what) {
            return false;
        }
        if self.given.len() >= MAX_REMEMBERED {
            self.given.clear();
        }
        let part = (line.uuid.raw(), index, block.id.or(block.tool_use_id).raw(), block.text.raw());
        !line.uuid.is_present() || self.given.insert(stable_hash((what.bits(), part)))
    }
}

impl Format for ClaudeFormat {
    fn parse<'a>(&mut self, line: &'a str, sink: &mut Sink<'a>) -> Option<Damage> {
        jsonl::records(line, |record, integrity, text| self.record(record, integrity, text, sink))
    }

    fn duplicate(&self) -> Box<dyn Format> {
        Box::new(self.clone())
    }
}

/// Whether prompts are wanted, and the current record is of the main conversation.
fn follows_prompts(sink: &Sink<'_>) -> bool {
    sink.wants(Wanted::PROMPTS) && sink.actor == Actor::Main
}

/// The text of a message, block by block.
fn texts<'a>(message: &Message<'a>) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    let blocks = message.content.items().map(|block| block.text);
    iter::once(message.content.text).chain(blocks).filter_map(Json::text)
}

/// The text of `value` if it is not blank and differs from `latest`, which it then replaces.
fn changed(latest: &mut String, value: Json<'_>) -> Option<String> {
    if value.word().is_empty() || value.word() == latest {
        return None;
    }
    value.word().clone_into(latest);
    value.string()
}
