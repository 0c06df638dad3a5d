//! Following a person's prompts through Claude Code's queue and through rewinds.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use threadline_core::jsonl::Json;

use super::user_text::{self, is_slash_command};
use crate::{
    model::{EventKind, Sender, stable_hash},
    read::{Position, Sink},
};

/// The most prompts that are followed while they wait for the agent.
const MAX_QUEUED: usize = 64;
/// How many rewinds to a record that the file lacks are looked up. Each is a pass over the records' ids.
const MAX_FAILED_LOOKUPS: u32 = 64;

/// The prompts of one transcript.
#[derive(Clone, Debug, Default)]
pub(super) struct Prompts {
    /// The prompts that are in effect, in order.
    in_effect: Vec<Sent>,
    /// For the parent record of each of those, the prompt's index.
    by_parent: HashMap<u64, usize>,
    /// A short hash of the id of each record that is in effect, in order.
    records: Vec<u32>,
    failed_lookups: u32,
    /// The ids of the prompts so far. A record that is written twice happened once.
    seen: HashSet<u64>,
    /// A built-in command that nothing has answered yet.
    command: Option<(String, Position)>,
    /// What waits in the queue; `None` for what is no prompt, or was already given out.
    queue: VecDeque<Option<String>>,
    /// How many entries that are no prompt have left the queue and have no `user` record yet.
    notices_taken: usize,
    /// Prompts that were given out when they left the queue, and that an attachment may repeat.
    absorbed: VecDeque<String>,
}

#[derive(Clone, Copy, Debug)]
struct Sent {
    parent: Option<u64>,
    /// How many records were in effect when it was given out, its own included.
    records: usize,
}

impl Prompts {
    /// Notes a record of the main conversation, to which a rewind may later return.
    pub(super) fn record(&mut self, id: Json<'_>) {
        self.records.push(stable_hash(id.raw()) as u32);
    }

    /// A prompt with a `user` record. Sharing a parent with an earlier one replaces that one and all since.
    pub(super) fn sent(&mut self, text: String, id: Json<'_>, parent: Option<Json<'_>>, sink: &mut Sink<'_>) {
        if id.is_present() && !self.seen.insert(stable_hash(id.raw())) {
            return;
        }
        let parent = parent.filter(|_| id.is_present()).map(|parent| stable_hash(parent.raw()));
        if let Some(&index) = parent.and_then(|parent| self.by_parent.get(&parent)) {
            self.keep_first(index, sink);
        }
        self.absorbed.clear();
        self.notices_taken = 0;
        self.give(text, parent, sink.position(), sink);
    }

    /// Takes back every prompt after the record `leaf`, or all of them if there is no leaf.
    pub(super) fn rewind_to(&mut self, leaf: Json<'_>, sink: &mut Sink<'_>) {
        if leaf.word().is_empty() {
            return self.keep_first(0, sink);
        }
        if self.failed_lookups == MAX_FAILED_LOOKUPS {
            return;
        }
        let leaf = stable_hash(leaf.raw()) as u32;
        let Some(index) = self.records.iter().rposition(|id| *id == leaf) else {
            self.failed_lookups += 1;
            return;
        };
        self.records.truncate(index + 1);
        self.keep_first(self.in_effect.partition_point(|sent| sent.records <= index + 1), sink);
    }

    /// A built-in command with arguments was run while the model had nothing else to answer.
    pub(super) fn commanded(&mut self, text: String, id: Json<'_>, sink: &mut Sink<'_>) {
        let is_new = !id.is_present() || self.seen.insert(stable_hash(id.raw()));
        self.command = is_new.then(|| (text, sink.position()));
    }

    /// Something else was put to the model, so a reply from here on is not to the last command.
    pub(super) fn forget_command(&mut self) {
        self.command = None;
    }

    /// The model replied, which makes a prompt of a command that waits for an answer.
    pub(super) fn answered(&mut self, sink: &mut Sink<'_>) {
        if let Some((text, position)) = self.command.take() {
            self.give(text, None, position, sink);
        }
    }

    pub(super) fn enqueued(&mut self, prompt: Option<String>) {
        push_bounded(&mut self.queue, prompt);
    }

    /// The oldest entry left the queue, and will have a `user` record.
    pub(super) fn taken_for_a_turn(&mut self) {
        if matches!(self.queue.pop_front(), Some(None)) {
            self.notices_taken += 1;
        }
    }

    /// A notice has a `user` record. Some versions do not record that it left the queue.
    pub(super) fn notice_delivered(&mut self) {
        if self.notices_taken > 0 {
            self.notices_taken -= 1;
        } else if let Some(index) = self.queue.iter().position(Option::is_none) {
            self.queue.remove(index);
        }
    }

    /// Takes the named prompt from the queue, or else the oldest. A notice can stay queued until the turn ends.
    pub(super) fn dequeued(&mut self, named: Option<String>) -> Option<String> {
        let position = named.and_then(|named| self.queue.iter().position(|entry| entry.as_ref() == Some(&named)));
        let position = position.or_else(|| self.queue.iter().position(Option::is_some));
        self.queue.remove(position.unwrap_or(0)).flatten()
    }

    /// A prompt left the queue to join the running turn. In older versions this is its only summary.
    pub(super) fn absorbed(&mut self, named: Option<String>, sink: &mut Sink<'_>) {
        // A command leaves the queue in order to be run, and has a record of its own if the model sees it.
        if let Some(text) = self.dequeued(named).filter(|text| !is_slash_command(text)) {
            push_bounded(&mut self.absorbed, text.clone());
            self.give(text, None, sink.position(), sink);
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
        self.give(text, None, sink.position(), sink);
    }

    /// The person took the queue back into the composer.
    pub(super) fn withdrawn(&mut self) {
        self.queue.clear();
    }

    fn give(&mut self, text: String, parent: Option<u64>, position: Position, sink: &mut Sink<'_>) {
        self.command = None;
        self.by_parent.extend(parent.map(|parent| (parent, self.in_effect.len())));
        self.in_effect.push(Sent { parent, records: self.records.len() });
        sink.push_at(position, EventKind::Prompt(user_text::prompt(text, Sender::Person)));
    }

    /// Takes back all but the first `count` prompts.
    fn keep_first(&mut self, count: usize, sink: &mut Sink<'_>) {
        if count >= self.in_effect.len() {
            return;
        }
        sink.push(EventKind::Rewound((self.in_effect.len() - count) as u32));
        for parent in self.in_effect.drain(count..).filter_map(|sent| sent.parent) {
            self.by_parent.remove(&parent);
        }
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == MAX_QUEUED {
        queue.pop_front();
    }
    queue.push_back(item);
}
