//! What dialogs look like in every agent: a pointer on an option, or a line that says which key answers.

use super::{Rules, excerpt};
use crate::{
    BlockedReason, State, Status,
    screen::{Activity, Screen},
};

/// Phrases, in the form that [`words`] gives, and the reason that each group names. The first group to match wins.
pub(super) type Wording = &'static [(BlockedReason, &'static [&'static str])];

/// How many lines at the foot of the screen may hold a dialog's key hint.
const HINT_LINES: usize = 3;

/// Finds a dialog on a screen that has no live composer.
pub(super) fn find(rules: &Rules, screen: &Screen<'_>, started: bool) -> Option<Status> {
    if screen.released && screen.cursor_visible {
        return None;
    }
    let lines = lines(rules, screen);
    let hint = lines.iter().rev().take(HINT_LINES).find(|line| is_key_hint(line));
    let pointer = lines.iter().rfind(|line| is_selected_option(line) || line.starts_with(['❯', '›']));
    let named = name(rules.wording, &lines);
    let hidden = !screen.cursor_visible;
    let activity = screen.announced.activity;

    let (rule, line) = match (pointer, hint) {
        (Some(line), _) if hidden || is_selected_option(line) => ("menu", Some(line)),
        (_, Some(line)) => ("key-hint", Some(line)),
        _ if matches!(activity, Activity::AwaitsPermission | Activity::AwaitsAnswer) => ("reported-blocked", None),
        _ if hidden && (named.is_some() || started && rules.hidden_cursor_blocks) => ("hidden-cursor", lines.last()),
        _ => return None,
    };
    let reason = match (named, activity) {
        (Some(reason), _) => reason,
        (None, Activity::AwaitsPermission) => BlockedReason::Permission,
        (None, _) => BlockedReason::Other,
    };
    Some(Status { reason: Some(reason), ..Status::new(State::Blocked, rule, line.map(|line| excerpt(line))) })
}

/// Whether a line under a composer shows that a dialog has the keyboard instead.
pub(super) fn takes_keys(line: &str) -> bool {
    is_selected_option(line) || is_key_hint(line)
}

/// The lines at the foot of the screen that could be a dialog's. The conversation above them may quote anything.
fn lines(rules: &Rules, screen: &Screen<'_>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut has_pointer = false;
    for row in (0..screen.rows).rev() {
        let line = screen.text(row);
        let is_pointer = !has_pointer && is_selected_option(&line);
        // A dialog may draw a rule between its options and its hint, so a bound counts only above the dialog's body.
        let has_body = has_pointer || lines.len() > HINT_LINES;
        if !is_pointer && has_body && (rules.bounds_dialog)(screen, row) {
            break;
        }
        has_pointer |= is_pointer;
        if !line.is_empty() {
            lines.push(line);
        }
    }
    lines.reverse();
    lines
}

/// A pointer and a number, as in `❯ 1. Yes`.
fn is_selected_option(line: &str) -> bool {
    let Some(option) = line.strip_prefix(['❯', '›', '>']).map(str::trim_start) else { return false };
    let label = option.trim_start_matches(|c: char| c.is_ascii_digit());
    label.len() < option.len() && label.starts_with(". ")
}

/// A key that answers or leaves a dialog, as in `Enter to confirm` or `esc back`.
fn is_key_hint(line: &str) -> bool {
    const ENTER: &[&str] = &["confirm", "continue", "select", "save", "resume", "return", "retry", "accept", "approve"];
    const ESCAPE: &[&str] = &["cancel", "back", "go", "close", "exit", "dismiss", "skip", "reject", "quit"];
    let mut words = line.split([' ', '/']).filter(|word| !matches!(*word, "" | "to")).peekable();
    while let Some(key) = words.next() {
        let verbs = match key {
            "enter" | "Enter" => ENTER,
            "esc" | "Esc" | "escape" => ESCAPE,
            _ => continue,
        };
        if words.peek().is_some_and(|verb| verbs.contains(&verb.trim_end_matches(['…', '.', ',', ')']))) {
            return true;
        }
    }
    false
}

fn name(wording: Wording, lines: &[String]) -> Option<BlockedReason> {
    let text = words(lines);
    wording.iter().find(|(_, phrases)| phrases.iter().any(|phrase| text.contains(phrase))).map(|(reason, _)| *reason)
}

/// The lines as lower-case words with one space around each, so that wrapping changes nothing. Paths are left out:
/// a folder may have any name.
fn words(lines: &[String]) -> String {
    let mut text = String::from(" ");
    for word in lines.iter().flat_map(|line| line.split_ascii_whitespace()).filter(|word| !word.contains(['/', '\\'])) {
        text.push_str(word);
        text.push(' ');
    }
    text.make_ascii_lowercase();
    text
}
