//! Claude Code. Every dialog removes the composer, which stays while the agent works:
//!
//! ```text
//! ✻ Pondering… (esc to interrupt)     the spinner, while working
//! ────────────────────────────────    a box in early versions
//! ❯ a draft, on one row or many
//! ────────────────────────────────
//!   ? for shortcuts                   the footer, always indented
//! ```
//!
//! The screen-reader mode has no rules and no marks. Its last rows are the footer and then `$`, with the draft.

use super::{Composer, Phase, Rules, dialog, is_turn_summary, offers_interrupt, starts_with_duration};
use crate::{
    BlockedReason::{Auth, FirstRun, Other, Permission, Trust},
    composer::{Recipient, TextField},
    screen::Screen,
    typing::{self, Typing},
};

pub(super) static RULES: Rules = Rules {
    composer,
    completing,
    shows_rest,
    hides_hint,
    is_placeholder: |text| ["Try \"", "Press up to edit", "Message @"].iter().any(|start| text.starts_with(start)),
    hint_start,
    panel,
    bounds_dialog: |screen, row| matches!(screen.margin(row), '─' | '▔' | '╭' | '●' | '⏺' | '>' | '❯'),
    hidden_cursor_blocks: false,
    hides_cursor_once: true,
    // Dialogs that show a command, a plan, a question or a title come first, because those can say anything.
    wording: &[
        (Other, &["type something", "chat about this", "☐", "resume session", "select model", "to search"]),
        (Other, &["for more help:", "session id:", "showing detailed transcript"]),
        (Permission, &["to proceed?", "don't ask again", "tell claude what", "do you want to make", "ready to code?"]),
        (FirstRun, &["security notes", "make mistakes", "only use it with code", "terminal setup"]),
        (FirstRun, &["text style", "dark mode", "light mode", "function greet()", "syntax highlighting"]),
        (Trust, &["you trust", "i trust", "trust this", "safety check", "work in this folder", "ready to code here"]),
        (Permission, &["bypass permissions", "do you want to allow", "do you want to create"]),
        (Other, &["settings error", "invalid settings", "configuration error", "manage mcp"]),
        (Trust, &["trust", "mcp server"]),
        (Auth, &["login", "log in", "sign in", "api key", "paste code", "oauth", "authenticat"]),
        (Permission, &["permission", "approve", " allow ", "auto mode"]),
        (FirstRun, &["welcome to", "get started", "theme"]),
    ],
    typing: Typing {
        // `@` lists files, `:` emoji and `/` commands. Enter after `\` adds a line.
        enter_triggers: &['@', ':', '/', '\\'],
        exit_words: &["exit", "quit", ":q", ":q!", ":wq", ":wq!"],
        paste_labels: &["[Pastedtext#", "[...Truncatedtext#", "[Image#"],
        list_pointer: '❯',
        unknown_command: ("Unknown command: ", "\n"),
        queue_key: None,
    },
};

const SPINNER: [char; 7] = ['·', '✢', '✳', '✶', '✻', '✽', '*'];
/// What starts a reply or a tool call, on macOS and elsewhere.
const REPLY: [char; 2] = ['⏺', '●'];
/// What starts a prompt, in the composer and in the conversation. `!` starts a shell command, and `#` a memory.
const PROMPT: [char; 4] = ['❯', '>', '!', '#'];
/// What starts an error that ended a turn, and the last row of the banner that opens a session.
const AT_REST: [char; 3] = ['∷', '▝', '╰'];
/// The prompt of the screen-reader mode.
const PLAIN_PROMPT: char = '$';
/// How many rows above that prompt may hold the footer. Notices can lie between.
const PLAIN_FOOTER_ROWS: usize = 5;
/// How many rows above the composer are searched for an entry of a completion list. Descriptions wrap.
const LIST_ROWS: usize = 4;

fn composer(screen: &Screen<'_>) -> Option<Composer> {
    ruled_composer(screen).or_else(|| plain_composer(screen))
}

