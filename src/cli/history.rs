//! `history`, `verify`, `keep` and `forget`.

use std::path::{Path, PathBuf};

use clap::Args;
use comfy_table::Color;
use threadline_core::{Place, text};

use super::{
    Exit,
    console::{BAD, Console, GOOD, count, line, safe, with_progress},
    environment::{ConversationArgs, DirectoryArgs, Environment, agent},
    table::{Fit, SHORT_ID, Table, age, cell, path_end},
};
use crate::{Agent, Continuation, Listing, Query, Result, Session, Severity, Verification};

/// The most characters of a branch or a directory that are shown.
const MAX_LABEL: usize = 20;
/// Where the column of directories goes.
const DIRECTORY: usize = 3;

#[derive(Debug, Args)]
pub(super) struct ListArgs {
    #[command(flatten)]
    scope: DirectoryArgs,
    /// Only this agent's conversations
    #[arg(long, value_parser = agent())]
    agent: Option<Agent>,
    /// List subagents too
    #[arg(long)]
    subagents: bool,
    /// List the conversations of the repository's other worktrees too
    #[arg(long, conflicts_with = "all")]
    worktrees: bool,
    /// Read files up to this size whole, for exact turns; 0 is the fastest, `all` counts every turn
    #[arg(long, value_name = "SIZE|all", default_value = "5MiB", value_parser = size)]
    scan_limit: u64,
    /// Only the newest N
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

fn size(text: &str) -> Result<u64, parse_size::Error> {
    if text == "all" { Ok(u64::MAX) } else { parse_size::Config::new().with_binary().parse_size(text) }
}

fn query(directory: Option<&PathBuf>, agent: Option<Agent>) -> Query {
    directory.map_or_else(Query::all, Query::in_dir).agent(agent)
}

impl ListArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let directory = self.scope.directory(environment);
        let history = environment.history()?;
        let query = query(directory.as_ref(), self.agent).subagents(self.subagents).worktrees(self.worktrees);
        let query = query.scan_limit(self.scan_limit).limit(self.limit);
        let listing = with_progress(|progress| history.with_progress(progress).list(&query))?;
        console.answer(&listing, |console, listing| {
            if listing.sessions.is_empty() {
                print_searched(console, listing, directory.as_deref())?;
            } else {
                print_sessions(console, &listing.sessions, directory.is_none() || self.worktrees)?;
            }
            if listing.in_other_worktrees > 0 {
                let left_out = count(listing.in_other_worktrees, "conversation");
                console.note(format_args!("Add --worktrees for {left_out} in this repository's other worktrees."))?;
            }
            console.findings(&listing.findings)
        })?;
        Ok(Exit::DONE)
    }
}

fn print_sessions(console: &mut Console, sessions: &[Session], with_directory: bool) -> Result<()> {
    let mut columns = vec![
        ("ID", Fit::Whole),
        ("AGE", Fit::Number),
        ("AGENT", Fit::Whole),
        ("TITLE", Fit::Flexible),
        ("BRANCH", Fit::Optional),
        ("TURNS", Fit::Number),
        ("NEXT", Fit::Whole),
        ("WHY", Fit::Optional),
    ];
    if sessions.iter().all(|session| session.reason.is_none()) {
        columns.pop();
    }
    if with_directory {
        columns.insert(DIRECTORY, ("DIRECTORY", Fit::Optional));
    }
    let mut table = Table::new(&columns);
    let id_len = distinct_len(sessions);
    for session in sessions {
        let (next, colour) = match session.continuation {
            Continuation::Resume => ("resume", Color::Green),
            Continuation::Continue => ("continue", Color::Yellow),
            _ => ("nothing", Color::DarkGrey),
        };
        let cells = [
            cell(text::head(&session.id, id_len)).fg(Color::DarkGrey),
            cell(age(session.last_active_at)),
            cell(session.agent.program()),
            cell(path_end(session.cwd.as_deref().unwrap_or_default(), MAX_LABEL)),
            cell(session.title.as_deref().unwrap_or("(untitled)")),
            cell(line(session.branch.as_deref().unwrap_or_default(), MAX_LABEL)).fg(Color::Cyan),
            cell(session.turns.map_or("?".into(), |turns| turns.to_string())),
            cell(next).fg(colour),
            cell(session.reason.map_or("", threadline_history::Reason::as_str)).fg(colour),
        ];
        let shown = cells.into_iter().enumerate().filter(|(index, _)| with_directory || *index != DIRECTORY);
        table.add(shown.map(|(_, cell)| cell).take(columns.len()));
    }
    table.print(console)
}

