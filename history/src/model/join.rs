//! Joining tool calls to their results and to later news of how they ended.

use std::{collections::VecDeque, iter::Fuse};

use foldhash::HashMap;

use crate::model::{Event, EventKind, ToolCall, ToolResult, ToolStatus, stable_hash};

/// How many later events, and how many bytes of later lines, a call waits for its result or for its work to end.
const MAX_WAIT_EVENTS: usize = 32_768;
const MAX_WAIT_BYTES: u64 = 32 << 20;
/// How many later lines a result waits for a call that is written after it, and a result that shows no outcome for
/// a record that does.
const NEARBY_LINES: u64 = 200;

/// The same events in the same order, with each result and each [`EventKind::ToolEnded`] moved into its [`ToolCall`].
///
/// A result that has no call stays an event of its own.
#[derive(Debug)]
pub struct Joined<I> {
    events: Fuse<I>,
    /// The events from the first one that waits. A result that a later call has claimed leaves `None`.
    held: VecDeque<Option<Event>>,
    /// How many events have left `held`.
    released: usize,
    /// For each id, the number of the latest held call, or of a held result that has no call yet.
    numbers: HashMap<u64, usize>,
    /// The line and offset of the latest event.
    latest: (u64, u64),
}

impl<I: Iterator<Item = Event>> Joined<I> {
    /// Joins the calls of `events`.
    pub fn new(events: I) -> Joined<I> {
        let numbers = HashMap::default();
        Joined { events: events.fuse(), held: VecDeque::new(), released: 0, numbers, latest: (0, 0) }
    }

    /// Whether the first held event may still be changed by a later one.
    fn must_wait(&self) -> bool {
        let first = match self.held.front() {
            None => return true,
            Some(None) => return false,
            Some(Some(first)) => first,
        };
        let (line, offset) = self.latest;
        let is_nearby = |result: &ToolResult| line.abs_diff(result.line) < NEARBY_LINES;
        let may_change = match &first.kind {
            EventKind::ToolResult(result) => is_nearby(result),
            EventKind::ToolCall(call) => call.result.as_ref().is_none_or(|result| {
                result.background == Some(ToolStatus::Unknown)
                    || (result.status == ToolStatus::Unknown && is_nearby(result))
            }),
            _ => false,
        };
        may_change && self.held.len() < MAX_WAIT_EVENTS && offset.saturating_sub(first.offset) < MAX_WAIT_BYTES
    }

    fn add(&mut self, mut event: Event) {
        self.latest = (event.line, event.offset);
        let Some(id) = call_id(&event.kind) else { return self.held.push_back(Some(event)) };
        let key = stable_hash(id);
        let index = self.numbers.get(&key).and_then(|number| number.checked_sub(self.released));
        let earlier = index.and_then(|index| self.held.get_mut(index));
        match (earlier, event.kind) {
            (Some(Some(Event { kind: EventKind::ToolCall(call), .. })), EventKind::ToolEnded { status, .. }) => {
                return call.end(status);
            }
            (_, EventKind::ToolEnded { .. }) => return,
            (Some(Some(Event { kind: EventKind::ToolCall(call), .. })), EventKind::ToolResult(result))
                if call.result.is_none() =>
            {
                call.result = Some(result);
                return;
            }
            // A second result must not take the call's place in `numbers`.
            (Some(Some(Event { kind: EventKind::ToolCall(_), .. })), kind @ EventKind::ToolResult(_)) => {
                return self.held.push_back(Some(Event { kind, ..event }));
            }
            (Some(slot), EventKind::ToolCall(mut call)) => {
                let is_result = |early: &mut Event| matches!(early.kind, EventKind::ToolResult(_));
                if let Some(Event { kind: EventKind::ToolResult(result), .. }) = slot.take_if(is_result) {
                    call.result = Some(result);
                }
                event.kind = EventKind::ToolCall(call);
            }
            (_, kind) => event.kind = kind,
        }
        self.numbers.insert(key, self.released + self.held.len());
        self.held.push_back(Some(event));
    }
}

impl<I: Iterator<Item = Event>> Iterator for Joined<I> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        loop {
            while self.must_wait()
                && let Some(event) = self.events.next()
            {
                self.add(event);
            }
            let first = self.held.pop_front()?;
            self.released += 1;
            let Some(event) = first else { continue };
            if let Some(key) = call_id(&event.kind).map(stable_hash)
                && self.numbers.get(&key).is_some_and(|number| *number < self.released)
            {
                self.numbers.remove(&key);
            }
            return Some(event);
        }
    }
}

fn call_id(kind: &EventKind) -> Option<&str> {
    match kind {
        EventKind::ToolCall(call) => Some(&call.id),
        EventKind::ToolResult(ToolResult { id, .. }) | EventKind::ToolEnded { id, .. } => Some(id),
        _ => None,
    }
}

impl ToolCall {
    /// How it went; unknown without a result.
    pub fn status(&self) -> ToolStatus {
        self.result.as_ref().map_or(ToolStatus::Unknown, |result| result.status)
    }

    /// Fills in whichever of the result's outcomes is still unknown.
    fn end(&mut self, status: ToolStatus) {
        let Some(result) = &mut self.result else { return };
        if result.status == ToolStatus::Unknown {
            result.status = status;
        }
        if result.background == Some(ToolStatus::Unknown) {
            result.background = Some(status);
        }
    }
}
