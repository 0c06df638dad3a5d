//! `audit`: a table for people, as JSON Lines or as CSV.

use std::{
    borrow::Cow,
    io::{self, IsTerminal},
    path::PathBuf,
};

use clap::{Args, ValueEnum};

use super::{FilterArgs, print_coverage};
use crate::{
    Progress, Result,
    audit::{Audit, Cell, CellKind, Row, Table},
    cli::{
        Exit,
        console::{Console, safe, with_progress},
        environment::Environment,
        table::{self, Fit, cell},
    },
};

/// The rows that a table for people lays out together. Their widths must be known before the first is printed.
const PAGE: usize = 1000;
/// The most characters of a path that it shows.
const MAX_PATH: usize = 40;

#[derive(Debug, Args)]
pub(in crate::cli) struct AuditArgs {
    table: TableName,
    /// Only the conversations in and under this directory [default: all]
    dir: Option<PathBuf>,
    /// Every directory, as without DIR
    #[arg(long = "all", short = 'a', conflicts_with = "dir")]
    _all: bool,
    /// How to print it. A table shows the main columns, and the others show all
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    format: ExportFormat,
    /// Fill the output column of tool-calls
    #[arg(long)]
    output: bool,
    #[command(flatten)]
    filters: FilterArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum TableName {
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
enum ExportFormat {
    #[default]
    Table,
    Jsonl,
    Csv,
}

impl AuditArgs {
    pub(in crate::cli) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let audit = self.filters.audit(self.dir, environment)?;
        let mut printer = Printer { console, format: self.format };
        let mut print = |progress| {
            let audit: Audit = audit.with_progress(progress);
            match self.table {
                TableName::Sessions => printer.print(audit.sessions(), &["title", "turns", "cwd"]),
                TableName::Prompts => printer.print(audit.prompts(), &["text"]),
                TableName::ToolCalls if self.output => {
                    printer.print(audit.tool_calls_with_output(), &["tool", "status", "command", "output"])
                }
                TableName::ToolCalls => printer.print(audit.tool_calls(), &["tool", "status", "command"]),
                TableName::Files => printer.print(audit.files(), &["action", "succeeded", "file"]),
                TableName::Usage => {
                    printer.print(audit.responses(), &["model", "input", "cache_read", "cache_write", "output"])
                }
                TableName::Secrets => printer.print(audit.secrets(), &["kind", "value", "fingerprint", "role"]),
            }
        };
        // Rows on the same terminal would tear the line of progress, and show progress themselves.
        let is_terminal = io::stdout().is_terminal();
        let (coverage, findings) = if is_terminal { print(Progress::default())? } else { with_progress(print)? };
        if !console.json {
            print_coverage(console, &coverage, &findings)?;
        }
        Ok(Exit::DONE)
    }
}

struct Printer<'a> {
    console: &'a mut Console,
    format: ExportFormat,
}

impl Printer<'_> {
    fn print<R: Row>(
        &mut self,
        mut rows: Table<R>,
        main: &[&str],
    ) -> Result<(crate::audit::Coverage, Vec<crate::Finding>)> {
        match self.format {
            _ if self.console.json => self.document(&mut rows)?,
            ExportFormat::Table => self.pages(&mut rows, main)?,
            ExportFormat::Jsonl => rows.try_for_each(|row| self.console.json_line(&row?))?,
            ExportFormat::Csv => self.csv(&mut rows)?,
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
        let coverage = serde_json::json!(rows.coverage());
        let findings = serde_json::json!(rows.findings());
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
            ("at" | "agent" | "id", _) => Fit::Optional,
            ("title" | "text" | "command" | "output" | "file" | "cwd", _) => Fit::Flexible,
            _ => Fit::Whole,
        };
        let columns: Vec<_> = headings.iter().map(String::as_str).zip(shown.iter().map(fit)).collect();
        loop {
            let mut page = table::Table::new(&columns);
            let mut len = 0;
            for row in rows.by_ref().take(PAGE) {
                let row = row?;
                let cells: Vec<_> = row.cells().map(cell_text).collect();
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
                csv.write_record(cells.map(|text| escape_csv_cell(&text))).map_err(|error| match error.into_kind() {
                    csv::ErrorKind::Io(error) => error,
                    other => io::Error::other(format!("{other:?}")),
                })
            };
            write(&mut R::COLUMNS.iter().map(|column| column.name.into()))?;
            for row in rows {
                match row {
                    Ok(row) => write(&mut row.cells().map(cell_text))?,
                    Err(error) => {
                        failure = Err(error);
                        break;
                    }
                }
            }
            csv.flush()
        })?;
        failure
    }
}

fn cell_text(cell: Cell<'_>) -> Cow<'_, str> {
    match cell {
        Cell::Null => "".into(),
        Cell::Text(text) => text,
        Cell::Count(count) => count.to_string().into(),
        Cell::Time(time) => time.to_string().into(),
        Cell::Flag(flag) => flag.to_string().into(),
    }
}

/// A cell that neither a spreadsheet nor a terminal will act on. An apostrophe marks text as text.
fn escape_csv_cell(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) || text.starts_with('\t');
    [if is_formula { "'" } else { "" }, &safe(text)].concat()
}
