//! Rows in columns, fitted to the terminal.

use comfy_table::{Attribute, Cell, CellAlignment, ColumnConstraint, ContentArrangement, Row, Width, presets};

use super::console::{Console, line};
use crate::{Result, Time};

/// The most characters that a cell shows, however wide the terminal is.
const MAX_CELL: usize = 120;
/// The columns that a heading must leave to a flexible column.
const MIN_FLEXIBLE: u16 = 8;

/// How a column takes its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    /// It is shown whole.
    Whole,
    /// The same, aligned to the right.
    Number,
    /// It is cut when the terminal is too narrow.
    Flexible,
}

#[derive(Debug)]
pub(super) struct Table(comfy_table::Table);

/// A cell of text that may come from a transcript.
pub(super) fn cell(text: impl AsRef<str>) -> Cell {
    // Cutting at a space would waste the end of the column.
    Cell::new(line(text.as_ref(), MAX_CELL)).set_delimiter('\n')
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
            column.set_padding((0, 2)).set_constraint(match fit {
                Fit::Flexible => ColumnConstraint::LowerBoundary(Width::Fixed(MIN_FLEXIBLE)),
                Fit::Whole | Fit::Number => ColumnConstraint::ContentWidth,
            });
            if *fit == Fit::Number {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Table(table)
    }

    pub(super) fn add(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let mut row = Row::from(cells);
        row.max_height(1);
        self.0.add_row(row);
    }

    pub(super) fn print(mut self, console: &mut Console) -> Result<()> {
        if console.has_colour {
            self.0.enforce_styling();
        } else if let Some(width) = self.0.width() {
            self.0.force_no_tty().set_width(width);
        }
        self.0.lines().try_for_each(|line| writeln!(console, "{}", line.trim_end()))
    }
}

/// How long ago `time` was, in its largest unit.
pub(super) fn age(time: Time) -> String {
    const UNITS: [(i64, &str); 5] = [(365 * 1440, "y"), (30 * 1440, "mo"), (1440, "d"), (60, "h"), (1, "m")];
    let minutes = (Time::now().as_millis() - time.as_millis()) / 60_000;
    let unit = UNITS.into_iter().find(|(length, _)| minutes >= *length);
    unit.map_or_else(|| "now".into(), |(length, unit)| format!("{}{unit}", minutes / length))
}
