//! What a composer holds, and where Enter would send it.

use std::ops::Range;

use crate::{rules::Phase, screen::Screen};

/// A composer as a person sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ComposerView {
    pub(crate) phase: Phase,
    /// The visible rows of the draft, joined with newlines. Placeholders and dim suggestions are left out.
    pub(crate) text: String,
    /// A list of completions is open, and would take Enter.
    pub(crate) completing: bool,
    pub(crate) recipient: Recipient,
}

/// What a composer is addressed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recipient {
    MainAgent,
    Shell,
    HistorySearch,
    Subagent,
    Other,
}

/// The cells of a composer that can hold text.
#[derive(Clone, Debug)]
pub(crate) struct TextField {
    pub(crate) rows: Range<u16>,
    pub(crate) cols: Range<u16>,
    /// The column at which the rows after the first start.
    pub(crate) wrap_col: u16,
}

impl TextField {
    pub(crate) fn new(rows: Range<u16>, cols: Range<u16>) -> TextField {
        TextField { wrap_col: cols.start, rows, cols }
    }

    pub(crate) fn has_cursor(&self, screen: &Screen<'_>) -> bool {
        self.rows.contains(&screen.cursor_row)
    }

    /// Whether the cursor is before all text.
    pub(crate) fn has_cursor_at_start(&self, screen: &Screen<'_>) -> bool {
        screen.cursor_row == self.rows.start && screen.cursor_col <= self.cols.start
    }

    /// The text that a person has entered.
    pub(crate) fn text(&self, screen: &Screen<'_>) -> String {
        // Without styles, only the cursor tells a placeholder from a draft.
        if !screen.styled && self.rows.len() == 1 && self.has_cursor_at_start(screen) {
            return String::new();
        }
        let rows: Vec<String> = self.rows.clone().map(|row| self.row_text(screen, row)).collect();
        rows.join("\n").trim_end().to_owned()
    }

    /// The characters between the cursor and the blank before it. A completion list is about this word.
    pub(crate) fn word_at_cursor(&self, screen: &Screen<'_>) -> String {
        // Some agents park the cursor elsewhere and draw their own, which is usually at the end.
        if !self.has_cursor(screen) {
            let last_row = screen.text(self.rows.end - 1);
            return last_row.rsplit(' ').next().unwrap_or_default().to_owned();
        }
        let cells =
            (self.first_col(screen.cursor_row)..screen.cursor_col).map(|col| screen.cell_text(screen.cursor_row, col));
        cells.collect::<String>().rsplit(' ').next().unwrap_or_default().to_owned()
    }

    fn first_col(&self, row: u16) -> u16 {
        if row == self.rows.start { self.cols.start } else { self.wrap_col }
    }

    fn row_text(&self, screen: &Screen<'_>, row: u16) -> String {
        let end = self.cols.end.min(screen.width_bound(row));
        let is_dim = |col| screen.is_dim(row, col);
        // A drawn cursor takes the dimness off the first character of a suggestion.
        let cursor = if self.has_cursor(screen) {
            (screen.cursor_row, screen.cursor_col)
        } else {
            (self.rows.start, self.cols.start)
        };
        let next_is_dim = |col| (col + 1..end).find(|&next| screen.at(row, next) != ' ').is_some_and(is_dim);
        let mut text = String::new();
        for col in self.first_col(row)..end {
            let is_suggestion = is_dim(col) || (row, col) == cursor && next_is_dim(col);
            let is_blank = is_suggestion || is_decoration(screen.at(row, col));
            text.push_str(if is_blank { " " } else { screen.cell_text(row, col) });
        }
        text.truncate(text.trim_end().len());
        text
    }
}

/// Whether a character is one of the braille dots that can decorate a composer's blank cells.
pub(crate) fn is_decoration(c: char) -> bool {
    matches!(c, '⠁' | '⠂' | '⠄' | '⠈' | '⠐' | '⠠' | '⡀' | '⢀')
}

#[cfg(test)]
mod tests {
    use threadline_core::Agent::{self, ClaudeCode, Codex};

