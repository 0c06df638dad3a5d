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
/// How many rows of the header, under its first, may say that the session is loading.
const HEADER_ROWS: u16 = 3;

fn composer(screen: &Screen<'_>) -> Option<Composer> {
    if !screen.cursor_visible || screen.cursor_col == 0 {
        return None;
    }
    let marked = (0..=screen.cursor_row).rfind(|&row| screen.margin(row) != ' ')?;
    let row = match screen.margin(marked) {
        '›' | '»' => marked,
        BAR => (0..marked).rfind(|&row| screen.margin(row) != BAR).map_or(0, |above| above + 1),
        _ => return None,
    };

    let mut has_session = false;
    for (row, line) in screen.footer(screen.cursor_row) {
        if line.starts_with("Waiting for start") {
            return Some(Composer { phase: Phase::Loading, rule: "waiting-for-startup", row });
        }
        if dialog::takes_keys(&line) {
            return None;
        }
        has_session |= names_session(&line);
    }
    Some(if let Some(row) = status_line(screen, row) {
        Composer { phase: Phase::Working, rule: "status-line", row }
    } else if has_session {
        Composer { phase: Phase::Idle, rule: "composer", row }
    } else if let Some(row) = loading_header(screen, row) {
        Composer { phase: Phase::Loading, rule: "loading-header", row }
    } else if dialog::takes_keys(&screen.text(row)) {
        return None;
    } else {
        Composer { phase: Phase::Unconfirmed, rule: "composer-without-model-line", row }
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

/// The row under `>_ OpenAI Codex` that says `loading` or `Resuming session…`. A header with conversation under it
/// is history.
fn loading_header(screen: &Screen<'_>, composer: u16) -> Option<u16> {
    let mut above = (0..composer).rev().take_while(|&row| screen.margin(row) != '›');
    let header = above.find(|&row| screen.at(row, 2) == '>' && screen.at(row, 3) == '_')?;
    (header + 1..composer.min(header + 1 + HEADER_ROWS)).find(|&row| {
        let line = screen.text(row);
        line.ends_with("ing session…") || line.split(' ').any(|word| word == "loading")
    })
}

/// The status line's row. Only its details and queued prompts lie between it and the composer.
fn status_line(screen: &Screen<'_>, composer: u16) -> Option<u16> {
    // It starts in the margin, except in early versions, where it is simply the nearest line.
    let (indent, candidates) = if screen.margin(composer) == BAR { (2, 1) } else { (0, 2) };
    let starts_item =
        |&row: &u16| (0..=indent).map(|col| screen.at(row, col)).find(|&c| c != ' ').is_some_and(|c| c != '↳');
    (0..composer).rev().filter(starts_item).take(candidates).find(|&row| is_status_line(&screen.text(row)))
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
