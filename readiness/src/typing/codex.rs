//! Typing into Codex.

use super::Quirks;

pub(super) const QUIRKS: Quirks = Quirks {
    // `@` lists files, `$` skills and `/` commands.
    enter_triggers: &['@', '$', '/'],
    exit_words: &[],
    paste_labels: &["[PastedContent", "[Image#"],
    unknown_command: ("Unrecognized command '", "'"),
    queue_key: Some(("tab to queue", "\t")),
};