    use super::Recipient::{self, HistorySearch, MainAgent, Shell, Subagent};
    use crate::Readiness;

    /// `‸` marks the cursor, `===` a whole rule, and `«»` dim text.
    fn check(agent: Agent, cases: &[(&str, &str, bool, Recipient)]) {
        for &(picture, text, completing, recipient) in cases {
            let drawn = picture.replace("===", &"─".repeat(40)).replace('\n', "\r\n").replace('‸', "\x1b7");
            let drawn = drawn.replace('«', "\x1b[38;5;2;2m").replace('»', "\x1b[0;38;2;2;2;2m");
            let mut readiness = Readiness::new(agent, 40, 16);
            readiness.feed(format!("\x1b[m{drawn}\x1b8").as_bytes(), 0);
            let view = readiness.composer().unwrap_or_else(|| panic!("no composer in\n{picture}"));
            assert_eq!(
                (view.text.as_str(), view.completing, view.recipient),
                (text, completing, recipient),
                "\n{picture}"
            );
            assert_eq!(readiness.status(0).draft, !text.is_empty(), "\n{picture}");
        }
    }

    #[test]
    fn claude_code_views() {
        check(
            ClaudeCode,
            &[
                ("===\n❯ ‸R«un the tests»\n===", "", false, MainAgent),
                ("===\n❯ ‸one\n\n  two 漢字\n===", "one\n\ntwo 漢字", false, MainAgent),
                ("===\n❯ /model ‸[«name]»\n===", "/model", false, MainAgent),
                ("===\n❯ /model ‸ \x1b[38;5;246m[model]\n===", "/model", false, MainAgent),
                ("===\n❯ /model  [mine]‸\n===", "/model  [mine]", false, MainAgent),
                ("    /clear   Start again\n===\n❯ /clea ‸\n===", "/clea", true, MainAgent),
                ("===\n❯ /clea ‸\n===\n  /clear   Start again", "/clea", true, MainAgent),
                ("===\n❯ /clear ‸\n===\n  /srv/app  main", "/clear", false, MainAgent),
                ("    + README.md\n===\n❯ see @READ‸\n===", "see @READ", true, MainAgent),
                ("===\n❯ see @READ ‸\n===\n  + 3 lines", "see @READ", false, MainAgent),
                ("===\n❯ a :smi‸\n===\n    😃  :smiley:", "a :smi", true, MainAgent),
                ("===\n! ls‸\n===", "ls", false, Shell),
                ("===\n❯ hello\n===\n  search prompts: he‸", "hello", false, HistorySearch),
                ("===\n❯ hi‸\n===\n\n  ◯ main\n  ● Explore", "hi", false, Subagent),
                ("auto mode on\nctrl+g to edit\n$  one\n\ntwo‸", "one\n\ntwo", false, MainAgent),
                ("\n$  /mod‸\n[12 suggestions]", "/mod", true, MainAgent),
            ],
        );
    }

    #[test]
    fn codex_views() {
        check(
            Codex,
            &[
                ("› ‸«Explain this codebase»\n\n  gpt-5 · ~", "", false, MainAgent),
                ("› ‸one\n\n  two\n\n  main\n  ? for shortcuts", "one\n\ntwo", false, MainAgent),
                ("===\n› ‸one\n  two\n===\n  gpt-5 · ~", "one\ntwo", false, MainAgent),
                ("  enter insert · esc close\n\n› cost $‸\n\n  gpt-5 · ~", "cost $", true, MainAgent),
                ("› /model  choose a\n    model\n\n› /mod‸\n\n  gpt-5 · ~", "/mod", true, MainAgent),
                ("› see @READ‸\n\n  README.md", "see @READ", true, MainAgent),
                ("! ls‸\n\n  gpt-5 · ~", "ls", false, Shell),
                ("› hello\n\n  gpt-5 · ~\n  «reverse-i-search: »he‸", "hello", false, HistorySearch),
            ],
        );
    }
}
