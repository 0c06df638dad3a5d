//! Claude Code. Every dialog removes the composer, which stays while the agent works:
//!
//! ```text
//! ✻ Pondering… (esc to interrupt)     the spinner, while working
//! ────────────────────────────────    a box in early versions
//! ❯ a draft, on one row or many
//! ────────────────────────────────
//!   ? for shortcuts                   the footer, always indented
//! ```

use super::{Composer, Phase, Rules, dialog, offers_interrupt};
use crate::{
    BlockedReason::{Auth, FirstRun, Other, Permission, Trust},
    screen::Screen,
};

pub(super) static RULES: Rules = Rules {
    composer,
    bounds_dialog: |screen, row| matches!(screen.margin(row), '─' | '▔' | '╭' | '●' | '⏺' | '>' | '❯'),
    hidden_cursor_blocks: false,
    // Dialogs that show a command, a plan, a question or a title come first, because those can say anything.
    wording: &[
        (Other, &["type something", "chat about this", "☐", "resume session", "select model", "to search"]),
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
};

const SPINNER: [char; 7] = ['·', '✢', '✳', '✶', '✻', '✽', '*'];
/// What starts a reply or a tool call, on macOS and elsewhere.
const REPLY: [char; 2] = ['⏺', '●'];

fn composer(screen: &Screen<'_>) -> Option<Composer> {
    // The lowest thing in the margin must be the composer. Anything under it is a dialog or a shell.
    let bottom = (0..screen.rows).rfind(|&row| screen.margin(row) != ' ' && !is_spilled_text(screen, row))?;
    let (top, prompt_col) = match screen.margin(bottom) {
        '─' => ((0..bottom).rfind(|&row| screen.margin(row) == '─')?, 0),
        '╰' => ((0..bottom).rfind(|&row| screen.margin(row) != '│').filter(|&row| screen.margin(row) == '╭')?, 2),
        _ => return None,
    };
    let row = top + 1;
    let has_prompt = matches!(screen.at(row, prompt_col), '❯' | '>') && screen.at(row, prompt_col + 1) == ' ';
    if !has_prompt || screen.end(top) != screen.end(bottom) {
        return None;
    }

    // The cursor is either in the composer, or hidden and not on another pointer.
    let on_pointer = screen.at(screen.cursor_row, screen.cursor_col) == '❯';
    if !(row..bottom).contains(&screen.cursor_row) && (screen.cursor_visible || on_pointer) {
        return None;
    }

    let mut working = None;
    for (row, line) in screen.footer(bottom) {
        if dialog::takes_keys(&line) {
            return None;
        }
        if offers_interrupt(&line) {
            working = Some(Composer { phase: Phase::Working, rule: "interrupt-hint", row });
        }
    }
    working.or_else(|| spinner(screen, top)).or(Some(Composer { phase: Phase::Idle, rule: "composer", row }))
}

/// Whether a row is in the margin only because a long line of the footer wrapped.
fn is_spilled_text(screen: &Screen<'_>, row: u16) -> bool {
    screen.continues(row) && !matches!(screen.margin(row), '─' | '╰') && !matches!(screen.margin(row - 1), '─' | '╰')
}

/// The nearest mark above the composer, if it is a spinner. Tips, to-do lists, queued prompts and the spinner's own
/// wrapped text may lie between.
fn spinner(screen: &Screen<'_>, top: u16) -> Option<Composer> {
    let row = (0..top).rfind(|&row| matches!(screen.margin(row), c if SPINNER.contains(&c) || REPLY.contains(&c)))?;
    if !SPINNER.contains(&screen.margin(row)) {
        return None;
    }
    let line = format!("{} {}", screen.text(row), screen.text(row + 1));
    // Two things look alike and stay on the screen: `✻ Worked for 5s`, perhaps cut short, and a thought's heading.
    let is_past = |label: &str| label.split(" for ").skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let ongoing = line.split_once('…').is_some_and(|(label, _)| !is_past(label) && !label.ends_with(" Thinking"));
    (ongoing || offers_interrupt(&line)).then_some(Composer { phase: Phase::Working, rule: "spinner", row })
}
