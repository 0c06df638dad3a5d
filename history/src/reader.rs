//! From a file's lines to events: the part that every format shares.

use std::{
    borrow::Cow,
    collections::VecDeque,
    fmt::{self, Write},
    hash::{BuildHasher, Hash},
    path::Path,
    sync::Arc,
};

use foldhash::quality::FixedState;
use threadline_core::{
    Code, Finding, IoContext, Optional, Progress, Result, Severity, Time,
    jsonl::{Damage, Json, Line, Lines, LinesBack},
    text,
};

use crate::{Event, EventKind, Input, Wanted, sink::Sink};

/// One store's line format. It may remember what earlier lines said.
pub(crate) trait Format: fmt::Debug + Send + Sync {
    /// Turns one line into events.
    fn parse<'a>(&mut self, line: &'a str, sink: &mut Sink<'a>) -> Option<Damage>;
    /// Gives the events that were waiting for a line that the file does not have.
    fn finish(&mut self, _: &mut Sink<'_>) {}
    fn duplicate(&self) -> Box<dyn Format>;
}

impl Clone for Box<dyn Format> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// A hash that is the same in every reader of this process.
pub(crate) fn stable_hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

pub(crate) fn parse_time(time: Json<'_>) -> Option<Time> {
    Some(time.word()).filter(|word| !word.is_empty())?.parse().ok()
}

/// The message of the finding for bytes that are not UTF-8, which some agents refuse to load.
pub(crate) const NOT_UTF8: &str = "the line holds bytes that are not UTF-8, which were read as U+FFFD";

/// The damage of one line, without the findings that would describe it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DamageCount {
    pub(crate) findings: usize,
    pub(crate) has_bad_utf8: bool,
}

/// An open file and its format.
#[derive(Debug)]
pub(crate) struct Reader {
    pub(crate) input: Input,
    pub(crate) format: Box<dyn Format>,
    pub(crate) events: VecDeque<Event>,
}

impl Reader {
    pub(crate) fn new(input: Input, format: Box<dyn Format>) -> Reader {
        Reader { input, format, events: VecDeque::new() }
    }

    /// The next line.
    pub(crate) fn next<'l>(&mut self, lines: &'l mut Lines) -> Result<Option<Line<'l>>> {
        lines.next(&mut self.input).reading(&self.input.path)
    }

    /// The previous line, unless it starts before `floor`.
    pub(crate) fn previous<'l>(&mut self, lines: &'l mut LinesBack, floor: u64) -> Result<Option<Line<'l>>> {
        lines.next(&mut self.input, floor).reading(&self.input.path)
    }

    /// Adds the events of `line` to `self.events`.
    pub(crate) fn parse(&mut self, line: Line<'_>, wanted: Wanted) {
        let decoded = text::lossy(line.bytes);
        let mut sink = Sink::at_line(wanted, &self.input.path, line, &mut self.events);
        if line.bytes.is_empty() {
            return sink.damage(Finding::new(Code::LineTooLong, "a line over 128 MiB was skipped"));
        }
        let damage = self.format.parse(&decoded, &mut sink);
        sink.offer(Wanted::LINES, || Some(EventKind::Line(without_blobs(&decoded))));
        if let Some(damage) = damage {
            sink.damage(describe(damage, line));
        }
        if matches!(decoded, Cow::Owned(_)) {
            sink.damage(Finding::new(Code::Damaged, NOT_UTF8));
        }
    }

    /// Adds the events of the records in `line`, and only counts its damage. Describing a short damaged line costs
    /// many times more than reading it.
    pub(crate) fn parse_records(&mut self, line: Line<'_>, wanted: Wanted) -> DamageCount {
        let decoded = text::lossy(line.bytes);
        let mut sink = Sink::at_line(wanted, &self.input.path, line, &mut self.events);
        let is_damaged = line.bytes.is_empty() || self.format.parse(&decoded, &mut sink).is_some();
        let has_bad_utf8 = matches!(decoded, Cow::Owned(_));
        DamageCount { findings: usize::from(is_damaged) + usize::from(has_bad_utf8), has_bad_utf8 }
    }
}

/// A line without its images, which would otherwise be held twice.
fn without_blobs(line: &str) -> String {
    const BLOB: usize = 1 << 20;
    if line.len() < BLOB {
        return line.to_owned();
    }
    line.split_inclusive('"')
        .map(|piece| if piece.len() < BLOB || piece.contains([' ', '\\']) { piece } else { "\"" })
        .collect()
}