/// How much of the ids tells them apart.
fn distinct_len(sessions: &[Session]) -> usize {
    let mut ids: Vec<&str> = sessions.iter().map(|session| session.id.as_str()).collect();
    ids.sort_unstable();
    let shared = ids.windows(2).map(|pair| pair[0].chars().zip(pair[1].chars()).take_while(|(a, b)| a == b).count());
    shared.map(|shared| shared + 1).fold(SHORT_ID, usize::max)
}

fn print_searched(console: &mut Console, listing: &Listing, directory: Option<&Path>) -> Result<()> {
    let place = directory.map(|directory| format!(" in {}", Place::new(directory).real().display()));
    writeln!(console, "No conversations{}. These stores were searched:", safe(&place.unwrap_or_default()))?;
    for source in &listing.sources {
        let state = if source.exists { "" } else { ", not there" };
        let store = text::name(&source.store);
        let chosen_by = text::name(&source.chosen_by);
        writeln!(console, "  {store:13} {} ({chosen_by}{state})", safe(&source.path))?;
    }
    let wider = if directory.is_some() { "--all for every directory, or " } else { "" };
    writeln!(console, "Try {wider}--demo for a sample.")
}

#[derive(Debug, Args)]
pub(super) struct VerifyArgs {
    #[command(flatten)]
    conversation: ConversationArgs,
    /// Where it would be resumed [default: the current directory]
    dir: Option<PathBuf>,
}

impl VerifyArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let verification = environment.history()?.verify(&self.conversation, Some(&environment.directory(self.dir)))?;
        console.answer(&verification, print_verdict)?;
        Ok(Exit::answer(verification.resumable))
    }
}

fn print_verdict(console: &mut Console, verification: &Verification) -> Result<()> {
    let title = verification.session.as_ref().map(|session| session.title.as_deref().unwrap_or(&session.id));
    let title = title.map(|title| format!(": {}", line(title, usize::MAX))).unwrap_or_default();
    match (verification.reason, verification.findings.as_slice()) {
        (Some(reason), [refusal, others @ ..]) => {
            writeln!(console, "{}{title}", console.paint(BAD, format_args!("Not resumable ({reason})")))?;
            writeln!(console, "  {}\n  {}", safe(&refusal.to_string()), safe(&refusal.remedy))?;
            console.findings(others)
        }
        (_, findings) => {
            writeln!(console, "{}{title}", console.paint(GOOD, "Resumable"))?;
            console.findings(findings)
        }
    }
}

#[derive(Debug, Args)]
pub(super) struct KeepArgs {
    #[command(flatten)]
    scope: DirectoryArgs,
    /// Only this agent's conversations
    #[arg(long, value_parser = agent())]
    agent: Option<Agent>,
}

impl KeepArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let query = query(self.scope.directory(environment).as_ref(), self.agent);
        let history = environment.history()?;
        let kept = with_progress(|progress| history.with_progress(progress).keep(&query))?;
        console.answer(&kept, |console, kept| {
            writeln!(console, "Saved {}; {} already up to date.", count(kept.saved.len(), "record"), kept.unchanged)?;
            console.findings(&kept.findings)
        })?;
        let has_failed = kept.findings.iter().any(|finding| finding.severity == Severity::Error);
        Ok(Exit::answer(!has_failed))
    }
}

#[derive(Debug, Args)]
pub(super) struct ForgetArgs {
    #[command(flatten)]
    conversation: ConversationArgs,
}

impl ForgetArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let session = environment.history()?.forget(&self.conversation)?;
        console.answer(&session, |console, session| writeln!(console, "Removed the record of {}.", session.id))?;
        Ok(Exit::DONE)
    }
}
