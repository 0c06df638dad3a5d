//! `resume` and `continue`.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use clap::Args;
use dialoguer::{FuzzySelect, console::Term};
use serde::Serialize;
use threadline_core::{IoContext, text};

use super::{Console, Environment, Exit, launcher};
use crate::{
    Agent, Code, Continuation, Error, Finding, Query, Result, Session,
    cli::{
        console::{line, safe},
        environment::agent,
        table::age,
    },
    launch::{AgentOptions, AttemptOutcome, Launch, LaunchDetails, LaunchMode, LaunchRequest, Launcher, Plan},
};

/// How many conversations the picker shows at once.
const PICKER_ROWS: usize = 15;
/// How long a resume waits for a background server, and how often it looks.
const DAEMON_TIMEOUT: Duration = Duration::from_secs(90);
const DAEMON_POLL: Duration = Duration::from_millis(500);

#[derive(Debug, Args)]
pub(in crate::cli) struct LaunchArgs {
    /// The conversation's id, or a unique start of it [default: choose from a list]
    id: Option<String>,
    /// Where to run the agent [default: the conversation's directory]
    dir: Option<PathBuf>,
    /// The agent to run [default: the conversation's own]
    #[arg(long, value_parser = agent())]
    agent: Option<Agent>,
    /// Choose among the conversations of every directory
    #[arg(long, short, conflicts_with = "id")]
    all: bool,
    /// Send this first. While its outcome is unknown, no other prompt is sent
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Answer the prompt and exit, as `claude -p` and `codex exec` do
    #[arg(long, short, visible_alias = "exec", requires = "prompt")]
    print: bool,
    /// A name for this work. Once it has completed, it is not run again
    #[arg(long)]
    key: Option<String>,
    /// Print the command instead of running it
    #[arg(long)]
    dry_run: bool,
    /// Flags for the agent
    #[arg(last = true, value_name = "AGENT FLAGS")]
    extra_args: Vec<String>,
}

#[derive(Debug, Args)]
pub(in crate::cli) struct ContinueArgs {
    #[command(flatten)]
    args: LaunchArgs,
    /// The briefing's budget, at four characters a token [default: 6000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LaunchKind {
    Resume,
    Continue { max_tokens: Option<usize> },
}

/// What `--json` prints: the plan's fields at the top, then the details and how the agent ended.
#[derive(Serialize)]
struct LaunchOutput<'a> {
    #[serde(flatten)]
    plan: &'a Plan,
    #[serde(flatten)]
    details: &'a LaunchDetails,
    outcome: Option<AttemptOutcome>,
}

impl ContinueArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        self.args.run(LaunchKind::Continue { max_tokens: self.max_tokens }, environment, console)
    }
}

impl LaunchArgs {
    pub(super) fn run(self, kind: LaunchKind, environment: &Environment, console: &mut Console) -> Result<Exit> {
        if environment.is_demo() && !self.dry_run {
            return Err(Error::new(Code::InvalidArgument, "the sample cannot be launched: add --dry-run"));
        }
        let id = match &self.id {
            Some(id) => Some(id.clone()),
            None => self.choose(kind, environment, console)?,
        };
        if id.is_none() {
            return Ok(Exit::NO);
        }
        let LaunchArgs { dir: cwd, agent, prompt, key, dry_run, extra_args, .. } = self;
        let mode = if self.print { LaunchMode::Print } else { LaunchMode::Interactive };
        let options = AgentOptions { mode, prompt, extra_args, ..AgentOptions::default() };
        let label = Some("threadline".to_owned());
        let request = LaunchRequest { id, agent, cwd, key, label, dry_run, options, ..LaunchRequest::default() };
        let mut launch = match kind {
            LaunchKind::Resume => resume(&launcher(environment)?, &request, console)?,
            LaunchKind::Continue { max_tokens } => {
                launcher(environment)?.continue_from(&LaunchRequest { max_tokens, ..request })?
            }
        };
        console.findings(&launch.details().findings)?;
        if !console.json {
            print_carried(console, launch.details(), kind)?;
        }
        let mut outcome = None;
        let mut exit = Exit::DONE;
        if !dry_run {
            let (ended_as, status) = super::process::run(&mut launch, console)?;
            outcome = Some(ended_as);
            exit = status;
        }
        let output = LaunchOutput { plan: launch.plan(), details: launch.details(), outcome };
        console
            .answer(&output, |console, output| if dry_run { print_plan(console, output.details) } else { Ok(()) })?;
        Ok(exit)
    }

