//! Joining tool calls to their results.

use std::collections::VecDeque;

use crate::{Event, EventKind, ToolCall, ToolResult, ToolStatus};

/// How many later events, and how many bytes of later lines, a call waits for its result.
const MAX_WAIT_EVENTS: usize = 4096;
const MAX_WAIT_BYTES: u64 = 32 << 20;

/// The same events in the same order, with each result moved into its [`ToolCall`].
///
/// A wrapper script that called other tools and did not fail is dropped, since they say what it did.
#[derive(Debug)]
pub struct Joined<I> {
    events: std::iter::Fuse<I>,
    held: VecDeque<Event>,
}

impl<I: Iterator<Item = Event>> Joined<I> {
    /// Joins the calls of `events`.
    pub fn new(events: I) -> Joined<I> {
        Joined { events: events.fuse(), held: VecDeque::new() }
    }

    fn must_wait(&self) -> bool {
        let (Some(first), Some(last)) = (self.held.front(), self.held.back()) else { return true };
        matches!(&first.kind, EventKind::ToolCall(call) if call.result.is_none())
            && self.held.len() < MAX_WAIT_EVENTS
            && last.offset.saturating_sub(first.offset) < MAX_WAIT_BYTES
    }

    /// Gives the result back if no held call is waiting for it.
    fn settle(&mut self, result: ToolResult) -> Option<ToolResult> {
        let mut has_later_call = false;
        for (index, event) in self.held.iter_mut().enumerate().rev() {
            let EventKind::ToolCall(call) = &mut event.kind else { continue };
            let ToolCall { id, result: slot, is_wrapper, .. } = &mut **call;
            if *id != result.id || slot.is_some() {
                has_later_call |= !*is_wrapper;
                continue;
            }
            if *is_wrapper && has_later_call && result.status == ToolStatus::Ok {
                self.held.remove(index);
            } else {
                *slot = Some(result);
            }
            return None;
        }
        Some(result)
    }
}

impl<I: Iterator<Item = Event>> Iterator for Joined<I> {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        while self.must_wait()
            && let Some(mut event) = self.events.next()
        {
            if let EventKind::ToolResult(result) = event.kind {
                let Some(unclaimed) = self.settle(result) else { continue };
                event.kind = EventKind::ToolResult(unclaimed);
            }
            self.held.push_back(event);
        }
        self.held.pop_front()
    }
}

impl ToolCall {
    /// How it went; unknown without a result.
    pub fn status(&self) -> ToolStatus {
        self.result.as_ref().map_or(ToolStatus::Unknown, |result| result.status)
    }
}
