//! Codex. The cursor is visible only in the composer, which stays while the agent works:
//!
//! ```text
//! • Working (3s • esc to interrupt)   the status line, while working
//!
//! › a draft, on one row or many       `▌` on every row in early versions
//!
//!   gpt-5.5 default · ~/work/app      the footer, which names the session once there is one
//! ```

use super::{Composer, Phase, Rules, dialog, is_turn_summary, offers_interrupt, starts_with_duration};
use crate::{
    BlockedReason::{Auth, FirstRun, Other, Permission, Trust},
    composer::{Recipient, TextField, is_decoration},
    screen::Screen,
    typing::Typing,
};

pub(super) static RULES: Rules = Rules {
    composer,
    completing,
    shows_rest,
    hides_hint: |_, _| false,
    is_placeholder: |text| text == "Ask Codex to do anything",
    hint_start: |_, _, _| None,
    panel: |_| None,
    bounds_dialog: |screen, row| {
        let above_early_dialog = screen.margin(row) != BAR && screen.margin(row + 1) == BAR;
        above_early_dialog || matches!(screen.margin(row), '•' | '◦' | '›' | '■' | '✔' | '─')
    },
    hidden_cursor_blocks: true,
    hides_cursor_once: false,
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
    typing: Typing {
        // `@` lists files, `$` skills and `/` commands.
        enter_triggers: &['@', '$', '/'],
        exit_words: &[],
        paste_labels: &["[PastedContent", "[Image#"],
        list_pointer: '›',
        unknown_command: ("Unrecognized command '", "'"),
        queue_key: Some(("tab to queue", "\t")),
    },
};

/// The left edge of the composer, and of dialogs, in early versions.
const BAR: char = '▌';
/// How many rows of the header, under its first, may say that the session is loading.
const HEADER_ROWS: u16 = 3;
/// How many rows above the composer are searched for the end of a completion list. Descriptions wrap.
const LIST_ROWS: usize = 5;

fn composer(screen: &Screen<'_>) -> Option<Composer> {
    if !screen.cursor_visible || screen.cursor_col == 0 {
        return None;
    }
    if is_history_search(screen) {
        return history_search(screen);
    }
    let marked = (0..=screen.cursor_row).rfind(|&row| margin(screen, row) != ' ')?;
    let field = match screen.margin(marked) {
        // An earlier prompt has the same mark, but dim.
        '›' | '»' | '!' if !screen.is_dim(marked, 0) => {
            TextField::new(marked..draft_end(screen, marked), 2..screen.cols)
        }
        BAR => barred_field(screen, marked),
        _ => return None,
    };
    let row = field.rows.start;
    let footer = footer(screen, &field);
    let is_ruled = row > 0 && screen.margin(row - 1) == '─' && screen.margin(field.rows.end) == '─';
    // The row above the composer is its edge or its padding.
    let composer = Composer::idle(field, row.saturating_sub(1));

    if let Some((row, _)) = footer.iter().find(|(_, line)| line.starts_with("Waiting for start")) {
        return Some(composer.in_phase(Phase::Loading, "waiting-for-startup", *row));
    }
    // The help panel and completion lists offer a key to close them, and leave the composer live.
    let takes_keys = footer.iter().any(|(_, line)| dialog::takes_keys(line) && !line.starts_with('?'));
    if takes_keys && !completing(screen, &composer.field) {
        return None;
    }
    // A configured status line can say anything. It has a row of its own above the hints, and comes with the session.
    let has_session = footer.len() > 1 || footer.iter().any(|(_, line)| names_session(line));
    let hint = footer.iter().find(|(_, line)| offers_interrupt(line) || line.contains("to queue"));

    let composer = if let Some(row) = status_line(screen, row, is_ruled) {
        composer.in_phase(Phase::Working, "status-line", row)
    } else if let Some((row, _)) = hint {
        composer.in_phase(Phase::Working, "interrupt-hint", *row)
    } else if has_session {
        composer
    } else if let Some(row) = loading_header(screen, row) {
        composer.in_phase(Phase::Loading, "loading-header", row)
    } else if dialog::takes_keys(screen.text(row)) {
        return None;
    } else {
        composer.in_phase(Phase::Unconfirmed, "composer-without-model-line", row)
    };
    // Early versions keep `›` in shell mode, and run a draft that starts with `!`.
    let is_shell = screen.margin(row) == '!' || screen.at(row, composer.field.cols.start) == '!';
    Some(if is_shell { composer.addressed_to(Recipient::Shell, "shell-mode", row) } else { composer })
}

