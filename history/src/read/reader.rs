//! From a file's lines to events: the part that every format shares.

use std::{borrow::Cow, collections::VecDeque, fmt};

use threadline_core::{
    Code, Finding, IoContext, Result, Severity, Time,
    jsonl::{Damage, Json, Line, Lines, LinesBack},
    text,
};

use crate::{
    model::{Event, EventKind, Wanted},
    read::{Input, Sink},
};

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

pub(crate) fn parse_time(time: Json<'_>) -> Option<Time> {
    Some(time.word()).filter(|word| !word.is_empty())?.parse().ok()
}

/// The damage of one line, without the findings that would describe it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DamageCount {
    /// How many findings were left out.
    pub(crate) unreported: usize,
    pub(crate) has_bad_utf8: bool,
}

/// Whether a damaged line gives an [`EventKind::Damage`]. Describing a short line costs far more than reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DamageReport {
    Describe,
    CountOnly,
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
    pub(crate) fn parse(&mut self, line: Line<'_>, wanted: Wanted, report: DamageReport) -> DamageCount {
        let decoded = text::lossy(line.bytes);
        let has_bad_utf8 = matches!(decoded, Cow::Owned(_));
        let is_too_long = line.bytes.is_empty();
        let mut sink = Sink::at_line(wanted, &self.input.path, line, &mut self.events);
        let mut damage = None;
        if !is_too_long {
            damage = self.format.parse(&decoded, &mut sink);
            sink.offer(Wanted::LINES, || Some(EventKind::Line(without_blobs(&decoded))));
        }
        if report == DamageReport::CountOnly {
            let unreported = usize::from(is_too_long || damage.is_some()) + usize::from(has_bad_utf8);
            return DamageCount { unreported, has_bad_utf8 };
        }
        if is_too_long {
            sink.damage(Finding::new(Code::LineTooLong, "a line over 128 MiB was skipped"));
        }
        if let Some(damage) = damage {
            sink.damage(describe(damage, line));
        }
        if has_bad_utf8 {
            sink.damage(Finding::new(
                Code::Damaged,
                "the line holds bytes that are not UTF-8, which were read as U+FFFD",
            ));
        }
        DamageCount { unreported: 0, has_bad_utf8 }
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
