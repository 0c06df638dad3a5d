//! How composers treat typed text. Each agent's module in `rules` has its [`Typing`].

/// What is particular to typing into one agent.
pub(crate) struct Typing {
    /// Characters that, in the last word of a draft, make Enter do something other than send it.
    pub(crate) enter_triggers: &'static [char],
    /// Prompts that end the agent instead of reaching the model.
    pub(crate) exit_words: &'static [&'static str],
    /// How the labels start that stand for a long paste or an attachment, without their spaces. Each ends in `]`.
    pub(crate) paste_labels: &'static [&'static str],
    /// What marks the selected entry of a list of commands.
    pub(crate) list_pointer: char,
    /// The text before and after a command's name in the message that the agent has no such command.
    pub(crate) unknown_command: (&'static str, &'static str),
    /// A hint under the composer and the key that it offers, if Enter would change the running turn instead of
    /// waiting for its end.
    pub(crate) queue_key: Option<(&'static str, &'static str)>,
}

/// Ctrl-K and Ctrl-U, which delete a row or a line end on each side of the cursor. Ctrl-C would clear a draft at once,
/// but it also interrupts a turn, and ends an agent whose composer is empty.
pub(crate) const DELETE_ROW: &str = "\x0b\x15";
/// Ctrl-F and Ctrl-E, which move to the end of the next row. The arrow keys would recall prompts or accept suggestions.
pub(crate) const NEXT_ROW_END: &str = "\x06\x05";
/// How often those keys are repeated in one write. Claude Code ignores a long run of control characters.
pub(crate) const ROWS_PER_WRITE: usize = 8;
/// How many of the screen's last rows are read for a hint.
const FOOTER_ROWS: usize = 3;

impl Typing {
    /// Whether Enter after `text` could complete or continue its last word, unless a space follows it.
    pub(crate) fn needs_space(&self, text: &str) -> bool {
        // A command's arguments have completions too.
        if command(text).is_some() {
            return !text.ends_with(char::is_whitespace);
        }
        let last_word = text.rsplit(char::is_whitespace).next().unwrap_or_default();
        last_word.contains(self.enter_triggers)
    }

    /// Why `text` would act on the machine or the agent instead of being a prompt, if it would.
    pub(crate) fn hazard(&self, text: &str) -> Option<&'static str> {
        let text = text.trim_matches(is_invisible);
        if text.starts_with('!') {
            return Some("starts with `!`, which runs it in a shell");
        }
        self.exit_words.contains(&text).then_some("is a word that can end the agent")
    }

    /// The first entry of a list of commands that `screen` has gained since `before`. Enter runs that entry.
    ///
    /// Claude Code keeps the list open after a space if the name is not whole, so `/clea ` would run `/clear`.
    pub(crate) fn first_listed_command<'a>(&self, before: &str, screen: &'a str) -> Option<&'a str> {
        let mut new_lines = screen.lines().filter(|line| !before.lines().any(|old| old == *line));
        new_lines.find_map(|line| self.listed_command(line))
    }

    /// The command that a line names, if the line is an entry of a list: a name, two blanks and a description.
    pub(crate) fn listed_command<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (name, _) = line.trim_start_matches([self.list_pointer, ' ']).split_once("  ")?;
        command(name)
    }

    /// Whether a screen says that the agent does not know `command`.
    pub(crate) fn rejects_command(&self, screen: &str, command: &str) -> bool {
        let (before, after) = self.unknown_command;
        screen.contains(&format!("{before}{command}{after}"))
    }

    /// The key that queues `draft` behind the running turn, if the end of `screen` offers one.
    pub(crate) fn queue_key(&self, screen: &str, draft: &str) -> Option<&'static str> {
        let (hint, key) = self.queue_key?;
        let is_offered = screen.lines().rev().take(FOOTER_ROWS).any(|line| line.contains(hint));
        (is_offered && !draft.contains(hint)).then_some(key)
    }

    /// Whether a composer that shows `shown` can be holding `expected` and nothing else.
    ///
    /// A composer wraps rows, scrolls to the end of a long draft and replaces a long paste with a label.
    pub(crate) fn shows(&self, shown: &str, expected: &str) -> bool {
        if shown.trim().is_empty() {
            return false;
        }
        // A hint at a command's arguments follows its name after two blanks.
        if bare_command(expected).is_some_and(|name| shown.trim_start().starts_with(&format!("{name}  "))) {
            return true;
        }
        let shown = comparable(shown);
        let expected = comparable(expected);
        match self.around_labels(&shown) {
            Some((before, after)) => expected.contains(before) && expected.ends_with(after),
            None => expected.ends_with(&shown),
        }
    }

    /// Whether a composer's text ends in the label of a paste or an attachment.
    pub(crate) fn ends_in_label(&self, shown: &str) -> bool {
        self.around_labels(&comparable(shown)).is_some_and(|(_, after)| after.is_empty())
    }

    /// The text before the first label and after the last, if there is a label.
    fn around_labels<'a>(&self, shown: &'a str) -> Option<(&'a str, &'a str)> {
        let labels = || self.paste_labels.iter();
        let first = labels().filter_map(|label| shown.find(label)).min()?;
        let last = labels().filter_map(|label| shown.rfind(label)).max()?;
        let (_, after) = shown[last..].split_once(']')?;
        Some((&shown[..first], after))
    }
}

/// The slash command that `text` starts with, such as `/model`. A path with several parts is not a command.
pub(crate) fn command(text: &str) -> Option<&str> {
    let word = text.split_whitespace().next()?;
    let name = word.strip_prefix('/')?;
    (!name.contains('/')).then_some(word)
}

/// The slash command that `text` is, if it has no arguments.
pub(crate) fn bare_command(text: &str) -> Option<&str> {
    command(text).filter(|name| *name == text.trim())
}

/// The printable ASCII of `text`. Other characters do not come back from a terminal's cells as they were typed.
fn comparable(text: &str) -> String {
    text.chars().filter(char::is_ascii_graphic).collect()
}

/// Whitespace, and the characters without width that an agent may remove before it looks at a prompt.
fn is_invisible(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180b}'..='\u{180f}')
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}')
        || matches!(c, '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{e0000}'..='\u{e0fff}')
}
