//! Replays an asciicast recording, [v2](https://docs.asciinema.org/manual/asciicast/v2/) or
//! [v3](https://docs.asciinema.org/manual/asciicast/v3/).

use std::{
    fmt::Display,
    io::{BufRead, Read},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use threadline_core::{Agent, Code, Error, Finding, Result};

use crate::{BlockedReason, Evidence, Readiness, State, Status, readiness::SETTLE_MS};

const MAX_LINE_BYTES: u64 = 16 << 20;
const MAX_CHANGES: usize = 100_000;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The states that a recording went through.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Replay {
    /// Each change of state or reason, in order. The first is at 0.
    pub changes: Vec<StateChange>,
}

/// A moment at which the state or its reason changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct StateChange {
    /// Seconds from the start of the recording, to the millisecond.
    pub at: f64,
    /// The new state.
    pub state: State,
    /// What the dialog asks for. Null unless the state is `blocked`.
    pub reason: Option<BlockedReason>,
    /// What decided.
    pub evidence: Evidence,
    /// What decided later, while the state and its reason stayed the same.
    pub later: Vec<EvidenceChange>,
}

/// A moment at which other evidence came into force for the same state.
///
/// While the state is `ready` or `busy` only another rule counts, since the line changes with every key and frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EvidenceChange {
    /// Seconds from the start of the recording, to the millisecond.
    pub at: f64,
    /// What decided from then on.
    pub evidence: Evidence,
}

impl StateChange {
    /// Notes the evidence that is in force at `at`. Evidence that lasted no time is dropped.
    fn note(&mut self, at: f64, evidence: &Evidence) {
        if self.at == at {
            self.evidence = evidence.clone();
            return;
        }
        self.later.pop_if(|last| last.at == at);
        let last = self.later.last().map_or(&self.evidence, |last| &last.evidence);
        let line_counts = !matches!(self.state, State::Ready | State::Busy);
        if last.rule != evidence.rule || line_counts && last.line != evidence.line {
            self.later.push(EvidenceChange { at, evidence: evidence.clone() });
        }
    }
}

/// Lists each change of state in an asciicast v2 or v3 recording, including those that timers cause.
///
/// Output and resize events are followed; any other only moves the clock. A composer on the last screen is given time
/// to settle. A byte order mark, CRLF line ends, blank lines, comments and a missing final line end change nothing.
///
/// # Errors
///
/// Each names the line and its byte offset: `damaged` if it is not asciicast, `unreadable` if reading fails, and
/// `too-large` for a line over 16 MiB or more than 100,000 changes.
///
/// ```
/// use threadline_core::Agent;
/// use threadline_readiness::{State, replay};
///
/// let cast = r#"{"version": 2, "width": 80, "height": 24}
/// [1.5, "o", "Trust this folder?\r\n› 1. Yes\r\n  2. No"]"#;
/// let changes = replay(cast.as_bytes(), Agent::Codex)?.changes;
/// assert_eq!((changes[1].at, changes[1].state), (1.5, State::Blocked));
/// # Ok::<(), threadline_core::Error>(())
/// ```
pub fn replay(cast: impl BufRead, agent: Agent) -> Result<Replay> {
    let mut lines = CastReader { cast, line: Vec::new(), number: 0, offset: 0 };
    let header: CastHeader = lines.next(HEADER)?.ok_or_else(|| lines.damaged(HEADER, "the recording is empty"))?;
    let (cols, rows) = match (header.version, header.term) {
        (2, _) => (header.width, header.height),
        (3, term) => (term.cols, term.rows),
        (version, _) => return Err(lines.damaged(HEADER, format_args!("this is version {version}"))),
    };
    let mut player = Player::new(Readiness::new(agent, cols, rows));
    let mut seconds = 0.0;
    while let Some((time, kind, data)) = lines.next::<(f64, String, String)>(EVENT)? {
        if time < 0.0 {
            return Err(lines.damaged(EVENT, "the time is negative"));
        }
        // Version 3 gives the time since the previous event.
        seconds = if header.version == 3 { seconds + time } else { time };
        player.wait_until((seconds * 1000.0).round() as u64);
        match kind.as_str() {
            "o" => player.readiness.feed(data.as_bytes(), player.now),
            "r" => {
                let (cols, rows) = size(&data).ok_or_else(|| lines.damaged(EVENT, "the size is not COLSxROWS"))?;
                player.readiness.resize(cols, rows);
            }
            _ => continue,
        }
        player.look();
        if player.count > MAX_CHANGES {
            return Err(lines.error(Code::TooLarge, format_args!("over {MAX_CHANGES} changes"), SHORTEN));
        }
    }
    Ok(player.finish())
}

