//! One terminal over time: the rules, with the timers and the host's signals.

use serde::{Deserialize, Serialize};
use threadline_core::{Agent, Result};

use crate::{
    State, Status,
    composer::{ComposerView, Recipient},
    rules::{Phase, Rules},
    status::not_ready,
    submit::Submission,
    terminal::Terminal,
    turn::{TurnSign, TurnTracker},
    typing::Typing,
};

/// How long an idle composer must stand before it is `ready`. Agents show one for a moment between other states.
pub(crate) const SETTLE_MS: u64 = 200;
/// The screen is sampled when the host's clock passes a multiple of this, so that what is remembered depends neither
/// on how the output was split nor on when the host asked.
const TICK_MS: u64 = 100;
/// How long the last finished frame stands in for one that has not ended.
const FRAME_LIMIT_MS: u64 = 1_000;
/// How long after the first output an unrecognised screen is `starting`.
const STARTUP_LIMIT_MS: u64 = 30_000;
/// The longest exit tail.
const EXIT_TAIL_CHARS: usize = 4_096;

/// Something that the host knows and the screen may not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum HostSignal {
    /// The agent's session-start hook ran. Start-up is over, but `ready` still needs a live composer.
    SessionStart,
    /// The agent's process ended. The state is `unknown` from then on.
    Exit,
}

/// Follows one agent's terminal from its first byte. The [crate's documentation](crate) has an example.
///
/// Times are milliseconds on any clock of the host's. One that runs backwards counts as standing still.
#[derive(Debug)]
pub struct Readiness {
    agent: Agent,
    terminal: Terminal,
    first_output_at: Option<u64>,
    last_output_at: u64,
    /// Since when every sample has shown an idle composer.
    idle_since: Option<u64>,
    turn: TurnTracker,
    /// A session has been seen or signalled.
    started: bool,
    exited: bool,
    pub(crate) submission: Submission,
}

impl Readiness {
    /// Starts with an empty screen of the terminal's size.
    ///
    /// A size of 0 means 80 columns or 24 rows. Sizes are capped at 10,000 columns, 1,000 rows and 500,000 cells.
    pub fn new(agent: Agent, cols: u32, rows: u32) -> Readiness {
        Readiness {
            agent,
            terminal: Terminal::new(cols, rows),
            first_output_at: None,
            last_output_at: 0,
            idle_since: None,
            turn: TurnTracker::default(),
            started: false,
            exited: false,
            submission: Submission::default(),
        }
    }

    /// Takes in output that arrived at `at_ms`. It may be any bytes, split anywhere.
    pub fn feed(&mut self, bytes: &[u8], at_ms: u64) {
        if bytes.is_empty() {
            return;
        }
        self.advance(at_ms);
        self.first_output_at.get_or_insert(self.last_output_at);
        self.terminal.feed(bytes, self.last_output_at);
    }

    /// Follows a change of the terminal's size, within the limits of [`Readiness::new`].
    pub fn resize(&mut self, cols: u32, rows: u32) {
        // The new size may cut the composer off, so what the screen shows is noted first.
        self.sample(u64::MAX);
        self.terminal.resize(cols, rows);
    }

    /// Takes in what the host learned at `at_ms`. No signal makes a dialog `ready`.
    pub fn signal(&mut self, signal: HostSignal, at_ms: u64) {
        self.advance(at_ms);
        match signal {
            HostSignal::SessionStart => self.started = true,
            HostSignal::Exit => {
                self.exited = true;
                self.terminal.abandon_frame();
            }
        }
    }

    /// The status at `at_ms`. Asking changes nothing; ask again after any input, and at its `next_change_at`.
    pub fn status(&self, at_ms: u64) -> Status {
        let now = self.now(at_ms);
        if self.exited {
            return Status::new(State::Unknown, "exited", None);
        }
        let Some(frame) = self.terminal.open_frame() else { return self.finished_frame_status(now) };
        let overdue_at = frame.opened_at.saturating_add(FRAME_LIMIT_MS);
        if frame.spilled || now >= overdue_at {
            return Status::new(State::Unknown, "unfinished-frame", None);
        }
        self.finished_frame_status(now).until(overdue_at)
    }

    /// The status at `at_ms`, if typing is safe.
    ///
    /// # Errors
    ///
    /// `not-ready`, with the state and its reason, in any state but `ready`.
    pub fn require_ready(&self, at_ms: u64) -> Result<Status> {
        if self.exited {
            return Err(not_ready("it has exited", "Start or resume a conversation.").into());
        }
        let status = self.status(at_ms);
        status.state.require_ready(status.reason)?;
        Ok(status)
    }

    /// The last 4,096 characters that a person would see in the terminal, to explain an exit. `None` if it is blank.
    pub fn exit_tail(&self) -> Option<String> {
        let text = self.terminal.text();
        let mut lines: Vec<&str> = text.lines().map(str::trim_end).collect();
        lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
        let text = lines.join("\n");
        let text = text.trim();
        let start = text.char_indices().rev().take(EXIT_TAIL_CHARS).last()?.0;
        Some(text[start..].to_owned())
    }

