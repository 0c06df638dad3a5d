//! The command, as a function, so that the binary, `npx threadline` and `python -m threadline` are one program.

mod audit;
mod console;
mod demo;
mod environment;
mod history;
mod launch;
mod readiness;
mod show;
mod table;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand, error::ErrorKind};
use clap_complete::Shell;

use self::{
    console::Console,
    environment::{Environment, StoreArgs},
};
use crate::{Code, Error, Finding, Result};

const EXIT_STATUS: &str = "Exit status: 0 done, 1 a clean no (not resumable, no match, unhealthy), 2 an error.";

/// Knows what Claude Code and Codex have done, and what state they are in
#[derive(Debug, Parser)]
#[command(name = "threadline", bin_name = "threadline", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(flatten)]
    stores: StoreArgs,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// List the conversations of a directory, and what can be done with each
    History(history::ListArgs),
    /// Say whether the agent would resume a conversation in a directory
    Verify(history::VerifyArgs),
    /// Print a conversation as turns
    Show(show::ShowArgs),
    /// Print a briefing from which a new conversation can pick the work up
    Brief(show::BriefArgs),
    /// Save compact records, which outlive the agents' own clean-up
    Keep(history::KeepArgs),
    /// Remove a conversation's kept record
    Forget(history::ForgetArgs),
    /// Find text in prompts, replies and tool calls
    Search(audit::SearchArgs),
    /// Add up tokens by day, model, project or session
    Usage(audit::UsageArgs),
    /// Print a table of sessions, prompts, tool calls, files, usage or secrets
    Audit(audit::AuditArgs),
    /// Replay a terminal recording, and print each change of state
    Readiness(readiness::Replay),
    #[command(flatten)]
    Launch(launch::Command),
    /// Print a completion script for a shell
    Completions { shell: Shell },
}

/// How a command ended, short of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Exit(u8);

impl Exit {
    const DONE: Exit = Exit(0);
    const NO: Exit = Exit(1);
    const ERROR: Exit = Exit(2);

    fn answer(is_yes: bool) -> Exit {
        if is_yes { Exit::DONE } else { Exit::NO }
    }
}

/// Runs the command with `arguments`, which do not include the program's name, and returns its exit status.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let arguments: Vec<OsString> =
        std::iter::once("threadline".into()).chain(arguments.into_iter().map(Into::into)).collect();
    let (console, outcome) = match Cli::try_parse_from(&arguments) {
        Ok(cli) => {
            let mut console = Console::new(cli.json);
            let outcome = dispatch(cli, &mut console);
            (console, outcome)
        }
        Err(error) if error.use_stderr() && arguments.iter().any(|argument| argument == "--json") => {
            (Console::new(true), Err(usage_error(&error)))
        }
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { Exit::ERROR.0 } else { Exit::DONE.0 };
        }
    };
    console.finish(outcome).0
}

fn dispatch(cli: Cli, console: &mut Console) -> Result<Exit> {
    let environment = &Environment::new(cli.stores)?;
    match cli.command {
        Command::History(command) => command.run(environment, console),
        Command::Verify(command) => command.run(environment, console),
        Command::Show(command) => command.run(environment, console),
        Command::Brief(command) => command.run(environment, console),
        Command::Keep(command) => command.run(environment, console),
        Command::Forget(command) => command.run(environment, console),
        Command::Search(command) => command.run(environment, console),
        Command::Usage(command) => command.run(environment, console),
        Command::Audit(command) => command.run(environment, console),
        Command::Readiness(command) => command.run(console),
        Command::Launch(command) => command.run(environment, console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "threadline", &mut script);
            write!(console, "{}", String::from_utf8_lossy(&script))?;
            Ok(Exit::DONE)
        }
    }
}

/// A parser's error as a finding: its first paragraph, without the usage that follows.
fn usage_error(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    let message = match error.kind() {
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => "a command is required",
        _ => text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default(),
    };
    Finding::new(Code::InvalidArgument, message).with_remedy("Run `threadline --help`.").into()
}
