//! `usage`, `search` and `audit`.

mod export;

use std::path::PathBuf;

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use comfy_table::{Attribute, Color};
use indicatif::{DecimalBytes, HumanCount};
use threadline_core::{Place, text};

pub(super) use self::export::AuditArgs;
use super::{
    Exit,
    console::{BOLD, Console, DIM, NOTABLE, count, line, with_progress},
    environment::{DirectoryArgs, Environment, agent},
    table::{Fit, SHORT_ID, Table, age, cell},
};
use crate::{
    Agent, Finding, Result, Tokens,
    audit::{Audit, AuditOptions, Coverage, GroupBy, Hit, SearchOptions, UsageReport},
};

/// The cells of the longest bar.
const BAR: u64 = 12;

#[derive(Debug, Args)]
struct FilterArgs {
    /// Only from this time on: a date, an RFC 3339 time, or an age such as 7d
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only before this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// The time zone of days and dates, such as Europe/Paris [default: this machine's]
    #[arg(long, value_name = "ZONE")]
    tz: Option<String>,
    /// Only this agent's conversations
    #[arg(long, value_parser = agent())]
    agent: Option<Agent>,
    /// Show credentials as they are
    #[arg(long)]
    reveal: bool,
}

impl FilterArgs {
    fn audit(self, cwd: Option<PathBuf>, environment: &Environment) -> Result<Audit> {
        let FilterArgs { since, until, tz, agent, reveal } = self;
        let since = since.map(|text| text.parse()).transpose()?;
        let until = until.map(|text| text.parse()).transpose()?;
        Audit::new(environment.homes()?, &AuditOptions { since, until, tz, cwd, agent, reveal })
    }
}

fn print_coverage(console: &mut Console, coverage: &Coverage, findings: &[Finding]) -> Result<()> {
    console.findings(findings)?;
    let others = [
        (coverage.copies, "repeated row"),
        (coverage.damaged_lines, "damaged line"),
        (coverage.unknown_records.values().sum(), "unknown record"),
        (coverage.unreadable.len() as u64, "unreadable path"),
    ];
    let others: String = others
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| format!("; {}", count(number, noun)))
        .collect();
    console.note(format_args!("Read {} of {}{others}.", count(coverage.files, "file"), DecimalBytes(coverage.bytes)))
}

#[derive(Debug, Args)]
pub(super) struct UsageArgs {
    /// Only the conversations in and under this directory [default: all]
    dir: Option<PathBuf>,
    /// Every directory, as without DIR
    #[arg(long = "all", short = 'a', conflicts_with = "dir")]
    _all: bool,
    /// What each row adds up
    #[arg(long, default_value = "day", value_parser = grouping())]
    by: GroupBy,
    #[command(flatten)]
    filters: FilterArgs,
}

fn grouping() -> impl TypedValueParser<Value = GroupBy> {
    PossibleValuesParser::new(["day", "model", "project", "session"])
        .try_map(|name| serde_json::from_value::<GroupBy>(name.into()))
}

impl UsageArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let audit = self.filters.audit(self.dir, environment)?;
        let report = with_progress(|progress| audit.with_progress(progress).usage(self.by))?;
        console.answer(&report, |console, report| print_usage(console, report, self.by))?;
        Ok(Exit::DONE)
    }
}

fn print_usage(console: &mut Console, report: &UsageReport, by: GroupBy) -> Result<()> {
    let key = match by {
        GroupBy::Day => format!("DAY ({})", report.time_zone),
        _ => text::name(&by).to_uppercase(),
    };
    let numbers = ["INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT"].map(|name| (name, Fit::Number));
    let mut table = Table::new(&[&[(key.as_str(), Fit::Flexible)], &numbers[..], &[("", Fit::Optional)]].concat());
    let counts = |tokens: Tokens| {
        [tokens.input, tokens.cache_read, tokens.cache_write, tokens.output]
            .map(|count| cell(HumanCount(count).to_string()))
    };
    let largest = report.rows.iter().map(|row| row.tokens.total()).fold(1, u64::max);
    for row in &report.rows {
        let key =
            row.title.as_ref().map_or(row.key.clone(), |title| format!("{} {title}", text::head(&row.key, SHORT_ID)));
        let bar = "█".repeat(row.tokens.total().saturating_mul(BAR).div_ceil(largest) as usize);
        table.add([cell(key)].into_iter().chain(counts(row.tokens)).chain([cell(bar).fg(Color::Cyan)]));
    }
    table.add([cell("total")].into_iter().chain(counts(report.total)).map(|cell| cell.add_attribute(Attribute::Bold)));
    table.print(console)?;
    print_coverage(console, &report.coverage, &report.findings)
}

#[derive(Debug, Args)]
pub(super) struct SearchArgs {
    /// What to find. Case matters only if it has a capital letter
    text: String,
    #[command(flatten)]
    scope: DirectoryArgs,
    /// Take TEXT as a regular expression
    #[arg(long)]
    regex: bool,
    /// Only the newest N hits [default: 20, or 1000 with --json]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    filters: FilterArgs,
}

impl SearchArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let directory = self.scope.directory(environment);
        let place =
            directory.as_ref().map(|directory| line(&Place::new(directory).real().to_string_lossy(), usize::MAX));
        let wider = place.map(|place| format!(" in or under {place}. Try --all")).unwrap_or_default();
        let audit = self.filters.audit(directory, environment)?;
        let options = SearchOptions { regex: self.regex, limit: self.limit.or((!console.json).then_some(20)) };
        let result = with_progress(|progress| audit.with_progress(progress).search(&self.text, &options))?;
        console.answer(&result, |console, result| {
            result.hits.chunk_by(|a, b| a.id == b.id).try_for_each(|hits| print_hits(console, environment, hits))?;
            match (result.hits.len(), result.total) {
                (_, 0) => writeln!(console, "No match{wider}.")?,
                (shown, total) if (shown as u64) < total => {
                    console.note(format_args!("These are {shown} of {}; --limit shows more.", count(total, "hit")))?;
                }
                _ => {}
            }
            print_coverage(console, &result.coverage, &result.findings)
        })?;
        Ok(Exit::answer(result.total > 0))
    }
}

/// Neighbouring hits of one conversation.
fn print_hits(console: &mut Console, environment: &Environment, hits: &[Hit]) -> Result<()> {
    let Hit { agent, at, cwd, id, home, .. } = &hits[0];
    let heading = format!("{} {} {}", at.map(age).unwrap_or_default(), agent.program(), cwd.as_deref().unwrap_or(""));
    writeln!(console, "{}", console.paint(BOLD, line(&heading, usize::MAX)))?;
    for hit in hits {
        let snippet = line(&hit.snippet, usize::MAX);
        let matched = line(&hit.matched, usize::MAX);
        let lit = if matched.is_empty() {
            snippet
        } else {
            snippet.replace(&matched, &console.paint(NOTABLE.bold(), &matched))
        };
        writeln!(console, "  {} {lit}", console.paint(DIM, format_args!("{:11}", text::name(&hit.role))))?;
    }
    let id = id.as_deref().filter(|id| crate::Selector::is_valid(id));
    let command =
        id.map(|id| format!("  threadline resume {id}{}\n", line(&environment.options_for(home), usize::MAX)));
    writeln!(console, "{}", console.paint(DIM, command.unwrap_or_default()))
}