fn ruled_composer(screen: &Screen<'_>) -> Option<Composer> {
    let field = field_with_cursor(screen).or_else(|| field_without_cursor(screen))?;
    let row = field.rows.start;
    let prompt = screen.at(row, field.cols.start - 2);
    let footer = footer(screen, &field);
    // The row above the upper rule is blank or holds a passing notice.
    let composer = Composer::idle(field, row.saturating_sub(2));

    if let Some((row, _)) = footer.iter().find(|(_, line)| is_history_search(line)) {
        return Some(composer.addressed_to(Recipient::HistorySearch, "history-search", *row));
    }
    // A custom status line can say anything. It lies above the mode's line, and counts only if the cursor is elsewhere.
    let mode = footer.iter().rposition(|(_, line)| names_mode(line)).filter(|_| composer.field.has_cursor(screen));
    let skipped = mode.unwrap_or(0);
    if footer[skipped..].iter().any(|(_, line)| dialog::takes_keys(line)) {
        return None;
    }
    if screen.cursor_col > 0 && is_in_footer_field(screen, &footer) {
        return Some(composer.addressed_to(Recipient::Other, "cursor-elsewhere", screen.cursor_row));
    }

    let hint = footer[skipped..].iter().rfind(|(_, line)| offers_interrupt(line));
    let composer = if let Some((row, _)) = hint {
        composer.in_phase(Phase::Working, "interrupt-hint", *row)
    } else if let Some(row) = spinner(screen, &composer) {
        composer.in_phase(Phase::Working, "spinner", row)
    } else {
        composer
    };
    Some(match prompt {
        '!' => composer.addressed_to(Recipient::Shell, "shell-mode", row),
        '#' => composer.addressed_to(Recipient::Other, "memory-mode", row),
        _ if is_subagent_view(screen, &composer.field, &footer) => {
            composer.addressed_to(Recipient::Subagent, "subagent-view", row)
        }
        _ => composer,
    })
}

/// The composer that the cursor is in. What lies under it, such as a multiplexer's status bar, does not matter.
fn field_with_cursor(screen: &Screen<'_>) -> Option<TextField> {
    let bottom = (screen.cursor_row + 1..screen.rows).find(|&row| matches!(screen.margin(row), '─' | '╰'))?;
    field_above(screen, bottom).filter(|field| field.has_cursor(screen))
}

/// The composer of the versions that hide the cursor and park it under what they draw.
fn field_without_cursor(screen: &Screen<'_>) -> Option<TextField> {
    let is_shown_elsewhere = screen.cursor_visible && !is_history_search(screen.text(screen.cursor_row));
    if is_shown_elsewhere || screen.at(screen.cursor_row, screen.cursor_col) == '❯' {
        return None;
    }
    // The lowest thing in the margin must be the composer. Anything under it is a dialog or a shell, unless it is
    // also under the parked cursor, where only a multiplexer draws.
    let lowest_above = |end: u16| (0..end).rfind(|&row| screen.margin(row) != ' ' && !is_spilled_text(screen, row));
    let is_parked = screen.cursor_col == 0 && screen.margin(screen.cursor_row) == ' ';
    let above_cursor = lowest_above(screen.cursor_row).filter(|_| is_parked);
    [lowest_above(screen.rows), above_cursor].into_iter().flatten().find_map(|bottom| field_above(screen, bottom))
}

/// The composer whose lower edge is this row.
fn field_above(screen: &Screen<'_>, bottom: u16) -> Option<TextField> {
    let end = screen.end(bottom)?;
    // A session's name can fill the upper rule, all but its last column.
    let is_upper_rule = |row| screen.end(row) == Some(end) && (screen.margin(row) == '─' || screen.at(row, end) == '─');
    let (row, cols) = match screen.margin(bottom) {
        '─' => {
            let mut rows = (1..bottom).rev().take_while(|&row| screen.margin(row) != '─');
            (rows.find(|&row| screen.margin(row) != ' ' && is_upper_rule(row - 1))?, 2..end + 1)
        }
        '╰' => {
            let top = (0..bottom).rfind(|&row| screen.margin(row) != '│')?;
            if screen.margin(top) != '╭' || screen.end(top) != Some(end) {
                return None;
            }
            (top + 1, 4..end)
        }
        _ => return None,
    };
    let has_prompt = PROMPT.contains(&screen.at(row, cols.start - 2)) && screen.at(row, cols.start - 1) == ' ';
    has_prompt.then_some(TextField::new(row..bottom, cols))
}

