//! From a screen to a verdict. Shape decides the state; wording only names a dialog's reason.
//!
//! Each agent has one file of rules. This one holds what they share.

mod claude_code;
mod codex;
mod dialog;

use threadline_core::Agent;

use crate::{
    State, Status,
    composer::{ComposerView, Target},
    screen::Screen,
};

/// The longest screen line given as evidence.
const MAX_EVIDENCE_CHARS: usize = 200;

/// How to read one agent's screen.
pub(crate) struct Rules {
    /// Finds a composer that has the keyboard, and says what it shows.
    composer: fn(&Screen<'_>) -> Option<Composer>,
    /// Whether a row belongs to the conversation or opens a dialog, so that a dialog's text cannot start above it.
    bounds_dialog: fn(&Screen<'_>, u16) -> bool,
    /// Whether the agent hides the cursor only for dialogs.
    hidden_cursor_blocks: bool,
    /// Phrases that name a dialog's reason.
    wording: dialog::Wording,
}

/// A composer that has the keyboard.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Composer {
    pub(crate) phase: Phase,
    rule: &'static str,
    row: u16,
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
        match agent {
            Agent::ClaudeCode => &claude_code::RULES,
            Agent::Codex => &codex::RULES,
        }
    }

    /// The composer, if there is one. `started` says that the session is known to have started.
    pub(crate) fn composer(&self, screen: &Screen<'_>, started: bool) -> Option<Composer> {
        let composer = (self.composer)(screen).filter(|_| screen.announced.blocked().is_none())?;
        Some(match (composer.phase, screen.announced.working()) {
            _ if screen.released => Composer { phase: Phase::Released, ..composer },
            (Phase::Unconfirmed, _) if !started => composer,
            (Phase::Unconfirmed | Phase::Idle, Some(rule)) => Composer { phase: Phase::Working, rule, ..composer },
            (Phase::Unconfirmed, None) => Composer { phase: Phase::Idle, ..composer },
            _ => composer,
        })
    }

    /// The composer with what it holds, if there is one.
    pub(crate) fn view(&self, screen: &Screen<'_>, started: bool) -> Option<ComposerView> {
        let phase = self.composer(screen, started)?.phase;
        // A placeholder lies after the cursor.
        let first = (0..=screen.cursor_row).rfind(|&row| screen.margin(row) != ' ').unwrap_or(screen.cursor_row);
        let row_text = |row| {
            let end = if row == screen.cursor_row { screen.cursor_col } else { screen.cols };
            let cells: String = (2..end).map(|col| screen.at(row, col)).collect();
            cells.trim_end().to_owned()
        };
        let rows: Vec<String> = (first..=screen.cursor_row).map(row_text).collect();
        Some(ComposerView { phase, text: rows.join("\n"), completing: false, target: Target::MainAgent })
    }

    /// The status that the screen shows, before any timer. `None` when it is not recognised.
    pub(crate) fn judge(&self, screen: &Screen<'_>, started: bool) -> Option<Status> {
        let Some(Composer { phase, rule, row }) = self.composer(screen, started) else {
            return dialog::find(self, screen);
        };
        let state = match phase {
            Phase::Loading | Phase::Unconfirmed => State::Starting,
            Phase::Released => return None,
            Phase::Working => State::Busy,
            Phase::Idle => State::Ready,
        };
        Some(Status::new(state, rule, Some(excerpt(&screen.text(row)))))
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
