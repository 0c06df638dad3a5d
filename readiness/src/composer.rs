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
    pub(crate) target: Target,
}

/// What a composer is addressed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    MainAgent,
    Shell,
    HistorySearch,
    Subagent,
    Other,
}

/// The cells of a composer that can hold text.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) rows: Range<u16>,
    pub(crate) cols: Range<u16>,
}

impl Field {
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
            return self.text(screen).split_whitespace().next_back().unwrap_or_default().to_owned();
        }
        let cells = (self.cols.start..screen.cursor_col).map(|col| screen.cell_text(screen.cursor_row, col));
        cells.collect::<String>().rsplit(' ').next().unwrap_or_default().to_owned()
    }

    fn row_text(&self, screen: &Screen<'_>, row: u16) -> String {
        let is_dim = |col| screen.is_dim(row, col);
        // A drawn cursor takes the dimness off the first character of a suggestion.
        let cursor = if self.has_cursor(screen) {
            (screen.cursor_row, screen.cursor_col)
        } else {
            (self.rows.start, self.cols.start)
        };
        let next_is_dim = |col| (col + 1..self.cols.end).find(|&next| screen.at(row, next) != ' ').is_some_and(is_dim);
        let mut text = String::new();
        for col in self.cols.clone() {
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
