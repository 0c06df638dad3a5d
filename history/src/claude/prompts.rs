//! What is a prompt from a person, in Claude Code, and which ones were taken back.

use std::{borrow::Cow, collections::VecDeque, hash::BuildHasher};

use foldhash::{HashMap, HashSet, quality::FixedState};
use threadline_core::jsonl::Json;

use crate::{EventKind, Sender, Wanted, reader::Sink, tools::between};

/// Tags around text that the agent or an editor puts before what the person typed.
const INJECTED: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection"];
/// How records start that only tell of a built-in command or an interruption.
const NOT_TYPED: &[&str] = &["<command-name>", "<local-command-", "[Request interrupted by user"];
/// The most prompts that are followed while they wait for the agent.
const MAX_QUEUED: usize = 64;

/// What a `user` record's text is.
pub(super) enum Typed {
    Prompt(String),
    /// It starts a turn, but no person sent it.
    Notice(String),
    Shell(String),
    ShellOutput(String),
    Nothing,
}

pub(super) fn classify(texts: &[Cow<'_, str>], has_media: bool, origin: Json<'_>) -> Typed {
    let typed: Vec<&str> = texts.iter().map(|text| without_injected(text)).filter(|text| !text.is_empty()).collect();
    let text = typed.join("\n");
    let (start, origin) = (text.trim_start(), origin.get("kind").word());
    if !matches!(origin, "" | "human") || start.starts_with("<task-notification>") {
        Typed::Notice(text)
    } else if start.starts_with("<command-message>") {
        let (name, arguments) = (between(start, "command-name"), between(start, "command-args").unwrap_or_default());
        name.map_or(Typed::Nothing, |name| Typed::Prompt(format!("{name} {arguments}").trim_end().to_owned()))
    } else if start.starts_with("<bash-input>") {
        Typed::Shell(between(start, "bash-input").unwrap_or_default().to_owned())
    } else if start.starts_with("<bash-stdout>") || start.starts_with("<bash-stderr>") {
        Typed::ShellOutput(["bash-stdout", "bash-stderr"].iter().filter_map(|tag| between(start, tag)).collect())
    } else if NOT_TYPED.iter().any(|mark| start.starts_with(mark))
        || (origin.is_empty() && start.split_whitespace().next() == Some("/compact"))
        || (start.is_empty() && !has_media)
    {
        Typed::Nothing
    } else {
        Typed::Prompt(text)
    }
}

fn without_injected(mut text: &str) -> &str {
    while let Some(opened) = text.trim_start().strip_prefix('<')
        && let Some(tag) =
            INJECTED.iter().find(|tag| opened.strip_prefix(**tag).is_some_and(|rest| rest.starts_with('>')))
        && let Some((_, rest)) = opened.split_once(&format!("</{tag}>"))
    {
        text = rest.trim_start();
    }
    text
}

/// Follows a transcript's prompts through rewinds and through the queue.
#[derive(Clone, Debug, Default)]
pub(super) struct Prompts {
    /// The parent of each prompt that is in effect, in order, and where in that order each parent is.
    parents: Vec<Option<u64>>,
    positions: HashMap<u64, usize>,
    seen: HashSet<u64>,
    /// What waits in the queue; `None` for what is no prompt, or was already given out.
    queue: VecDeque<Option<String>>,
    /// Prompts that were given out when they left the queue, and that an attachment may repeat.
    absorbed: VecDeque<String>,
}

impl Prompts {
    /// A prompt with a `user` record. Sharing a parent with an earlier one replaces that one and all since.
    pub(super) fn sent(&mut self, text: String, id: Json<'_>, parent: Option<Json<'_>>, sink: &mut Sink<'_>) {
        let hash = |id: Json<'_>| FixedState::default().hash_one(id.raw());
        if !sink.wants(Wanted::PROMPTS) || (id.is_present() && !self.seen.insert(hash(id))) {
            return;
        }
        let parent = parent.filter(|_| id.is_present()).map(hash);
        if let Some(&position) = parent.and_then(|parent| self.positions.get(&parent)) {
            sink.push(EventKind::Rewound((self.parents.len() - position) as u32));
            for dropped in self.parents.drain(position..).flatten() {
                self.positions.remove(&dropped);
            }
        }
        self.absorbed.clear();
        self.give(text, parent, sink);
    }

    pub(super) fn enqueued(&mut self, prompt: Option<String>) {
        push_bounded(&mut self.queue, prompt);
    }

    /// Takes the named prompt from the queue, or else the oldest entry.
    pub(super) fn dequeued(&mut self, named: Option<String>) -> Option<String> {
        let position = named.and_then(|named| self.queue.iter().position(|entry| entry.as_ref() == Some(&named)));
        self.queue.remove(position.unwrap_or(0)).flatten()
    }

    /// A prompt left the queue to join the running turn. In older versions this is its only trace.
    pub(super) fn absorbed(&mut self, named: Option<String>, sink: &mut Sink<'_>) {
        if let Some(text) = self.dequeued(named) {
            push_bounded(&mut self.absorbed, text.clone());
            self.give(text, None, sink);
        }
    }

    /// A queued prompt was attached to the running turn, before or after it left the queue.
    pub(super) fn attached(&mut self, text: String, sink: &mut Sink<'_>) {
        if let Some(position) = self.absorbed.iter().position(|given| *given == text) {
            self.absorbed.remove(position);
            return;
        }
        if let Some(entry) = self.queue.iter_mut().find(|entry| entry.as_ref() == Some(&text)) {
            *entry = None;
        }
        self.give(text, None, sink);
    }

    /// The person took the queue back into the composer.
    pub(super) fn withdrawn(&mut self) {
        self.queue.clear();
    }

    fn give(&mut self, text: String, parent: Option<u64>, sink: &mut Sink<'_>) {
        self.positions.extend(parent.map(|parent| (parent, self.parents.len())));
        self.parents.push(parent);
        sink.prompt(text, Sender::Person);
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == MAX_QUEUED {
        queue.pop_front();
    }
    queue.push_back(item);
}
