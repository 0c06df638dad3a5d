//! What the rules can see of a terminal. Cells are read on demand, since most rules need only a few.

use std::sync::OnceLock;

use crate::{BlockedReason, filter::OutputFilter};

const MAX_FOOTER_ROWS: usize = 24;

/// An agent's own report of its state (OSC 7501).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ReportedState {
    /// Also stands for no report. It proves nothing: agents stay "idle" under many dialogs.
    #[default]
    Idle,
    Working,
    Blocked(BlockedReason),
}

/// What an agent tells the terminal beside drawing on it.
#[derive(Debug, Default)]
pub(crate) struct Announced {
    pub(crate) title: String,
    pub(crate) activity: ReportedState,
    /// A progress bar (OSC 9;4) is running.
    pub(crate) progress: bool,
    /// Work has been announced at some time, so the lack of an announcement means rest.
    pub(crate) is_reliable: bool,
}

impl Announced {
    /// The name of an announcement that a turn is running.
    pub(crate) fn working(&self) -> Option<&'static str> {
        let is_spinner = |c| matches!(c, '\u{2801}'..='\u{28ff}' | '◐'..='◓');
        match self.activity {
            ReportedState::Working => Some("reported-working"),
            _ if self.progress => Some("progress-bar"),
            _ => self.title.starts_with(is_spinner).then_some("title-spinner"),
        }
    }

    /// What the agent says that it waits for, in a report or, as Codex does, in its title.
    pub(crate) fn blocked(&self) -> Option<BlockedReason> {
        match self.activity {
            ReportedState::Blocked(reason) => Some(reason),
            _ => self.title.contains("] Action Required").then_some(BlockedReason::Permission),
        }
    }
}

/// The text of the rows that have been read since the screen last changed. Several rules read the same few rows.
#[derive(Default)]
pub(crate) struct RowCache(OnceLock<Box<[OnceLock<String>]>>);

/// A finished frame, with the terminal's modes.
#[derive(Clone, Copy)]
pub(crate) struct Screen<'a> {
    grid: &'a vt100::Screen,
    cache: &'a RowCache,
    pub(crate) announced: &'a Announced,
    pub(crate) rows: u16,
    pub(crate) cols: u16,
    pub(crate) cursor_row: u16,
    pub(crate) cursor_col: u16,
    pub(crate) cursor_visible: bool,
    /// Bracketed paste was switched off, which agents do when they give the terminal up.
    pub(crate) released: bool,
    /// The output uses styles, so text that is not dim was not meant to be.
    pub(crate) styled: bool,
}

impl<'a> Screen<'a> {
    pub(crate) fn new(
        grid: &'a vt100::Screen,
        cache: &'a RowCache,
        announced: &'a Announced,
        filter: &OutputFilter,
    ) -> Screen<'a> {
        let ((rows, cols), (cursor_row, cursor_col)) = (grid.size(), grid.cursor_position());
        Screen {
            grid,
            cache,
            announced,
            rows: rows.get(),
            cols: cols.get(),
            cursor_row,
            cursor_col,
            cursor_visible: !grid.hide_cursor(),
            released: filter.saw_paste_mode() && !grid.bracketed_paste(),
            styled: filter.saw_style(),
        }
    }

    /// The character in a cell. Blanks of every kind, and cells off the screen, are spaces.
    pub(crate) fn at(&self, row: u16, col: u16) -> char {
        let cell = self.grid.cell(row, col).filter(|cell| cell.has_contents());
        cell.and_then(|cell| cell.contents().chars().next()).filter(|c| !c.is_whitespace()).unwrap_or(' ')
    }

    pub(crate) fn is_dim(&self, row: u16, col: u16) -> bool {
        self.grid.cell(row, col).is_some_and(vt100::Cell::dim)
    }

    /// A cell's whole text: a space if it is blank, and nothing if it is the second half of a wide character.
    pub(crate) fn cell_text(&self, row: u16, col: u16) -> &'a str {
        match self.grid.cell(row, col) {
            Some(cell) if cell.is_wide_continuation() => "",
            Some(cell) if self.at(row, col) != ' ' => cell.contents(),
            _ => " ",
        }
    }

    pub(crate) fn is_blank(&self, row: u16) -> bool {
        self.raw_text(row).trim_start().is_empty()
    }

    /// The character in a row's first column. Agents keep that column for their own marks and indent what they quote.
    pub(crate) fn margin(&self, row: u16) -> char {
        self.at(row, 0)
    }

    /// Whether a row continues the one above, which was too long for the terminal.
    pub(crate) fn continues(&self, row: u16) -> bool {
        row.checked_sub(1).is_some_and(|above| self.grid.row_wrapped(above))
    }

    /// The last column of a row that is not blank.
    pub(crate) fn end(&self, row: u16) -> Option<u16> {
        (0..self.cols).rfind(|&col| self.at(row, col) != ' ')
    }

    /// A row's text, without the blanks and the sides of boxes around it.
    pub(crate) fn text(&self, row: u16) -> &'a str {
        trimmed(self.raw_text(row))
    }

    /// A column from which a row is blank. No character takes more columns than bytes.
    pub(crate) fn width_bound(&self, row: u16) -> u16 {
        u16::try_from(self.raw_text(row).trim_end().len()).unwrap_or(self.cols)
    }

    /// A row's text from its first column, with no-break spaces as spaces. It may end in a newline.
    pub(crate) fn raw_text(&self, row: u16) -> &'a str {
        let rows = self.cache.0.get_or_init(|| (0..self.rows).map(|_| OnceLock::new()).collect());
        let Some(cached) = rows.get(usize::from(row)) else { return "" };
        cached.get_or_init(|| {
            // Reading a whole row at once is much faster than reading its cells.
            let text = self.grid.contents_between(row, 0, row + 1, 0);
            if text.contains('\u{a0}') { text.replace('\u{a0}', " ") } else { text }
        })
    }

    /// The rows under this one and their text, up to the first two blank ones.
    pub(crate) fn footer(&self, above: u16) -> impl Iterator<Item = (u16, &'a str)> {
        let mut blanks = 0;
        (above + 1..self.rows).take(MAX_FOOTER_ROWS).map(|row| (row, self.text(row))).take_while(move |(_, text)| {
            blanks = if text.is_empty() { blanks + 1 } else { 0 };
            blanks < 2
        })
    }
}

/// A line without the blanks and the sides of boxes around it.
fn trimmed(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || c == '│')
}
