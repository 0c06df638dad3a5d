//! What dialogs look like in every agent: a pointer on an option, or a line that says which key answers.

use super::{Rules, excerpt};
use crate::{BlockedReason, State, Status, screen::Screen};

/// Phrases, in the form that [`words`] gives, and the reason that each group names. The first group to match wins.
pub(super) type Wording = &'static [(BlockedReason, &'static [&'static str])];

/// How many lines at the foot of the screen may hold a dialog's key hint.
const HINT_LINES: usize = 3;

/// A line of a possible dialog.
struct DialogLine<'a> {
    text: &'a str,
    in_margin: bool,
}

impl DialogLine<'_> {
    /// A pointer on an option. One in the margin with no number is an earlier prompt, or a shell's.
    fn is_pointer(&self) -> bool {
        is_selected_option(self.text)
            || !self.in_margin && self.text.strip_prefix(['❯', '›']).is_some_and(|label| !label.is_empty())
    }
}

/// Finds a dialog on a screen that has no live composer.
pub(super) fn find(rules: &Rules, screen: &Screen<'_>) -> Option<Status> {
    let hidden = !screen.cursor_visible;
    if screen.released && !hidden {
        return None;
    }
    let lines = foot(rules, screen);
    let last_lines = last_lines(&lines);
    let named = name(rules.wording, &lines);

    let (rule, line) = if let Some(line) = lines.iter().rfind(|line| line.is_pointer() && (hidden || line.in_margin)) {
        ("menu", Some(line))
    } else if is_key_hint(&words(last_lines)) {
        ("key-hint", last_lines.iter().rfind(|line| is_key_hint(line.text)).or(lines.last()))
    } else if screen.announced.blocked().is_some() {
        ("reported-blocked", None)
    } else if hidden && named.is_some() && lines.first().is_some_and(|line| !line.in_margin && is_option(line.text)) {
        // A short terminal can push the pointer off the top.
        ("menu-cut-off", lines.first())
    } else if hidden && (rules.hidden_cursor_blocks || last_lines.iter().any(|line| line.text.ends_with(['?', '>']))) {
        ("hidden-cursor", Some(lines.last()?))
    } else if let Some(row) = (rules.panel)(screen).filter(|_| hidden) {
        let title = DialogLine { text: screen.text(row + 1), in_margin: false };
        return Some(blocked(named.unwrap_or(BlockedReason::Other), "panel", Some(&title)));
    } else {
        return None;
    };
    Some(blocked(named.or(screen.announced.blocked()).unwrap_or(BlockedReason::Other), rule, line))
}

/// Finds a start-up dialog by the wording of the last lines alone.
pub(super) fn by_wording(rules: &Rules, screen: &Screen<'_>) -> Option<Status> {
    let lines = foot(rules, screen);
    let opens_session = |reason: &_| !matches!(reason, BlockedReason::Permission | BlockedReason::Other);
    let reason = name(rules.wording, last_lines(&lines)).filter(opens_session)?;
    Some(blocked(reason, "wording", lines.last()))
}

fn blocked(reason: BlockedReason, rule: &str, line: Option<&DialogLine<'_>>) -> Status {
    Status { reason: Some(reason), ..Status::new(State::Blocked, rule, line.map(|line| excerpt(line.text))) }
}

fn last_lines<'a>(lines: &'a [DialogLine<'a>]) -> &'a [DialogLine<'a>] {
    &lines[lines.len().saturating_sub(HINT_LINES)..]
}

/// Whether a line at a composer shows that a dialog has the keyboard instead.
pub(super) fn takes_keys(line: &str) -> bool {
    is_selected_option(line) || is_key_hint(line)
}

/// The lines at the foot of the screen that could be a dialog's. The conversation above them may quote anything.
fn foot<'a>(rules: &Rules, screen: &Screen<'a>) -> Vec<DialogLine<'a>> {
    let mut lines = Vec::new();
    let mut has_pointer = false;
    for row in (0..screen.rows).rev() {
        let line = DialogLine { text: screen.text(row), in_margin: !screen.raw_text(row).starts_with([' ', '│']) };
        if line.text.is_empty() {
            continue;
        }
        // A dialog may draw a rule between its options and its hint, so a bound counts only above the dialog's body.
        let has_body = has_pointer || lines.len() > HINT_LINES;
        if !has_pointer && line.is_pointer() {
            has_pointer = true;
        } else if has_body && (rules.bounds_dialog)(screen, row) {
            break;
        }
        lines.push(line);
    }
    lines.reverse();
    lines
}

/// A pointer and a number, as in `❯ 1. Yes`.
fn is_selected_option(line: &str) -> bool {
    line.strip_prefix(['❯', '›', '>']).is_some_and(|option| is_option(option.trim_start()))
}

fn is_option(text: &str) -> bool {
    let label = text.trim_start_matches(|c: char| c.is_ascii_digit());
    label.len() < text.len() && label.starts_with(". ")
}

/// A key that answers or leaves a dialog, as in `Enter to confirm` or `esc back`.
fn is_key_hint(line: &str) -> bool {
    const ENTER: &[&str] =
        &["confirm", "continue", "select", "save", "resume", "return", "retry", "accept", "approve", "submit"];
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

fn name(wording: Wording, lines: &[DialogLine<'_>]) -> Option<BlockedReason> {
    let text = words(lines);
    wording.iter().find(|(_, phrases)| phrases.iter().any(|phrase| text.contains(phrase))).map(|(reason, _)| *reason)
}

/// The lines as lower-case words with one space around each, so that wrapping changes nothing. Paths are left out:
/// a folder may have any name.
fn words(lines: &[DialogLine<'_>]) -> String {
    let is_path = |word: &str| word.bytes().any(|byte| matches!(byte, b'/' | b'\\'));
    let mut text = String::from(" ");
    for word in lines.iter().flat_map(|line| line.text.split_ascii_whitespace()).filter(|word| !is_path(word)) {
        text.push_str(word);
        text.push(' ');
    }
    text.make_ascii_lowercase();
    text
}
