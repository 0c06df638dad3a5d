//! Standard output and standard error.
//!
//! Text from transcripts, paths and findings goes through [`safe`] or [`line`] on its way to a person.

use std::{
    borrow::Cow,
    fmt,
    io::{self, BufWriter, ErrorKind, IsTerminal, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anstream::ColorChoice;
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use threadline_core::{IoContext, text};

use super::Exit;
use crate::{Error, Finding, Progress, Result, Severity};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default();
pub(super) const NOTABLE: Style = AnsiColor::Yellow.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default();

/// How many findings a person is shown beside a result.
const MAX_SHOWN: usize = 5;
/// How long work goes on before its progress is shown, and how often that is redrawn.
const PROGRESS_EVERY: Duration = Duration::from_millis(250);
const STDOUT: &str = "standard output";

/// Text that cannot drive the terminal.
pub(super) fn safe(text: &str) -> Cow<'_, str> {
    text::without_controls(text)
}

/// Text that cannot drive the terminal, on one line of at most `chars` characters.
pub(super) fn line(text: &str, chars: usize) -> String {
    safe(&text::one_line(text, chars)).into_owned()
}

/// `1 file`, `2 files`.
pub(super) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", indicatif::HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Where a command's answer goes. `write!` and `writeln!` work on it.
#[derive(Debug)]
pub(super) struct Console {
    /// Whether the answer is one JSON document.
    pub(super) json: bool,
    pub(super) has_colour: bool,
    out: BufWriter<io::Stdout>,
}

impl Console {
    pub(super) fn new(json: bool) -> Console {
        let has_colour = anstream::stdout().current_choice() != ColorChoice::Never;
        Console { json, has_colour, out: BufWriter::with_capacity(64 << 10, io::stdout()) }
    }

    pub(super) fn write_fmt(&mut self, text: fmt::Arguments<'_>) -> Result<()> {
        self.stream(|out| out.write_fmt(text))
    }

    /// Lends standard output to a serialiser.
    pub(super) fn stream(&mut self, write: impl FnOnce(&mut BufWriter<io::Stdout>) -> io::Result<()>) -> Result<()> {
        write(&mut self.out).writing(STDOUT)
    }

    /// Flushes standard output. A closed pipe is not an error here, so that a "no" keeps its exit status.
    pub(super) fn flush(&mut self) -> Result<()> {
        self.stream(|out| {
            out.flush().or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
        })
    }

    /// `text` in `style`, if standard output takes colour.
    pub(super) fn paint(&self, style: Style, text: impl fmt::Display) -> String {
        if self.has_colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    /// Prints `answer` as JSON, or has `for_people` print it.
    pub(super) fn answer<T: Serialize>(
        &mut self,
        answer: &T,
        for_people: impl FnOnce(&mut Console, &T) -> Result<()>,
    ) -> Result<()> {
        if self.json { self.json_line(answer) } else { for_people(self, answer) }
    }

    pub(super) fn json_line(&mut self, value: &impl Serialize) -> Result<()> {
        self.stream(|out| serde_json::to_writer(&mut *out, value).map_err(io::Error::from).and_then(|()| writeln!(out)))
    }

    /// A remark on standard error, after what has been printed so far.
    pub(super) fn note(&mut self, remark: impl fmt::Display) -> Result<()> {
        self.flush()?;
        let _ = writeln!(anstream::stderr(), "{DIM}{}{DIM:#}", safe(&remark.to_string()));
        Ok(())
    }

    /// The first few findings that matter, on standard error.
    pub(super) fn findings(&mut self, findings: &[Finding]) -> Result<()> {
        self.flush()?;
        let mut shown = findings.iter().filter(|finding| finding.severity > Severity::Info);
        shown
            .by_ref()
            .take(MAX_SHOWN)
            .for_each(|finding| print_to_stderr(finding, finding.severity == Severity::Error));
        match shown.count() {
            0 => Ok(()),
            more => self.note(format_args!("{}; --json lists them", count(more, "more finding"))),
        }
    }

    /// Reports how the command ended. A pipe that its reader closed, as `head` does, is no error.
    pub(super) fn finish(mut self, outcome: Result<Exit>) -> Exit {
        let is_closed_pipe = |error: &Error| matches!(error, Error::Write { path, source } if path == STDOUT && source.kind() == ErrorKind::BrokenPipe);
        match outcome.and_then(|exit| self.flush().map(|()| exit)) {
            Ok(exit) => exit,
            Err(error) if is_closed_pipe(&error) => Exit::DONE,
            Err(error) => {
                let finding = error.finding();
                let is_written = self.json && self.json_line(&serde_json::json!({ "error": finding })).is_ok();
                let is_flushed = self.flush().is_ok();
                if !is_written || !is_flushed {
                    print_to_stderr(&finding, true);
                }
                Exit::ERROR
            }
        }
    }
}

fn print_to_stderr(finding: &Finding, with_remedy: bool) {
    let style = if finding.severity == Severity::Error { BAD } else { NOTABLE }.bold();
    let severity = text::name(&finding.severity);
    let code = finding.code;
    let mut err = anstream::stderr();
    let _ = writeln!(err, "{style}{severity}[{code}]{style:#}: {}", safe(&finding.to_string()));
    if with_remedy {
        let _ = writeln!(err, "  {}", safe(&finding.remedy));
    }
}

/// Does `work`. If that takes a while and standard error is a terminal, it shows how much has been read.
pub(super) fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    let progress = Progress::default();
    if !io::stderr().is_terminal() {
        return work(progress);
    }
    let (working, ended) = mpsc::channel::<()>();
    let watched = progress.clone();
    thread::scope(|scope| {
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{spinner} read {decimal_bytes}");
            let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
            while ended.recv_timeout(PROGRESS_EVERY) == Err(RecvTimeoutError::Timeout) {
                bar.set_position(watched.bytes_read());
            }
            bar.finish_and_clear();
        });
        let _working = working;
        work(progress)
    })
}
