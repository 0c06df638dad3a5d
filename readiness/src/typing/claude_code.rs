//! Typing into Claude Code.

use super::Quirks;

pub(super) const QUIRKS: Quirks = Quirks {
    // `@` lists files, `:` emoji and `/` commands. Enter after `\` adds a line.
    enter_triggers: &['@', ':', '/', '\\'],
    exit_words: &["exit", "quit", ":q", ":q!", ":wq", ":wq!"],
    paste_labels: &["[Pastedtext#", "[...Truncatedtext#", "[Image#"],
    unknown_command: ("Unknown command: ", "\n"),
    queue_key: None,
};