pub(crate) fn describe(damage: Damage, line: Line<'_>) -> Finding {
    let finding = |message: &str| Finding::new(Code::Damaged, message).with_offset(damage.at as u64);
    match (damage.recovered, line.bytes) {
        (0, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => {
            finding("the file is UTF-16, which the agents neither write nor read").with_remedy("Save it as UTF-8.")
        }
        (0, [b'{', ..]) if !line.terminated => {
            finding("the last line is cut short, or is still being written").with_severity(Severity::Info)
        }
        (0, _) => finding("the line is not one whole JSON record, and was skipped"),
        (count, _) => finding(&format!("the line is damaged; {count} of its records were recovered")),
    }
}

/// A file, or the start of one, that holds part of a conversation.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) path: Arc<Path>,
    pub(crate) len: Option<u64>,
    pub(crate) format: Box<dyn Format>,
}

/// The events of a conversation or a file, in order, read as they are asked for.
///
/// Whatever cannot be read becomes an [`EventKind::Damage`], and reading goes on.
#[derive(Debug)]
pub struct Events {
    /// Events that are already known, which come first.
    ready: VecDeque<Event>,
    parts: VecDeque<Part>,
    open: Option<(Reader, Lines)>,
    wanted: Wanted,
    progress: Progress,
}

impl Events {
    pub(crate) fn new(ready: VecDeque<Event>, parts: Vec<Part>, wanted: Wanted, progress: &Progress) -> Events {
        Events { ready, parts: parts.into(), open: None, wanted, progress: progress.clone() }
    }

    /// Reads until there are events. `false` means that every part has been read.
    fn advance(&mut self) -> bool {
        let (path, fault) = if let Some((reader, lines)) = &mut self.open {
            let fault = match reader.next(lines) {
                Ok(Some(line)) => {
                    reader.parse(line, self.wanted);
                    std::mem::swap(&mut self.ready, &mut reader.events);
                    return true;
                }
                Ok(None) => reader.input.fault(),
                Err(error) => Some(error.warning()),
            };
            let path = reader.input.path.clone();
            reader.format.finish(&mut Sink::new(self.wanted, &path, &mut self.ready));
            self.open = None;
            (path, fault)
        } else if let Some(Part { path, len, format }) = self.parts.pop_front() {
            match Input::open(&path, &self.progress).optional() {
                Ok(Some(input)) => {
                    let lines = Lines::new(0..len.unwrap_or(u64::MAX).min(input.end()));
                    self.open = Some((Reader::new(input, format), lines));
                    return true;
                }
                Ok(None) => (path.clone(), Some(vanished(&path))),
                Err(error) => (path, Some(error.warning())),
            }
        } else {
            return false;
        };
        if let Some(fault) = fault {
            Sink::new(self.wanted, &path, &mut self.ready).push(EventKind::Damage(Box::new(fault)));
        }
        true
    }
}

fn vanished(path: &Path) -> Finding {
    let finding = Finding::new(Code::Missing, "the file was deleted before it could be read");
    finding.with_path(path).with_severity(Severity::Warning)
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        while self.ready.is_empty() && self.advance() {}
        self.ready.pop_front()
    }
}

/// Collects findings, but only so many for one file: a wrecked file could otherwise have millions.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    findings: Vec<Finding>,
    /// How many in a row named the latest one's file.
    run: usize,
}

impl Findings {
    const MAX_PER_FILE: usize = 20;

    /// Adds a finding. Past the limit for its file, one last finding counts the rest.
    pub fn push(&mut self, finding: Finding) {
        let same_file = self.findings.last().is_some_and(|last| last.path.is_some() && last.path == finding.path);
        if !same_file {
            self.run = 0;
        }
        if self.is_full() {
            return self.count(1);
        }
        self.run += 1;
        self.findings.push(finding);
    }

    /// Whether further findings for the latest file would only be counted.
    pub(crate) fn is_full(&self) -> bool {
        self.run >= Findings::MAX_PER_FILE
    }

    /// Counts `more` findings for the latest file, which must be [full](Findings::is_full).
    pub(crate) fn count(&mut self, more: usize) {
        let Some(last) = self.findings.last_mut().filter(|_| more > 0) else { return };
        self.run += more;
        last.message.clear();
        let _ = write!(last.message, "{} more problems from here on", self.run - Findings::MAX_PER_FILE + 1);
    }

    /// The findings so far.
    pub fn as_slice(&self) -> &[Finding] {
        &self.findings
    }
}

impl From<Findings> for Vec<Finding> {
    fn from(findings: Findings) -> Vec<Finding> {
        findings.findings
    }
}
