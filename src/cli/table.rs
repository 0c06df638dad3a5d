//! Rows in columns, fitted to the terminal.

use comfy_table::{Attribute, Cell, CellAlignment, ColumnConstraint, ContentArrangement, Row, Width, presets};

use super::console::{Console, line};
use crate::{Result, Time};

/// The characters of an id that are shown. An id may start with its time, and this many include the millisecond.
pub(super) const SHORT_ID: usize = 13;
/// The most characters that a cell shows, however wide the terminal is.
const MAX_CELL: usize = 120;
/// The width that a flexible column keeps in any terminal, and that it gets before an optional one is shown.
const MIN_FLEXIBLE: u16 = 8;
const PREFERRED_FLEXIBLE: u16 = 16;
const GAP: u16 = 2;

/// How a column takes its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    /// It is shown whole.
    Whole,
    /// It is shown whole, aligned to the right.
    Number,
    /// It is cut when the terminal is too narrow.
    Flexible,
    /// It is shown whole if there is room. The last ones go first.
    Optional,
}

#[derive(Debug)]
pub(super) struct Table {
    inner: comfy_table::Table,
    fits: Vec<Fit>,
}

/// A cell of text that may come from a transcript.
pub(super) fn cell(text: impl AsRef<str>) -> Cell {
    // Cutting at a space would waste the end of the column.
    Cell::new(line(text.as_ref(), MAX_CELL)).set_delimiter('\n')
}

/// A path's last `chars` characters, as its end tells more than its start.
pub(super) fn path_end(path: &str, chars: usize) -> String {
    let start = path.char_indices().rev().nth(chars).map(|(at, cut)| at + cut.len_utf8());
    start.map_or_else(|| path.to_owned(), |start| format!("…{}", &path[start..]))
}

impl Table {
    pub(super) fn new(columns: &[(&str, Fit)]) -> Table {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_truncation_indicator("…");
        let mut header = Row::from(columns.iter().map(|(name, _)| cell(name).add_attribute(Attribute::Bold)));
        header.max_height(1);
        table.set_header(header);
        for (column, (_, fit)) in table.column_iter_mut().zip(columns) {
            column.set_padding((0, GAP)).set_constraint(match fit {
                Fit::Flexible => ColumnConstraint::LowerBoundary(Width::Fixed(MIN_FLEXIBLE)),
                Fit::Whole | Fit::Number | Fit::Optional => ColumnConstraint::ContentWidth,
            });
            if *fit == Fit::Number {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Table { inner: table, fits: columns.iter().map(|(_, fit)| *fit).collect() }
    }

    pub(super) fn add(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let mut row = Row::from(cells);
        row.max_height(1);
        self.inner.add_row(row);
    }

    pub(super) fn print(mut self, console: &mut Console) -> Result<()> {
        self.hide_optional_columns();
        if console.has_colour {
            self.inner.enforce_styling();
        } else if let Some(width) = self.inner.width() {
            self.inner.force_no_tty().set_width(width);
        }
        self.inner.lines().try_for_each(|line| writeln!(console, "{}", line.trim_end()))
    }

    fn hide_optional_columns(&mut self) {
        let Some(room) = self.inner.width() else { return };
        let need =
            |(width, fit): (u16, &Fit)| GAP + if *fit == Fit::Flexible { width.min(PREFERRED_FLEXIBLE) } else { width };
        let mut needs: Vec<u16> =
            self.inner.column_max_content_widths().into_iter().zip(&self.fits).map(need).collect();
        for index in (0..needs.len()).rev().filter(|index| self.fits[*index] == Fit::Optional) {
            if let Some(column) = self.inner.column_mut(index).filter(|_| needs.iter().sum::<u16>() > room) {
                column.set_constraint(ColumnConstraint::Hidden);
                needs[index] = 0;
            }
        }
    }
}

/// How long ago `time` was, in its largest unit.
pub(super) fn age(time: Time) -> String {
    const UNITS: [(i64, &str); 5] = [(365 * 1440, "y"), (30 * 1440, "mo"), (1440, "d"), (60, "h"), (1, "m")];
    let minutes = (Time::now().as_millis() - time.as_millis()) / 60_000;
    let unit = UNITS.into_iter().find(|(length, _)| minutes >= *length);
    unit.map_or_else(|| "now".into(), |(length, unit)| format!("{}{unit}", minutes / length))
}
