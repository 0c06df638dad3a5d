//! The one loop that reads a file forward. Listings, transcripts, the audit and cursors all go through it.

use threadline_core::{Result, jsonl::Lines};

use crate::{
    model::Wanted,
    read::{Consumed, DamageCount, DamageReport, Reader, TextFilter},
};

/// What [`ForwardPass::step`] found.
#[derive(Debug)]
pub(crate) enum Step {
    /// A line, whose events are now in the reader's queue.
    Line(DamageCount),
    /// A last line without a newline, which its writer may not have finished. It gave no events.
    Unfinished,
    End,
}

/// A pass over a file's lines, from its start.
#[derive(Debug)]
pub(crate) struct ForwardPass {
    lines: Lines,
    end: u64,
    /// The finished lines so far; `None` if no cursor will be asked for, which saves hashing them.
    pub(crate) consumed: Option<Consumed>,
    /// A line that this refuses gives neither replies nor output.
    pub(crate) text_filter: Option<TextFilter>,
    accepts_unfinished: bool,
}

impl ForwardPass {
    /// A pass up to the offset `end`. `consumed` counts and hashes the lines of the earlier files.
    pub(crate) fn new(end: u64, consumed: Option<Consumed>) -> ForwardPass {
        ForwardPass { lines: Lines::new(0..end), end, consumed, text_filter: None, accepts_unfinished: false }
    }

    /// Reads the next line, and adds its events to the queue of `reader`.
    pub(crate) fn step(&mut self, reader: &mut Reader, mut wanted: Wanted, report: DamageReport) -> Result<Step> {
        let Some(line) = reader.next(&mut self.lines)? else { return Ok(Step::End) };
        if !line.terminated && !self.accepts_unfinished {
            return Ok(Step::Unfinished);
        }
        if let Some(consumed) = self.consumed.as_mut().filter(|_| line.terminated) {
            consumed.add_line(line);
        }
        if self.text_filter.as_ref().is_some_and(|filter| !filter.0(line.bytes)) {
            wanted = (wanted - Wanted::REPLIES - Wanted::OUTPUT) | (wanted & Wanted::TOOLS);
        }
        Ok(Step::Line(reader.parse(line, wanted, report)))
    }

    /// After [`Step::Unfinished`], makes the next step read that line as it is.
    pub(crate) fn accept_unfinished(&mut self) {
        let (offset, line_count) = self.lines.boundary();
        self.lines = Lines::after(offset..self.end, line_count);
        self.accepts_unfinished = true;
    }

    /// Passes the lines that an earlier pass consumed, without parsing them. `false` means that they have changed.
    pub(crate) fn skip(&mut self, reader: &mut Reader, earlier: Consumed) -> Result<bool> {
        let mut consumed = self.consumed.unwrap_or_default();
        while consumed.steps < earlier.steps {
            match reader.next(&mut self.lines)? {
                Some(line) if line.terminated => consumed.add_line(line),
                _ => return Ok(false),
            }
        }
        self.consumed = Some(consumed);
        Ok(consumed == earlier)
    }

    /// The offset just after the last finished line.
    pub(crate) fn offset(&self) -> u64 {
        self.lines.boundary().0
    }
}