const HEADER: &str = "an asciicast header";
const EVENT: &str = "an event, [seconds, kind, data]";
const SHORTEN: &str = "Replay a shorter recording.";

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct CastHeader {
    version: u32,
    #[serde(default)]
    width: u32,
    #[serde(default)]
    height: u32,
    #[serde(default)]
    term: Term,
}

/// Where version 3 keeps the size.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Term {
    cols: u32,
    rows: u32,
}

fn size(data: &str) -> Option<(u32, u32)> {
    let (cols, rows) = data.split_once('x')?;
    Some((cols.parse().ok()?, rows.parse().ok()?))
}

/// The JSON lines of a recording, and where the current one is.
struct CastReader<R> {
    cast: R,
    line: Vec<u8>,
    number: u64,
    offset: u64,
}

impl<R: BufRead> CastReader<R> {
    fn next<T: DeserializeOwned>(&mut self, expected: &str) -> Result<Option<T>> {
        loop {
            self.number += 1;
            self.offset += self.line.len() as u64;
            self.line.clear();
            match self.cast.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut self.line) {
                Ok(0) => return Ok(None),
                Ok(length) if length as u64 > MAX_LINE_BYTES => {
                    return Err(self.error(Code::TooLarge, format_args!("over {MAX_LINE_BYTES} bytes"), SHORTEN));
                }
                Ok(_) => {}
                Err(error) => return Err(self.error(Code::Unreadable, error, "Check that it is a readable file.")),
            }
            let json = self.line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.line).trim_ascii();
            if !json.is_empty() && !json.starts_with(b"#") {
                return serde_json::from_slice(json).map(Some).map_err(|error| {
                    // The parser counts lines within this one.
                    self.damaged(expected, error.to_string().replace(" at line 1 column ", " at column "))
                });
            }
        }
    }

    fn damaged(&self, expected: &str, problem: impl Display) -> Error {
        let remedy = "Give a recording in asciicast v2 or v3 format, or correct that line.";
        self.error(Code::Damaged, format_args!("expected {expected}: {problem}"), remedy)
    }

    fn error(&self, code: Code, problem: impl Display, remedy: &str) -> Error {
        Finding::new(code, format!("line {}: {problem}", self.number))
            .with_offset(self.offset)
            .with_remedy(remedy)
            .into()
    }
}

/// A host that asks after every event and at every timer, and notes the changes.
struct Player {
    readiness: Readiness,
    now: u64,
    status: Status,
    changes: Vec<StateChange>,
    /// How many changes of state or evidence have been noted.
    count: usize,
}

impl Player {
    fn new(readiness: Readiness) -> Player {
        let mut player = Player { status: readiness.status(0), readiness, now: 0, changes: Vec::new(), count: 0 };
        player.look();
        player
    }

    fn wait_until(&mut self, at_ms: u64) {
        while let Some(timer) = self.status.next_change_at.filter(|&timer| timer <= at_ms) {
            self.now = timer;
            self.look();
        }
        self.now = self.now.max(at_ms);
    }

    fn look(&mut self) {
        self.status = self.readiness.status(self.now);
        let (at, Status { state, reason, evidence, .. }) = (self.now as f64 / 1000.0, &self.status);
        // A state that lasted no time depends on how the output was split, so it is not a change.
        self.changes.pop_if(|last| last.at == at && (last.state, last.reason) != (*state, *reason));
        match self.changes.last_mut().filter(|last| (last.state, last.reason) == (*state, *reason)) {
            Some(last) => {
                let known = last.later.len();
                last.note(at, evidence);
                self.count += usize::from(last.later.len() > known);
            }
            None => {
                if let Some(last) = self.changes.last_mut() {
                    last.later.pop_if(|later| later.at == at);
                }
                let evidence = evidence.clone();
                self.changes.push(StateChange { at, state: *state, reason: *reason, evidence, later: Vec::new() });
                self.count += 1;
            }
        }
    }

    fn finish(mut self) -> Replay {
        self.wait_until(self.now.saturating_add(SETTLE_MS));
        if let Some(quiet_at) = self.readiness.quiet_at()
            && self.status.next_change_at == Some(quiet_at)
        {
            self.wait_until(quiet_at);
        }
        Replay { changes: self.changes }
    }
}
