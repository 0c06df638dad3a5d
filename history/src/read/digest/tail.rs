//! The window at a transcript's end.

use std::ops::Range;

use threadline_core::{
    Code, Finding, Result,
    jsonl::{Lines, LinesBack},
};

use super::{Digest, Extent, MAX_WINDOW, ScanOptions, title_window};
use crate::{
    model::{Event, EventKind, Title, Wanted},
    read::{DamageReport, Fold, Format, Reader},
};

/// How many events are held while reading backward. The lines before those are read a second time, forward.
const MAX_HELD: usize = 1024;

/// The last lines of a file: as many as it takes to learn what the [`ScanOptions`] ask for.
pub(super) struct Tail {
    /// The events of the latest lines, last first.
    held: Vec<Event>,
    /// The earlier lines of the window, whose events were not held.
    overflow: Range<u64>,
    /// The part of the file that the head window did not read.
    unread: Range<u64>,
    titles: Wanted,
    /// Where the last intact record of the conversation is.
    last_record: Option<u64>,
    /// Whether the window reached its cap before such a record.
    is_exhausted: bool,
    has_bad_utf8: bool,
    /// Whether it holds a name, which is then the latest.
    pub(super) has_name: bool,
}

impl Tail {
    /// Reads backward from the end of `unread`, which is the end of the file.
    pub(super) fn read(
        reader: &mut Reader,
        unread: Range<u64>,
        options: ScanOptions,
        head_was_whole: bool,
    ) -> Result<Tail> {
        let len = unread.end;
        let title_floor = len.saturating_sub(title_window(options.scan_limit));
        let titles = if options.seek_titles && !head_was_whole { Wanted::TITLES } else { Wanted::empty() };
        let mut tail = Tail {
            held: Vec::new(),
            overflow: len..len,
            unread,
            titles,
            last_record: None,
            is_exhausted: false,
            has_bad_utf8: false,
            has_name: false,
        };
        let mut seek_record = options.extent == Extent::Row;
        let mut seek_move = options.seek_move && !head_was_whole;
        let mut lines = LinesBack::new(len.saturating_sub(MAX_WINDOW)..len);
        while seek_record || seek_move || (!titles.is_empty() && !tail.has_name) {
            let wanted = titles | if seek_record { Wanted::RECORDS } else { Wanted::CONTEXT };
            let floor = if seek_record || seek_move { 0 } else { title_floor };
            let Some(line) = reader.previous(&mut lines, floor)? else { break };
            let is_held = tail.held.len() < MAX_HELD;
            tail.overflow.start = line.offset;
            if is_held {
                tail.overflow.end = line.offset;
            }
            if is_held && tail.unread.contains(&line.offset) {
                tail.has_bad_utf8 |= reader.parse(line, wanted, DamageReport::Describe).has_bad_utf8;
            } else {
                reader.parse(line, wanted, DamageReport::CountOnly);
            }
            while let Some(event) = reader.events.pop_back() {
                match &event.kind {
                    EventKind::Record(record) if seek_record && record.is_conversation && !record.is_salvaged => {
                        seek_record = false;
                        tail.last_record = Some(event.offset);
                    }
                    EventKind::Moved(_) => seek_move = false,
                    EventKind::Title(Title::Named(_)) => tail.has_name = true,
                    _ => {}
                }
                if is_held && tail.admits(&event) {
                    tail.held.push(event);
                }
            }
        }
        tail.is_exhausted = seek_record && len > MAX_WINDOW;
        Ok(tail)
    }

    /// Applies the window's events to `digest`, in file order.
    pub(super) fn fold_into(
        self,
        digest: &mut Digest,
        reader: &mut Reader,
        format: &dyn Fn() -> Box<dyn Format>,
    ) -> Result<()> {
        digest.has_bad_utf8 |= self.has_bad_utf8;
        if self.is_exhausted {
            let message = format!("no whole record is within its last {} MiB, so it may be newer", MAX_WINDOW >> 20);
            digest.findings.push(Finding::new(Code::WindowExhausted, message).with_path(&reader.input.path));
        }
        if !self.overflow.is_empty() {
            reader.format = format();
            self.fold_overflow(digest, reader)?;
        }
        self.held.into_iter().rev().for_each(|event| digest.apply(event));
        Ok(())
    }

    fn fold_overflow(&self, digest: &mut Digest, reader: &mut Reader) -> Result<()> {
        let wanted = self.titles | Wanted::RECORDS;
        let mut lines = Lines::new(self.overflow.clone());
        while let Some(line) = reader.next(&mut lines)? {
            if self.unread.contains(&line.offset) {
                digest.count_damage(reader.parse(line, wanted, digest.damage_report()));
            } else {
                reader.parse(line, wanted, DamageReport::CountOnly);
            }
            reader.events.drain(..).filter(|event| self.admits(event)).for_each(|event| digest.apply(event));
        }
        Ok(())
    }

    /// Whether an event of the window belongs in the digest.
    fn admits(&self, event: &Event) -> bool {
        match event.kind {
            // A later record of the conversation cancels this event.
            EventKind::ContinuedIn(_) => self.last_record.is_none_or(|record| record < event.offset),
            EventKind::Damage(_) => self.unread.contains(&event.offset),
            EventKind::Opened(_) | EventKind::Unknown(_) => false,
            _ => true,
        }
    }
}
