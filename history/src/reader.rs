//! From a file's lines to events: the part that every format shares.

use std::{borrow::Cow, collections::VecDeque, fmt, path::Path, sync::Arc};

use threadline_core::{
    Code, Finding, IoContext, Optional, Progress, Result, Severity, Time,
    jsonl::{Damage, Interest, Json, Line, Lines, LinesBack, Sieve, Word},
    text,
};

use crate::{Event, EventKind, Input, Prompt, Sender, Wanted};

/// One store's line format. It may remember what earlier lines said.
pub(crate) trait Format: fmt::Debug + Send + Sync {
    /// What the value of a `"type"` key says about its line; see [`Sieve`].
    fn word(&self, word: &[u8], wanted: Wanted) -> Word;
    /// Turns one line into events.
    fn parse(&mut self, line: &str, sink: &mut Sink<'_>) -> Option<Damage>;
    fn duplicate(&self) -> Box<dyn Format>;
}

impl Clone for Box<dyn Format> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// A [`Word`] that is wanted when `wanted` has any of `serves`.
pub(crate) fn word(names_record: bool, serves: Wanted, wanted: Wanted) -> Word {
    Word { names_record, interest: if wanted.intersects(serves) { Interest::Wanted } else { Interest::Unwanted } }
}

/// Where a format puts the events of one line.
pub(crate) struct Sink<'a> {
    wanted: Wanted,
    path: &'a Arc<Path>,
    line: u64,
    offset: u64,
    pub(crate) at: Option<Time>,
    pub(crate) by_subagent: bool,
    events: &'a mut VecDeque<Event>,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(wanted: Wanted, path: &'a Arc<Path>, events: &'a mut VecDeque<Event>) -> Sink<'a> {
        Sink { wanted, path, line: 1, offset: 0, at: None, by_subagent: false, events }
    }

    pub(crate) fn wants(&self, what: Wanted) -> bool {
        self.wanted.contains(what)
    }

    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    pub(crate) fn set_time(&mut self, time: Json<'_>) {
        self.at = parse_time(time);
    }

    pub(crate) fn push(&mut self, kind: EventKind) {
        let Sink { line, offset, at, by_subagent, .. } = *self;
        self.events.push_back(Event { path: self.path.clone(), line, offset, at, by_subagent, kind });
    }

    /// Adds an event if its kind is wanted, and only then builds it.
    pub(crate) fn offer(&mut self, what: Wanted, kind: impl FnOnce() -> Option<EventKind>) {
        if self.wants(what)
            && let Some(kind) = kind()
        {
            self.push(kind);
        }
    }

    pub(crate) fn prompt(&mut self, text: String, sender: Sender) {
        self.offer(Wanted::PROMPTS, || Some(EventKind::Prompt(Prompt { text, sender })));
    }

    pub(crate) fn unknown(&mut self, kind: &str) {
        self.push(EventKind::Unknown(text::head(kind, 80).to_owned()));
    }

    pub(crate) fn damage(&mut self, finding: Finding) {
        let offset = self.offset + finding.offset.unwrap_or(0);
        self.push(EventKind::Damage(Box::new(finding.with_path(self.path).with_offset(offset))));
    }
}

pub(crate) fn parse_time(time: Json<'_>) -> Option<Time> {
    Some(time.word()).filter(|word| !word.is_empty())?.parse().ok()
}

/// The message of the finding for bytes that are not UTF-8, which some agents refuse to load.
pub(crate) const NOT_UTF8: &str = "the line holds bytes that are not UTF-8, which were read as U+FFFD";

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

    /// The next line that may hold something wanted.
    pub(crate) fn next<'l>(&mut self, lines: &'l mut Lines, wanted: Wanted) -> Result<Option<Line<'l>>> {
        self.sieved(wanted, |input, sieve| lines.next(input, sieve))
    }

    /// The same, going backward as far as `floor`.
    pub(crate) fn previous<'l>(
        &mut self,
        lines: &'l mut LinesBack,
        wanted: Wanted,
        floor: u64,
    ) -> Result<Option<Line<'l>>> {
        self.sieved(wanted, |input, sieve| lines.next(input, sieve, floor))
    }

    fn sieved<T>(
        &mut self,
        wanted: Wanted,
        read: impl FnOnce(&mut Input, Option<&Sieve<'_>>) -> std::io::Result<T>,
    ) -> Result<T> {
        let rule = |word: &[u8]| self.format.word(word, wanted);
        let sieve = (!wanted.contains(Wanted::RECORDS)).then(|| Sieve::new(&rule));
        read(&mut self.input, sieve.as_ref()).reading(&self.input.path)
    }

    /// Adds the events of `line` to `self.events`.
    pub(crate) fn parse(&mut self, line: Line<'_>, wanted: Wanted) {
        let mut sink = Sink::new(wanted, &self.input.path, &mut self.events);
        (sink.line, sink.offset) = (line.number, line.offset);
        if line.bytes.is_empty() {
            return sink.damage(Finding::new(Code::LineTooLong, "a line over 128 MiB was skipped"));
        }
        let decoded = text::lossy(line.bytes);
        let damage = self.format.parse(&decoded, &mut sink);
        sink.offer(Wanted::LINES, || Some(EventKind::Line(without_blobs(&decoded))));
        if let Some(damage) = damage {
            sink.damage(describe(damage, line));
        }
        if matches!(decoded, Cow::Owned(_)) {
            sink.damage(Finding::new(Code::Damaged, NOT_UTF8));
        }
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
            let fault = match reader.next(lines, self.wanted) {
                Ok(Some(line)) => {
                    reader.parse(line, self.wanted);
                    std::mem::swap(&mut self.ready, &mut reader.events);
                    return true;
                }
                Ok(None) => reader.input.fault(),
                Err(error) => Some(error.warning()),
            };
            let path = reader.input.path.clone();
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
        self.run = if same_file { self.run + 1 } else { 1 };
        match self.findings.last_mut() {
            Some(last) if self.run > Findings::MAX_PER_FILE => {
                last.message = format!("{} more problems from here on", self.run - Findings::MAX_PER_FILE + 1);
            }
            _ => self.findings.push(finding),
        }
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