/// Whether a row is in the margin only because a long line wrapped.
fn is_spilled_text(screen: &Screen<'_>, row: u16) -> bool {
    screen.continues(row) && !matches!(screen.margin(row), '─' | '╰') && !matches!(screen.margin(row - 1), '─' | '╰')
}

/// The lines of the footer, without a multiplexer's bars.
fn footer<'a>(screen: &Screen<'a>, field: &TextField) -> Vec<(u16, &'a str)> {
    let is_indented = |row| screen.margin(row) == ' ' || is_spilled_text(screen, row) && row + 1 < screen.rows;
    let rows = screen.footer(field.rows.end).take_while(|(row, _)| is_indented(*row));
    rows.filter(|(_, line)| !line.is_empty()).collect()
}

fn is_history_search(line: &str) -> bool {
    line.starts_with("search prompts:") || line.starts_with("no matching prompt:")
}

/// Whether the cursor is in a labelled text field in the footer.
fn is_in_footer_field(screen: &Screen<'_>, footer: &[(u16, &str)]) -> bool {
    let is_in_footer = footer.iter().any(|(row, _)| *row == screen.cursor_row);
    is_in_footer && (0..screen.cursor_col).any(|col| screen.at(screen.cursor_row, col) == ':')
}

/// Whether the placeholder names a subagent, or the footer's list of agents has another than `main` selected.
fn is_subagent_view(screen: &Screen<'_>, field: &TextField, footer: &[(u16, &str)]) -> bool {
    let names_subagent = field.has_cursor_at_start(screen) && screen.text(field.rows.start).contains(" Message @");
    names_subagent || footer.iter().any(|(_, line)| line.trim_start_matches(['❯', ' ']).starts_with("◯ main"))
}

/// Whether a line names the permission mode, as in `auto mode on`.
fn names_mode(line: &str) -> bool {
    ["mode on", "edits on", "permissions on", "ask on"].iter().any(|mode| line.contains(mode))
}

/// The composer of the screen-reader mode. It has the footer above it, or the size of a completion list under it.
fn plain_composer(screen: &Screen<'_>) -> Option<Composer> {
    let field = plain_field(screen)?;
    let row = field.rows.start;
    let mut above = (0..row).rev().take(PLAIN_FOOTER_ROWS).take_while(|&row| screen.margin(row) != PLAIN_PROMPT);
    let Some(footer_row) = above.find(|&row| names_mode(screen.text(row))) else {
        return completing(screen, &field).then(|| Composer::idle(field, row));
    };
    let composer = Composer::idle(field, footer_row);
    let footer: Vec<&str> = (footer_row..row).map(|row| screen.text(row)).collect();
    let footer = footer.join(" ");
    let last = footer_row.saturating_sub(1);
    Some(if is_history_search(&footer) {
        composer.addressed_to(Recipient::HistorySearch, "history-search", footer_row)
    } else if offers_interrupt(&footer) {
        composer.in_phase(Phase::Working, "interrupt-hint", footer_row)
    } else if is_spinner_label(screen.text(last)) {
        composer.in_phase(Phase::Working, "spinner", last)
    } else {
        composer
    })
}

