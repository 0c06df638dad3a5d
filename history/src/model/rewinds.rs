//! Which of a person's prompts are in effect, and which were taken back.

use std::ops::Range;

use crate::model::{EventKind, Sender};

/// Counts a person's prompts through rewinds. It numbers them from 0, in the order in which they were sent.
#[derive(Clone, Debug, Default)]
pub(crate) struct PromptCount {
    sent: u32,
    in_effect: u32,
    /// The numbers of the prompts that were taken back, in ascending order.
    discarded: Vec<Range<u32>>,
}

impl PromptCount {
    pub(crate) fn apply(&mut self, event: &EventKind) {
        match event {
            EventKind::Prompt(prompt) if prompt.sender == Sender::Person && self.sent < u32::MAX => {
                self.sent += 1;
                self.in_effect += 1;
            }
            EventKind::Rewound(count) => self.rewind(self.in_effect.min(*count)),
            _ => {}
        }
    }

    /// Takes back the last `count` prompts that are in effect.
    fn rewind(&mut self, mut count: u32) {
        if count == 0 {
            return;
        }
        self.in_effect -= count;
        let mut start = self.sent;
        // Going back over prompts that are discarded already uses up none of the count.
        while let Some(earlier) = self.discarded.pop_if(|earlier| start - earlier.end < count) {
            count -= start - earlier.end;
            start = earlier.start;
        }
        self.discarded.push(start - count..self.sent);
    }

    /// How many prompts were sent, those that were taken back included.
    pub(crate) fn sent(&self) -> u32 {
        self.sent
    }

    pub(crate) fn in_effect(&self) -> u32 {
        self.in_effect
    }

    /// Whether a turn was taken back, given what [`sent`](PromptCount::sent) was once its prompt had been counted.
    ///
    /// A turn that no person started goes with the prompt before it.
    pub(crate) fn is_turn_discarded(&self, sent: u32) -> bool {
        let Some(number) = sent.checked_sub(1) else { return false };
        let index = self.discarded.partition_point(|range| range.end <= number);
        self.discarded.get(index).is_some_and(|range| range.contains(&number))
    }
}
