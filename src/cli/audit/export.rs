//! `audit`: a table for people, as JSON Lines or as CSV.

use std::{
    borrow::Cow,
    io::{self, IsTerminal},
    path::PathBuf,
};

use clap::{Args, ValueEnum};

use super::{Filters, print_coverage};
use crate::{
    Progress, Result,
    audit::{Audit, Cell, CellKind, Row, Table},
    cli::{
        Exit,
        console::{Console, safe, with_progress},
        setting::Setting,
        table::{self, Fit, cell},
    },
};

/// The rows that a table for people lays out together. Their widths must be known before the first is printed.
const PAGE: usize = 1000;
/// The most characters of a path that it shows.
const MAX_PATH: usize = 40;

#[derive(Debug, Args)]
pub(in crate::cli) struct Export {
    table: Name,
    /// Only the conversations in and under this directory [default: all]
    dir: Option<PathBuf>,
    /// Every directory, as without DIR
    #[arg(long = "all", short = 'a', conflicts_with = "dir")]
    _all: bool,
    /// How to print it. A table shows the main columns, and the others show all
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    format: Format,
    /// Fill the output column of tool-calls
    #[arg(long)]
    output: bool,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Name {
    /// Conversations
    Sessions,
    /// What people asked
    Prompts,
    /// What the agents ran
    ToolCalls,
    /// The files that tools set out to change
    Files,
    /// The tokens of each response
    Usage,
    /// Credentials, and where they were seen
    Secrets,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Table,
    Jsonl,
    Csv,
}

impl Export {
    pub(in crate::cli) fn run(self, setting: &Setting, console: &mut Console) -> Result<Exit> {
        let audit = self.filters.audit(self.dir, setting)?;
        let mut printer = Printer { console, format: self.format };
        let mut print = |progress| {
            let audit: Audit = audit.with_progress(progress);
            match self.table {
                Name::Sessions => printer.print(audit.sessions(), &["title", "turns", "cwd"]),
                Name::Prompts => printer.print(audit.prompts(), &["text"]),
                Name::ToolCalls if self.output => {
                    printer.print(audit.tool_calls_with_output(), &["tool", "status", "command", "output"])
                }
                Name::ToolCalls => printer.print(audit.tool_calls(), &["tool", "status", "command"]),
                Name::Files => printer.print(audit.files(), &["action", "succeeded", "file"]),
                Name::Usage => {
                    printer.print(audit.responses(), &["model", "input", "cache_read", "cache_write", "output"])
                }
                Name::Secrets => printer.print(audit.secrets(), &["kind", "value", "fingerprint", "role"]),
            }
        };
        // Rows on the same terminal would tear the line of progress, and show progress themselves.
        let summary = if io::stdout().is_terminal() { print(Progress::default()) } else { with_progress(print) }?;
        if !console.json {
            print_coverage(console, &summary.0, &summary.1)?;
        }
        Ok(Exit::DONE)
    }
}

struct Printer<'a> {
    console: &'a mut Console,
    format: Format,
}

impl Printer<'_> {
    fn print<R: Row>(
        &mut self,
        mut rows: Table<R>,
        main: &[&str],
    ) -> Result<(crate::audit::Coverage, Vec<crate::Finding>)> {
        match self.format {
            _ if self.console.json => self.document(&mut rows)?,
            Format::Table => self.pages(&mut rows, main)?,
            Format::Jsonl => rows.try_for_each(|row| self.console.json_line(&row?))?,
            Format::Csv => self.csv(&mut rows)?,
        }
        Ok((rows.coverage().clone(), rows.findings().to_vec()))
    }

    /// One JSON document, written as its rows come.
    fn document<R: Row>(&mut self, rows: &mut Table<R>) -> Result<()> {
        write!(self.console, "{{\"rows\":[")?;
        for (index, row) in rows.by_ref().enumerate() {
            write!(self.console, "{}", if index == 0 { "" } else { "," })?;
            self.console.json_line(&row?)?;
        }
        let (coverage, findings) = (serde_json::json!(rows.coverage()), serde_json::json!(rows.findings()));
        writeln!(self.console, "],\"coverage\":{coverage},\"findings\":{findings}}}")
    }

    fn pages<R: Row>(&mut self, rows: &mut Table<R>, main: &[&str]) -> Result<()> {
        let names = ["id", "at", "agent"].iter().chain(main);
        let shown: Vec<usize> =
            names.filter_map(|name| R::COLUMNS.iter().position(|column| column.name == *name)).collect();
        let headings: Vec<_> =
            shown.iter().map(|index| R::COLUMNS[*index].name.replace('_', " ").to_uppercase()).collect();
        let fit = |index: &usize| match (R::COLUMNS[*index].name, R::COLUMNS[*index].kind) {
            (_, CellKind::Count) => Fit::Number,
            ("at" | "agent" | "id", _) => Fit::Spare,
            ("title" | "text" | "command" | "output" | "file" | "cwd", _) => Fit::Flexible,
            _ => Fit::Whole,
        };
        let columns: Vec<_> = headings.iter().map(String::as_str).zip(shown.iter().map(fit)).collect();
        loop {
            let (mut page, mut len) = (table::Table::new(&columns), 0);
            for row in rows.by_ref().take(PAGE) {
                let row = row?;
                let cells: Vec<_> = row.cells().map(spelled).collect();
                page.add(shown.iter().map(|index| match R::COLUMNS[*index].name {
                    "at" => cell(threadline_core::text::head(&cells[*index], 16).replace('T', " ")),
                    "id" => cell(threadline_core::text::head(&cells[*index], table::SHORT_ID)),
                    "file" | "cwd" => cell(table::path_end(&cells[*index], MAX_PATH)),
                    _ => cell(&cells[*index]),
                }));
                len += 1;
            }
            if len == 0 {
                return Ok(());
            }
            page.print(self.console)?;
        }
    }

    fn csv<R: Row>(&mut self, rows: &mut Table<R>) -> Result<()> {
        let mut failure = Ok(());
        self.console.stream(|out| {
            let mut csv = csv::Writer::from_writer(out);
            let mut write = |cells: &mut dyn Iterator<Item = Cow<'_, str>>| {
                csv.write_record(cells.map(|text| inert(&text))).map_err(|error| match error.into_kind() {
                    csv::ErrorKind::Io(error) => error,
                    other => io::Error::other(format!("{other:?}")),
                })
            };
            write(&mut R::COLUMNS.iter().map(|column| column.name.into()))?;
            for row in rows.map_while(|row| row.map_err(|error| failure = Err(error)).ok()) {
                write(&mut row.cells().map(spelled))?;
            }
            csv.flush()
        })?;
        failure
    }
}

fn spelled(cell: Cell<'_>) -> Cow<'_, str> {
    match cell {
        Cell::Null => "".into(),
        Cell::Text(text) => text,
        Cell::Count(count) => count.to_string().into(),
        Cell::Time(time) => time.to_string().into(),
        Cell::Flag(flag) => flag.to_string().into(),
    }
}

/// A cell that neither a spreadsheet nor a terminal will act on. An apostrophe marks text as text.
fn inert(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || text.starts_with('\t');
    [if is_formula { "'" } else { "" }, &safe(text)].concat()
}