/// The rows from `$` to the cursor. Unlike a shell's prompt, `$` has the cursor right after it, or two blanks and text.
fn plain_field(screen: &Screen<'_>) -> Option<TextField> {
    let (cursor_row, cursor_col) = (screen.cursor_row, screen.cursor_col);
    let row = (1..=cursor_row).rfind(|&row| screen.margin(row) == PLAIN_PROMPT).filter(|_| screen.cursor_visible)?;
    let has_shape = match screen.end(row) {
        Some(0) => (cursor_row, cursor_col) == (row, 1),
        _ => screen.at(row, 1) == ' ' && screen.at(row, 2) == ' ',
    };
    // A draft's later rows are not indented, so they could be a dialog, or a shell under an agent that has died.
    let has_dialog = (row + 1..=cursor_row).any(|row| dialog::takes_keys(screen.text(row)));
    let is_after_shell_prompt = cursor_row > row
        && screen.at(cursor_row, cursor_col.saturating_sub(1)) == ' '
        && matches!(screen.at(cursor_row, cursor_col.saturating_sub(2)), '$' | '#' | '%' | '>' | '❯');
    let field = TextField { wrap_col: 0, ..TextField::new(row..cursor_row + 1, 3..screen.cols) };
    (has_shape && !has_dialog && !is_after_shell_prompt).then_some(field)
}

fn is_plain(screen: &Screen<'_>, field: &TextField) -> bool {
    screen.margin(field.rows.start) == PLAIN_PROMPT
}

/// The rows that start an item of the conversation, last first, each with its mark.
fn marks(screen: &Screen<'_>, composer: &Composer) -> impl Iterator<Item = (u16, char)> {
    let is_mark = |c| SPINNER.contains(&c) || REPLY.contains(&c) || PROMPT.contains(&c) || AT_REST.contains(&c);
    let rows = (0..composer.field.rows.start - 1).rev().map(|row| (row, screen.margin(row)));
    rows.filter(move |&(row, mark)| is_mark(mark) && (screen.at(row, 1) == ' ' || AT_REST.contains(&mark)))
}

/// An item's first row, without its mark.
fn label<'a>(screen: &Screen<'a>, row: u16) -> &'a str {
    let text = screen.text(row);
    text.char_indices().nth(2).map_or("", |(start, _)| &text[start..])
}

/// Whether a result line between this row and the composer says that the turn was interrupted.
fn is_interrupted(screen: &Screen<'_>, row: u16, composer: &Composer) -> bool {
    let mut results = (row + 1..composer.field.rows.start).filter(|&row| screen.at(row, 2) == '⎿');
    results.any(|row| screen.text(row).trim_start_matches(['⎿', ' ']).starts_with("Interrupted"))
}

/// The row of the working line. Tips, to-do lists, queued prompts and its own wrapped text may lie under it.
///
/// It can hold any words, so a line with a spinner's mark is one unless it is known to stay after a turn.
fn spinner(screen: &Screen<'_>, composer: &Composer) -> Option<u16> {
    let (row, mark) = marks(screen, composer).find(|(_, mark)| !PROMPT.contains(mark))?;
    let label = label(screen, row);
    if AT_REST.contains(&mark) || is_turn_summary(label) || is_interrupted(screen, row, composer) {
        return None;
    }
    let wrapped = format!("{label} {}", screen.text(row + 1));
    let working = if REPLY.contains(&mark) {
        // With reduced motion the spinner is a reply's mark.
        let details = wrapped.split_once("… (").map(|(_, details)| details);
        let is_timed = details.is_some_and(|details| starts_with_duration(details) || offers_interrupt(details));
        is_timed || is_spinner_label(label) && !offers_shortcuts(screen, composer)
    } else {
        let is_last = marks(screen, composer).next() == Some((row, mark));
        let is_notice = label.starts_with("Conversation compacted") || label.starts_with("Welcome to");
        wrapped.contains('…') || offers_interrupt(&wrapped) || is_last && !is_notice && !is_spilled_text(screen, row)
    };
    working.then_some(row)
}

/// Whether a line is a lone `Pondering…`, perhaps with details in brackets.
fn is_spinner_label(line: &str) -> bool {
    let label = line.split(" (").next().unwrap_or(line);
    label.ends_with("ing…") && !label.contains(' ')
}

/// Whether the footer shows the hint that gives way to the interrupt hint during a turn.
fn offers_shortcuts(screen: &Screen<'_>, composer: &Composer) -> bool {
    footer(screen, &composer.field).iter().any(|(_, line)| line.starts_with("? for") || line.contains("· ? for"))
}