/// The mark in a row's first column.
fn margin(screen: &Screen<'_>, row: u16) -> char {
    Some(screen.margin(row)).filter(|&c| !is_decoration(c)).unwrap_or(' ')
}

fn is_blank(screen: &Screen<'_>, row: u16) -> bool {
    is_blank_line(screen.text(row))
}

fn is_blank_line(line: &str) -> bool {
    line.chars().all(|c| c == ' ' || is_decoration(c))
}

/// Whether the cursor is after a label such as `reverse-i-search:` in the footer. A draft is never dim.
fn is_history_search(screen: &Screen<'_>) -> bool {
    let row = screen.cursor_row;
    let is_footer = screen.margin(row) == ' ' && (screen.is_dim(row, 2) || !screen.styled);
    is_footer && screen.text(row).split(' ').next().is_some_and(|label| label.ends_with("search:"))
}

/// The composer above a history search, which shows the match.
fn history_search(screen: &Screen<'_>) -> Option<Composer> {
    let row = (0..screen.cursor_row).rfind(|&row| matches!(screen.margin(row), '›' | '»' | '!'))?;
    let composer = Composer::idle(TextField::new(row..row + 1, 2..screen.cols), row);
    Some(composer.addressed_to(Recipient::HistorySearch, "history-search", screen.cursor_row))
}

/// The composer of early versions: the rows around this one that have a bar.
fn barred_field(screen: &Screen<'_>, marked: u16) -> TextField {
    let start = (0..marked).rfind(|&row| screen.margin(row) != BAR).map_or(0, |above| above + 1);
    let end = (screen.cursor_row + 1..screen.rows).find(|&row| screen.margin(row) != BAR).unwrap_or(screen.rows);
    TextField::new(start..end, 1..screen.cols)
}

/// The row after a draft. It may go on under the cursor, as far as a rule or the blank row before the footer.
fn draft_end(screen: &Screen<'_>, first: u16) -> u16 {
    let after_cursor = screen.cursor_row + 1;
    let is_ruled = first > 0 && screen.margin(first - 1) == '─';
    let mut end = after_cursor;
    let mut blanks = 0;
    for row in after_cursor..screen.rows {
        match margin(screen, row) {
            '─' if is_ruled => return row,
            ' ' if is_blank(screen, row) => blanks += 1,
            ' ' => {
                if blanks > 0 {
                    end = row - blanks;
                }
                blanks = 0;
            }
            _ => break,
        }
        if blanks > 2 {
            break;
        }
    }
    end
}

/// The lines of the footer, without the composer's lower rule and a multiplexer's bars.
fn footer<'a>(screen: &Screen<'a>, field: &TextField) -> Vec<(u16, &'a str)> {
    let above = if screen.margin(field.rows.end) == '─' { field.rows.end } else { field.rows.end - 1 };
    let is_early = screen.margin(field.rows.start) == BAR;
    let mut lines = Vec::new();
    for (row, line) in screen.footer(above) {
        let is_indented = margin(screen, row) == ' ' && screen.at(row, 1) == ' ';
        if is_blank_line(line) {
            continue;
        }
        if !is_indented && !is_early {
            break;
        }
        // The hints are the footer's last line.
        let is_last = line.contains("for shortcuts");
        lines.push((row, line));
        if is_last {
            break;
        }
    }
    lines
}