    /// Has the person choose a conversation. `None` if they leave without one.
    fn choose(&self, kind: LaunchKind, environment: &Environment, console: &Console) -> Result<Option<String>> {
        if console.json || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            let finding = Finding::new(Code::InvalidArgument, "an id is needed when there is no terminal to choose on");
            return Err(finding.with_remedy("Run `threadline history` to find one.").into());
        }
        let query = if self.all { Query::all() } else { Query::in_dir(environment.directory(None)) };
        let query = query.agent(self.agent.filter(|_| kind == LaunchKind::Resume)).scan_limit(0);
        let mut sessions = environment.history()?.list(&query)?.sessions;
        sessions.retain(|session| match kind {
            LaunchKind::Resume => session.continuation == Continuation::Resume,
            LaunchKind::Continue { .. } => session.continuation != Continuation::None,
        });
        if sessions.is_empty() {
            return Err(Error::new(Code::Missing, "there is no conversation here to choose from"));
        }
        // A row that wraps would upset the redrawing.
        let width = usize::from(Term::stderr().size().1).saturating_sub(3);
        let rows = sessions.iter().map(|session| text::head(&self.row(session), width).to_owned());
        let picker = FuzzySelect::new().with_prompt("Type to filter").items(rows).default(0).max_length(PICKER_ROWS);
        let chosen = picker.report(false).interact_opt().map_err(io::Error::from).reading("the terminal")?;
        Ok(chosen.and_then(|index| sessions.get(index)).map(|session| session.id.clone()))
    }

    fn row(&self, session: &Session) -> String {
        let title = session.title.as_deref().unwrap_or("(untitled)");
        let place = if self.all { &session.cwd } else { &session.branch };
        let about = place.as_ref().map_or(title.to_owned(), |place| format!("{title} ({place})"));
        format!("{:>4}  {:6}  {}", age(session.last_active_at), session.agent.program(), line(&about, usize::MAX))
    }
}

/// Prepares a resume, first waiting for the agent's idle background server to let go of the conversation.
fn resume(launcher: &Launcher, request: &LaunchRequest, console: &mut Console) -> Result<Launch> {
    let is_held = |launch: &Result<Launch>| launch.as_ref().is_err_and(|error| error.code() == Code::HeldByDaemon);
    let mut launch = launcher.resume(request);
    if is_held(&launch) && !request.dry_run {
        console.note(
            "Waiting for the agent's background server to release the conversation; this takes up to a minute.",
        )?;
        let deadline = Instant::now() + DAEMON_TIMEOUT;
        while is_held(&launch) && Instant::now() < deadline {
            thread::sleep(DAEMON_POLL);
            launch = launcher.resume(request);
        }
    }
    launch
}

/// Tells the person what the agent's briefing holds.
fn print_carried(console: &mut Console, details: &LaunchDetails, kind: LaunchKind) -> Result<()> {
    let Some(source) = details.source.as_ref().filter(|_| details.briefing.is_some()) else { return Ok(()) };
    let agent = details.agent.label();
    let carried = details.carried.join(", ");
    match (kind, &source.continues) {
        (LaunchKind::Resume, Some(earlier)) => console.note(format_args!("Briefing {agent} again on {}", earlier.id)),
        _ if carried.is_empty() => console.note(format_args!("The budget leaves room for no part of {}", source.id)),
        _ => console.note(format_args!("Carrying to {agent} from {}: {carried}", source.id)),
    }
}

fn print_plan(console: &mut Console, details: &LaunchDetails) -> Result<()> {
    writeln!(console, "{}", safe(&details.plan.to_string()))?;
    if details.briefing.is_some() {
        console
            .note(format_args!("a dry run does not write the briefing's file; `threadline brief` prints its text"))?;
    }
    Ok(())
}
