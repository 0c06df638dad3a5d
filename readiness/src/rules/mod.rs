//! From a screen to a verdict. Shape decides the state; wording only names a dialog's reason.
//!
//! Each agent has one module, which [`Rules::of`] selects. This module holds what they share.

mod claude_code;
mod codex;
mod dialog;

use std::hash::{DefaultHasher, Hash, Hasher};

use threadline_core::Agent;

use crate::{
    BlockedReason, State, Status,
    composer::{ComposerView, Recipient, TextField},
    screen::Screen,
    turn::TurnSign,
    typing::Typing,
};

/// The longest screen line given as evidence.
const MAX_EVIDENCE_CHARS: usize = 200;
/// How many lines at the end of the conversation are compared to see whether it has grown.
const COMPARED_LINES: usize = 6;

/// How to read one agent's screen, and how to type into it.
pub(crate) struct Rules {
    /// Finds a composer that has the keyboard, and says what it shows.
    composer: fn(&Screen<'_>) -> Option<Composer>,
    /// Whether a list of completions is open for the word at the cursor.
    completing: fn(&Screen<'_>, &TextField) -> bool,
    /// Whether the screen shows that no turn is running, as opposed to not showing that one is.
    shows_rest: fn(&Screen<'_>, &Composer) -> bool,
    /// Whether the footer could not show its interrupt hint, even if a turn were running.
    hides_hint: fn(&Screen<'_>, &Composer) -> bool,
    /// Whether a line in a field is the agent's placeholder, for terminals that cannot show it dim.
    is_placeholder: fn(&str) -> bool,
    /// Where, in a field's text, a hint starts that the agent has drawn after the draft without making it dim.
    hint_start: fn(&Screen<'_>, &TextField, &str) -> Option<usize>,
    /// The first row of a panel that has taken the composer's place.
    panel: fn(&Screen<'_>) -> Option<u16>,
    /// Whether a row belongs to the conversation or opens a dialog, so that a dialog's text cannot start above it.
    bounds_dialog: fn(&Screen<'_>, u16) -> bool,
    /// Whether the agent hides the cursor only for dialogs.
    hidden_cursor_blocks: bool,
    /// Whether the agent hides the cursor once, at the start, instead of showing or hiding it with every frame.
    pub(crate) hides_cursor_once: bool,
    /// Phrases that name a dialog's reason.
    wording: dialog::Wording,
    pub(crate) typing: Typing,
}

/// A composer that has the keyboard.
#[derive(Clone, Debug)]
pub(crate) struct Composer {
    pub(crate) phase: Phase,
    pub(crate) recipient: Recipient,
    /// The rule that decided, and the row that it matched.
    rule: &'static str,
    row: u16,
    field: TextField,
    /// The conversation ends above this row.
    top: u16,
}

impl Composer {
    fn idle(field: TextField, top: u16) -> Composer {
        Composer {
            phase: Phase::Idle,
            recipient: Recipient::MainAgent,
            rule: "composer",
            row: field.rows.start,
            field,
            top,
        }
    }

    fn in_phase(self, phase: Phase, rule: &'static str, row: u16) -> Composer {
        Composer { phase, rule, row, ..self }
    }

    fn addressed_to(self, recipient: Recipient, rule: &'static str, row: u16) -> Composer {
        Composer { recipient, rule, row, ..self }
    }
}

/// What a composer says about the session behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// The session is still loading, and a dialog may yet replace the composer.
    Loading,
    /// Nothing on the screen shows whether a session has started.
    Unconfirmed,
    /// It is still drawn, but the agent does not hold the terminal.
    Released,
    Working,
    Idle,
}

impl Rules {
    pub(crate) fn of(agent: Agent) -> &'static Rules {
        const RULES: [&Rules; Agent::ALL.len()] = [&claude_code::RULES, &codex::RULES];
        RULES[agent.index()]
    }

    /// The composer, if there is one. `started` says that the session is known to have started.
    pub(crate) fn composer(&self, screen: &Screen<'_>, started: bool) -> Option<Composer> {
        let composer = (self.composer)(screen).filter(|_| screen.announced.blocked().is_none())?;
        Some(match (composer.phase, screen.announced.working()) {
            _ if screen.released => Composer { phase: Phase::Released, ..composer },
            _ if composer.recipient != Recipient::MainAgent => composer,
            (Phase::Unconfirmed, _) if !started => composer,
            (Phase::Unconfirmed | Phase::Idle, Some(rule)) => Composer { phase: Phase::Working, rule, ..composer },
            (Phase::Unconfirmed, None) => Composer { phase: Phase::Idle, ..composer },
            _ => composer,
        })
    }

    /// The composer with what it holds, if there is one.
    pub(crate) fn view(&self, screen: &Screen<'_>, started: bool) -> Option<ComposerView> {
        let Composer { phase, recipient, field, .. } = self.composer(screen, started)?;
        let text = self.draft(screen, &field);
        let completing = !text.is_empty() && (self.completing)(screen, &field);
        Some(ComposerView { phase, text, completing, recipient })
    }

    /// What the screen shows of the turn behind this composer.
    pub(crate) fn turn_sign(&self, screen: &Screen<'_>, composer: &Composer) -> TurnSign {
        match (composer.phase, composer.recipient) {
            (Phase::Working, _) => return TurnSign::Running,
            (Phase::Idle, Recipient::MainAgent) => {}
            _ => return TurnSign::Covered,
        }
        if screen.announced.is_reliable {
            return TurnSign::AnnouncedEnd;
        }
        if (self.completing)(screen, &composer.field) {
            return TurnSign::Covered;
        }
        let mut hasher = DefaultHasher::new();
        let lines = (0..composer.top).rev().map(|row| screen.text(row)).filter(|line| !line.is_empty());
        for line in lines.take(COMPARED_LINES) {
            line.hash(&mut hasher);
        }
        let conversation = hasher.finish();
        if (self.shows_rest)(screen, composer) {
            return TurnSign::Ended { conversation };
        }
        TurnSign::Unclear { conversation, hint_hidden: (self.hides_hint)(screen, composer) }
    }

    /// Whether the screen would look the same if a turn were running, because the interrupt hint is hidden.
    pub(crate) fn may_hide_work(&self, screen: &Screen<'_>) -> bool {
        let sign = self.composer(screen, false).map(|composer| self.turn_sign(screen, &composer));
        matches!(sign, Some(TurnSign::Unclear { hint_hidden: true, .. }))
    }

    /// The status that the screen shows, before any timer. `None` when it is not recognised.
    pub(crate) fn judge(&self, screen: &Screen<'_>, started: bool) -> Option<Status> {
        match self.composer(screen, started) {
            Some(composer) => self.judge_composer(screen, &composer),
            None => self.judge_dialog(screen),
        }
    }

    /// The dialog on a screen that has no composer.
    pub(crate) fn judge_dialog(&self, screen: &Screen<'_>) -> Option<Status> {
        dialog::find(self, screen)
    }

    /// The status that a composer shows, before any timer. `None` when the agent has left it behind.
    pub(crate) fn judge_composer(&self, screen: &Screen<'_>, composer: &Composer) -> Option<Status> {
        let state = match (composer.phase, composer.recipient) {
            (Phase::Released, _) => return None,
            (_, Recipient::HistorySearch | Recipient::Subagent | Recipient::Other) => State::Blocked,
            (Phase::Loading | Phase::Unconfirmed, _) => State::Starting,
            (Phase::Working, _) => State::Busy,
            (Phase::Idle, Recipient::Shell) => State::Unknown,
            (Phase::Idle, Recipient::MainAgent) => State::Ready,
        };
        let mut status = Status::new(state, composer.rule, Some(excerpt(screen.text(composer.row))));
        status.reason = (state == State::Blocked).then_some(BlockedReason::Other);
        status.draft = !self.draft(screen, &composer.field).is_empty();
        Some(status)
    }

    fn draft(&self, screen: &Screen<'_>, field: &TextField) -> String {
        let mut text = field.text(screen);
        if let Some(start) = (self.hint_start)(screen, field, &text) {
            text.truncate(start);
        }
        let could_be_placeholder = field.has_cursor_at_start(screen) || !field.has_cursor(screen);
        if could_be_placeholder && (self.is_placeholder)(&text) { String::new() } else { text }
    }

    /// A start-up dialog whose wording is known, for a tail that has lost its shape.
    pub(crate) fn judge_wording(&self, screen: &Screen<'_>) -> Option<Status> {
        dialog::by_wording(self, screen)
    }
}

fn excerpt(line: &str) -> String {
    line.chars().take(MAX_EVIDENCE_CHARS).collect()
}

/// Whether a line offers a key to interrupt the turn. Narrow terminals cut it short, as in `esc to in…`.
fn offers_interrupt(line: &str) -> bool {
    line.contains("to interr") || line.contains("sc to in") || line.contains("sc to i…")
}

/// Whether a line says how long a finished turn took, as in `Worked for 5s`. `Waiting for 2 agents` does not.
fn is_turn_summary(line: &str) -> bool {
    let Some((verb, rest)) = line.split_once(" for ") else { return false };
    let is_past = !verb.contains([' ', '…', ':']) && !verb.ends_with("ing");
    is_past && rest.starts_with(|c: char| c.is_ascii_digit() || c == '<')
}

/// Whether text starts with a time such as `4s` or `1m 03s`.
fn starts_with_duration(text: &str) -> bool {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let after = unit.strip_prefix(['h', 'm', 's']);
    unit.len() < text.len() && after.is_some_and(|after| !after.starts_with(char::is_alphanumeric))
}