fn shows_rest(screen: &Screen<'_>, composer: &Composer) -> bool {
    if is_plain(screen, &composer.field) {
        let last = screen.text(composer.top.saturating_sub(1));
        return is_turn_summary(last) || last.starts_with("Interrupted ·");
    }
    if offers_shortcuts(screen, composer) {
        return true;
    }
    let Some((row, mark)) = marks(screen, composer).next() else { return false };
    let label = label(screen, row);
    let is_answered_command = PROMPT.contains(&mark) && label.starts_with('/') && screen.at(row + 1, 2) == '⎿';
    let is_summary = SPINNER.contains(&mark) && is_turn_summary(label);
    AT_REST.contains(&mark) || is_summary || is_answered_command || is_interrupted(screen, row, composer)
}

/// A draft or vim's mode takes the hint's place, and a narrow terminal can cut it off.
fn hides_hint(screen: &Screen<'_>, composer: &Composer) -> bool {
    let footer = footer(screen, &composer.field);
    let is_crowded = footer.iter().any(|(_, line)| line.starts_with("-- ") || names_mode(line) && line.ends_with('…'));
    is_crowded || !RULES.draft(screen, &composer.field).is_empty()
}

/// A command's whole name is followed by two blanks and a grey hint, as in `/model  [model]`, with the cursor before it.
fn hint_start(screen: &Screen<'_>, field: &TextField, text: &str) -> Option<usize> {
    let name = typing::command(text)?;
    let hint = text.strip_prefix(name)?.strip_prefix("  ")?;
    let cursor = usize::from(screen.cursor_col.checked_sub(field.cols.start)?);
    let is_cursor_between = screen.cursor_row == field.rows.start && (name.len()..=name.len() + 1).contains(&cursor);
    (is_cursor_between && hint.starts_with(['[', '<'])).then_some(name.len())
}

/// The list is above the composer on the alternate screen, and under it otherwise.
fn completing(screen: &Screen<'_>, field: &TextField) -> bool {
    if is_plain(screen, field) {
        let count = screen.text(field.rows.end);
        return count.starts_with('[') && count.contains(" suggestion");
    }
    let word = field.word_at_cursor(screen);
    // The list of commands stays open after a space if the name is not whole.
    let is_after_command = word.is_empty()
        && screen.at(field.rows.start, field.cols.start) == '/'
        && typing::bare_command(&field.text(screen)).is_some();
    if !word.starts_with(['/', '@', ':']) && !is_after_command {
        return false;
    }
    let is_entry = |line: &str| match word.chars().next() {
        Some('/') => line.trim_start_matches(['❯', ' ']).starts_with('/'),
        Some('@') => line.starts_with(['❯', '+', '*', '◇']),
        Some(':') => line.split(' ').any(|name| name.len() > 2 && name.starts_with(':') && name.ends_with(':')),
        _ => RULES.typing.listed_command(line).is_some(),
    };
    let above = (0..field.rows.start - 1).rev().take(LIST_ROWS);
    let mut above = above.take_while(|&row| screen.margin(row) == ' ' && !screen.is_blank(row));
    above.any(|row| is_entry(screen.text(row))) || screen.footer(field.rows.end).any(|(_, line)| is_entry(line))
}

/// The last rule, if an indented title or hint follows it.
fn panel(screen: &Screen<'_>) -> Option<u16> {
    let is_titled = |row: u16| screen.margin(row + 1) == ' ' && !screen.is_blank(row + 1);
    let is_rule = |row| {
        matches!(screen.margin(row), '─' | '▔')
            && screen.end(row).is_some_and(|end| screen.at(row, end) == screen.margin(row))
    };
    let row = (0..screen.rows).rfind(|&row| is_rule(row) && is_titled(row))?;
    // The lower rule of a composer that has lost the keyboard opens nothing.
    field_above(screen, row).is_none().then_some(row)
}
