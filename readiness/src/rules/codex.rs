//! Codex. The cursor is visible only in the composer, which stays while the agent works:
//!
//! ```text
//! • Working (3s • esc to interrupt)   the status line, while working
//!
//! › a draft, on one row or many       `▌` on every row in early versions
//!
//!   gpt-5.5 default · ~/work/app      the footer, which names the session once there is one
//! ```

use super::{Composer, Phase, Rules, dialog, offers_interrupt};
use crate::{
    BlockedReason::{Auth, FirstRun, Other, Permission, Trust},
    screen::Screen,
};

pub(super) static RULES: Rules = Rules {
    composer,
    bounds_dialog: |screen, row| {
        let above_early_dialog = screen.margin(row) != BAR && screen.margin(row + 1) == BAR;
        above_early_dialog || matches!(screen.margin(row), '•' | '◦' | '›' | '■' | '✔' | '─')
    },
    hidden_cursor_blocks: true,
    // Dialogs that show a command, a patch, a question or a title come first, because those can say anything.
    wording: &[
        (Other, &["previous session", "to search", "submit answer", "select model", "select approval", "update now"]),
        (Permission, &["would you like to run", "would you like to make", "tell codex what", "provide feedback"]),
        (Permission, &["don't ask again", "allow command", "apply changes?", "implement this plan"]),
        (Trust, &["trust", "this folder", "hooks need", "you are running codex in", "you are in "]),
        (FirstRun, &["new model", "existing model", "an upgrade", "introducing", " meet ", "before you start"]),
        (Auth, &["sign in", "signing in", "signed in", "log in", "login", "api key", "api_key", "device code"]),
        (Permission, &["yes, proceed", "approve", " allow ", " grant "]),
        (FirstRun, &["welcome to"]),
    ],
};

/// The left edge of the composer, and of dialogs, in early versions.
const BAR: char = '▌';
/// How many rows under the cursor are read.
const FOOTER_ROWS: usize = 12;
/// The header and the status line are found by their first few columns.
const LABEL_COLS: u16 = 8;

fn composer(screen: &Screen<'_>) -> Option<Composer> {
    let in_margin = |row: &u16| screen.margin(*row) != ' ';
    let marked = (0..=screen.cursor_row).rfind(in_margin).filter(|_| screen.cursor_visible && screen.cursor_col > 0)?;
    let prompt = screen.margin(marked);
    let row = match prompt {
        '›' | '»' | '❯' => marked,
        BAR => (0..marked).rfind(|&row| screen.margin(row) != BAR).map_or(0, |above| above + 1),
        _ => return None,
    };
    if screen.announced.title.contains("] Action Required") {
        return None;
    }

    let mut has_session = false;
    for row in (screen.cursor_row + 1..screen.rows).take(FOOTER_ROWS) {
        let line = screen.text(row);
        if dialog::takes_keys(&line) {
            return None;
        }
        has_session |= names_session(&line);
    }
    if let Some(row) = status_line(screen, row) {
        return Some(Composer { phase: Phase::Working, rule: "status-line", row });
    }
    Some(match (has_session, loading_header(screen, row)) {
        (true, _) => Composer { phase: Phase::Idle, rule: "composer", row },
        (false, Some(row)) => Composer { phase: Phase::Loading, rule: "loading-header", row },
        (false, None) => Composer { phase: Phase::Unconfirmed, rule: "composer-without-model-line", row },
    })
}

/// Whether a footer line shows a model, a directory, the context left or the early versions' send key. The composer
/// that is drawn before the trust dialog has none of them.
fn names_session(line: &str) -> bool {
    let is_directory = |word: &str| word.starts_with(['~', '/']) && word != "/" || word.contains(":\\");
    let is_model = |word: &str| word.contains('-') && word.contains(|c: char| c.is_ascii_digit());
    line.contains("⏎ send")
        || line.contains("Enter to send")
        || line.split_ascii_whitespace().any(|word| word.ends_with('%') || is_model(word) || is_directory(word))
}

/// The header's row, while it says `loading` in place of a directory or a model.
fn loading_header(screen: &Screen<'_>, composer: u16) -> Option<u16> {
    let mut labelled = (0..composer).filter(|&row| (0..LABEL_COLS).any(|col| matches!(screen.at(row, col), 'l' | 'm')));
    labelled.rfind(|&row| screen.text(row).trim_start_matches("model:").split_whitespace().next() == Some("loading"))
}

/// The status line's row. Only its details and queued prompts lie between it and the composer.
fn status_line(screen: &Screen<'_>, composer: u16) -> Option<u16> {
    let starts_item = |&row: &u16| {
        let is_queued = screen.at(row, 1) == '↳';
        (screen.margin(row) != ' ' || screen.at(row, 1) != ' ') && !is_queued
    };
    (0..composer).rev().filter(starts_item).take(2).find(|&row| is_status_line(&screen.text(row)))
}

/// A label, then the time so far in brackets: `Working (3s • esc to interrupt)`, perhaps cut short. A reply that
/// quotes this goes on after the bracket.
fn is_status_line(line: &str) -> bool {
    line.match_indices('(').any(|(open, _)| {
        let (inside, after) = line[open + 1..].split_once(')').unwrap_or((&line[open + 1..], ""));
        let timed = inside.starts_with(|c: char| c.is_ascii_digit()) && inside.contains("s •");
        (timed || offers_interrupt(inside)) && (after.is_empty() || after.starts_with(" ·"))
    })
}