    /// The composer in the last finished frame, if there is one. No timer applies.
    pub(crate) fn composer(&self) -> Option<ComposerView> {
        if self.exited {
            return None;
        }
        Rules::of(self.agent).view(&self.terminal.screen(), self.started)
    }

    /// How this terminal's agent treats typed text.
    pub(crate) fn typing(&self) -> &'static Typing {
        &Rules::of(self.agent).typing
    }

    /// When the conversation will have stood still for long enough. `None` if `ready` does not wait for that.
    pub(crate) fn quiet_at(&self) -> Option<u64> {
        let (rules, screen) = (Rules::of(self.agent), self.terminal.screen());
        let composer = rules.composer(&screen, self.started)?;
        self.turn.after(rules.turn_sign(&screen, &composer), self.last_output_at, self.started).quiet_at()
    }

    /// The host's time, unless its clock has run backwards.
    pub(crate) fn now(&self, at_ms: u64) -> u64 {
        at_ms.max(self.last_output_at)
    }

    pub(crate) fn has_exited(&self) -> bool {
        self.exited
    }

    /// Whether a synchronized frame has started and not ended.
    pub(crate) fn is_drawing(&self) -> bool {
        self.terminal.open_frame().is_some()
    }

    /// Moves the clock on, first sampling the screen if it stood through a tick.
    fn advance(&mut self, at_ms: u64) {
        if at_ms / TICK_MS > self.last_output_at / TICK_MS {
            self.sample(at_ms);
        }
        self.last_output_at = self.last_output_at.max(at_ms);
    }

    fn sample(&mut self, at_ms: u64) {
        let screen = self.terminal.screen();
        // Most output is a turn's animation, which need not be read.
        let (phase, sign) = if self.started && screen.announced.working().is_some() {
            (Some(Phase::Working), TurnSign::Running)
        } else {
            let rules = Rules::of(self.agent);
            let composer =
                rules.composer(&screen, self.started).filter(|composer| composer.recipient == Recipient::MainAgent);
            let sign = composer.as_ref().map_or(TurnSign::Covered, |composer| rules.turn_sign(&screen, composer));
            (composer.map(|composer| composer.phase), sign)
        };
        self.turn = self.turn.after(sign, self.last_output_at, self.started);
        self.idle_since = (phase == Some(Phase::Idle)).then(|| self.idle_since.unwrap_or(self.last_output_at));
        self.submission.observe(phase);
        self.started = match phase {
            Some(Phase::Working) => true,
            Some(Phase::Loading) => false,
            _ => self.started || self.settled_at().is_some_and(|settled_at| settled_at <= at_ms),
        };
    }

    /// When the idle composer will have stood for [`SETTLE_MS`].
    fn settled_at(&self) -> Option<u64> {
        self.idle_since.map(|since| since.saturating_add(SETTLE_MS))
    }

    fn finished_frame_status(&self, now: u64) -> Status {
        let (rules, screen) = (Rules::of(self.agent), self.terminal.screen());
        let Some(composer) = rules.composer(&screen, self.started) else {
            return rules.judge_dialog(&screen).unwrap_or_else(|| self.unrecognised_status(now));
        };
        let Some(status) = rules.judge_composer(&screen, &composer) else { return self.unrecognised_status(now) };
        let draft = status.draft;
        let mut status = self.submission.amend(status, now);
        if status.state == State::Ready {
            status = self.delay_ready(status, rules.turn_sign(&screen, &composer), now);
        }
        Status { draft, ..status }
    }

    /// Holds `ready` back until the composer and the conversation have both stood for long enough.
    fn delay_ready(&self, ready: Status, sign: TurnSign, now: u64) -> Status {
        let turn = self.turn.after(sign, self.last_output_at, self.started);
        if let Some(quiet_at) = turn.quiet_at().filter(|&quiet_at| now < quiet_at) {
            return Status::new(State::Busy, "conversation-growing", None).until(quiet_at);
        }
        let settled_at = self.settled_at().unwrap_or(self.last_output_at.saturating_add(SETTLE_MS));
        if now >= settled_at {
            return ready;
        }
        let state = if self.started { State::Busy } else { State::Starting };
        Status::new(state, "settling", ready.evidence.line).until(settled_at)
    }

    fn unrecognised_status(&self, now: u64) -> Status {
        match self.first_output_at.map(|first| first.saturating_add(STARTUP_LIMIT_MS)) {
            None => Status::new(State::Starting, "no-output", None),
            Some(limit) if now < limit && !self.started => {
                Status::new(State::Starting, "no-composer", None).until(limit)
            }
            Some(_) => Status::new(State::Unknown, "no-composer", None),
        }
    }
}
