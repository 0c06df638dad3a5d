//! The events of a conversation that is stored as JSON Lines, in one file or in several.

use std::{collections::VecDeque, mem, path::Path, sync::Arc};

use threadline_core::{Code, Finding, Optional, Severity};

use crate::{
    model::{Event, EventKind},
    read::{
        Consumed, Cursor, DamageReport, EventStream, Events, Format, ForwardPass, Input, ReadOptions, Reader, Sink,
        Step,
    },
};

/// A file, or the start of one, that holds part of a conversation.
#[derive(Clone, Debug)]
pub(crate) struct FilePart {
    pub(crate) path: Arc<Path>,
    /// How many of its bytes belong to the conversation; `None` for all.
    pub(crate) len: Option<u64>,
}

impl FilePart {
    pub(crate) fn whole(path: Arc<Path>) -> FilePart {
        FilePart { path, len: None }
    }
}

/// The events `preface`, and then those of `parts`, each read in the format that `format_of` gives for its path.
pub(crate) fn line_events(
    preface: VecDeque<Event>,
    parts: &[FilePart],
    format_of: impl Fn(&Path) -> Box<dyn Format>,
    options: &ReadOptions,
) -> Events {
    let from_start = |preface| LineEvents {
        queue: preface,
        parts: parts.iter().map(|part| (part.clone(), format_of(&part.path))).collect(),
        open: None,
        consumed: options.after.map(|_| Consumed::default()),
        options: options.clone(),
    };
    let Some(cursor) = options.after.filter(|cursor| *cursor != Cursor::default()) else {
        return Events::new(from_start(preface));
    };
    let mut events = from_start(preface.clone());
    if events.replay_to(cursor) {
        return Events::new(events);
    }
    let mut events = from_start(preface);
    let path = parts.last().map_or_else(|| Path::new("").into(), |part| part.path.clone());
    Sink::new(options.wanted, &path, &mut events.queue).push(EventKind::Reset);
    events.queue.rotate_right(1);
    Events::new(events)
}

#[derive(Debug)]
struct LineEvents {
    /// The events of the latest step that have not been given yet.
    queue: VecDeque<Event>,
    /// The files that have not been opened yet.
    parts: VecDeque<(FilePart, Box<dyn Format>)>,
    open: Option<(Reader, ForwardPass)>,
    consumed: Option<Consumed>,
    options: ReadOptions,
}

impl LineEvents {
    /// Parses the lines before `cursor` again, because a format's state depends on them, and drops their events.
    ///
    /// `false` means that they are no longer the lines that the cursor was taken from.
    fn replay_to(&mut self, cursor: Cursor) -> bool {
        while self.consumed.is_some_and(|consumed| consumed.steps < cursor.consumed.steps) {
            self.queue.clear();
            if !self.advance() {
                return false;
            }
        }
        let given = self.queue.len().saturating_sub(cursor.pending);
        self.queue.drain(..given);
        self.consumed == Some(cursor.consumed)
    }

    /// Opens a file, reads a line or closes a file, with the queue empty. `false` means that nothing is left.
    fn advance(&mut self) -> bool {
        let may_grow = self.may_grow();
        let Some((reader, pass)) = &mut self.open else { return self.open_next() };
        match pass.step(reader, self.options.wanted, DamageReport::Describe) {
            Ok(Step::Line(_)) => {
                mem::swap(&mut self.queue, &mut reader.events);
                self.consumed = pass.consumed;
            }
            Ok(Step::Unfinished) if !may_grow => pass.accept_unfinished(),
            Ok(Step::Unfinished | Step::End) => {
                let fault = reader.input.fault();
                self.close(fault);
            }
            Err(error) => self.close(Some(error.warning())),
        }
        true
    }

    /// Whether the current file is the last one of a reading that will be taken up again.
    fn may_grow(&self) -> bool {
        self.options.after.is_some() && self.parts.is_empty()
    }

    fn open_next(&mut self) -> bool {
        let Some((part, format)) = self.parts.pop_front() else { return false };
        match Input::open(&part.path, &self.options.progress).optional() {
            Ok(Some(input)) => {
                let end = input.end().min(part.len.unwrap_or(u64::MAX));
                let mut pass = ForwardPass::new(end, self.consumed);
                pass.text_filter.clone_from(&self.options.text_filter);
                self.open = Some((Reader::new(input, format), pass));
            }
            Ok(None) => self.end_file(&part.path, Some(deleted(&part.path))),
            Err(error) => self.end_file(&part.path, Some(error.warning())),
        }
        true
    }

    fn close(&mut self, fault: Option<Finding>) {
        let Some((mut reader, _)) = self.open.take() else { return };
        if !self.may_grow() {
            reader.format.finish(&mut Sink::new(self.options.wanted, &reader.input.path, &mut self.queue));
        }
        self.end_file(&reader.input.path, fault);
    }

    fn end_file(&mut self, path: &Arc<Path>, fault: Option<Finding>) {
        if let Some(fault) = fault {
            Sink::new(self.options.wanted, path, &mut self.queue).push(EventKind::Damage(Box::new(fault)));
        }
        if !self.may_grow()
            && let Some(consumed) = &mut self.consumed
        {
            consumed.add_end_of_file();
        }
    }
}

fn deleted(path: &Path) -> Finding {
    let finding = Finding::new(Code::Missing, "the file was deleted before it could be read");
    finding.with_path(path).with_severity(Severity::Warning)
}

impl Iterator for LineEvents {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        while self.queue.is_empty() {
            if !self.advance() {
                return None;
            }
        }
        self.queue.pop_front()
    }
}

impl EventStream for LineEvents {
    fn cursor(&self) -> Option<Cursor> {
        Some(Cursor { consumed: self.consumed?, pending: self.queue.len() })
    }
}