/// The list is above the composer, or in early versions in the footer's place.
fn completing(screen: &Screen<'_>, field: &TextField) -> bool {
    let word = field.word_at_cursor(screen);
    if !word.starts_with(['/', '@', '$']) {
        return false;
    }
    let is_list = |line: &str| {
        let is_command = line.trim_start_matches(['›', ' ']).starts_with('/') && line.contains("  ");
        let offers_insert = line.contains(" insert") && line.contains("esc");
        word.starts_with('/') && is_command || offers_insert || line == "no matches"
    };
    let mut above = (0..field.rows.start).rev().take(LIST_ROWS);
    if above.any(|row| is_list(screen.text(row))) {
        return true;
    }
    // An early list of files has no hint, and is known by its matches.
    let query = word.strip_prefix('@').filter(|query| !query.is_empty()).map(str::to_lowercase);
    let is_match =
        |line: &str| !line.contains(' ') && query.as_ref().is_some_and(|query| line.to_lowercase().contains(query));
    footer(screen, field).iter().any(|(_, line)| is_list(line) || is_match(line))
}

/// Whether the conversation ends in a turn's summary, an error or the session's header.
fn shows_rest(screen: &Screen<'_>, composer: &Composer) -> bool {
    // Early versions keep the status line for the whole turn.
    if screen.margin(composer.field.rows.start) == BAR {
        return true;
    }
    let Some(last) = (0..composer.top).rfind(|&row| !is_blank(screen, row)) else { return true };
    // A summary in a rule comes before the turn's last reply, so it does not count.
    if screen.margin(last) == ' ' && is_turn_summary(screen.text(last)) {
        return true;
    }
    let starts_item = |&row: &u16| matches!(screen.margin(row), '•' | '›' | '■') || is_header(screen, row);
    (0..=last).rfind(starts_item).is_some_and(|row| screen.margin(row) == '■' || is_header(screen, row))
}

/// Whether a row is `>_ OpenAI Codex`.
fn is_header(screen: &Screen<'_>, row: u16) -> bool {
    screen.at(row, 2) == '>' && screen.at(row, 3) == '_'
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
    let header = above.find(|&row| is_header(screen, row))?;
    (header + 1..composer.min(header + 1 + HEADER_ROWS)).find(|&row| {
        let line = screen.text(row);
        line.ends_with("ing session…") || line.split(' ').any(|word| word == "loading")
    })
}

/// The status line's row. Only its details and panels of waiting messages lie between it and the composer.
fn status_line(screen: &Screen<'_>, composer: u16, is_ruled: bool) -> Option<u16> {
    // It starts in the margin, except in early versions, where it is simply the nearest line.
    let (indent, mut candidates) = if screen.margin(composer) == BAR { (2, 1) } else { (0, 2) };
    let mut has_message = false;
    for row in (0..composer - u16::from(is_ruled)).rev() {
        let first = (0..=2).map(|col| (col, screen.at(row, col))).find(|&(_, c)| c != ' ' && !is_decoration(c));
        match first {
            Some((_, '↳')) => has_message = true,
            // A status line is never above a turn's summary.
            Some((2, 'W')) if screen.text(row).starts_with("Worked for ") => return None,
            Some((col, mark)) if col <= indent => {
                // `›` starts a person's earlier prompt, which can say anything.
                if mark != '›' && is_status_line(screen.text(row)) {
                    return Some(row);
                }
                if !has_message {
                    candidates -= 1;
                }
                has_message = false;
            }
            _ => {}
        }
        if candidates == 0 {
            break;
        }
    }
    None
}

/// A label, then the time so far in brackets: `Working (3s • esc to interrupt)`, perhaps cut short, or `Working (3s)`
/// if no key interrupts. A reply that quotes this goes on after the bracket.
fn is_status_line(line: &str) -> bool {
    let verb = line.trim_start_matches(['•', '◦', ' ']).split(' ').next().unwrap_or_default();
    line.match_indices('(').any(|(open, _)| {
        let (inside, after) = line[open + 1..].split_once(')').unwrap_or((&line[open + 1..], ""));
        let is_ongoing = inside.contains("s •") || verb.trim_end_matches('.').ends_with("ing");
        let timed = starts_with_duration(inside) && is_ongoing;
        (timed || offers_interrupt(inside)) && (after.is_empty() || after.starts_with(" ·"))
    })
}
