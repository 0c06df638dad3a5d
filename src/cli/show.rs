//! `show` and `brief`.

use clap::{Args, ValueEnum};
use threadline_core::text;

use super::{
    Exit,
    console::{BAD, BOLD, Console, DIM, count, line, safe},
    environment::{ConversationArgs, Environment},
};
use crate::{BriefOptions, Result, Session, ToolStatus, Transcript, Turn, TurnToolCall};

/// The characters of a tool's target that the text form shows, unless it shows all.
const MAX_TARGET: usize = 160;

#[derive(Debug, Args)]
pub(super) struct ShowArgs {
    #[command(flatten)]
    conversation: ConversationArgs,
    /// How to print it; --json gives the third form
    #[arg(long, value_enum, default_value_t)]
    format: ShowFormat,
    /// Print each tool call's whole input and output
    #[arg(long)]
    tools: bool,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum ShowFormat {
    #[default]
    Text,
    Markdown,
}

impl ShowArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        console.answer(&environment.history()?.transcript(&self.conversation)?, |console, transcript| {
            match self.format {
                ShowFormat::Text => print_text(console, transcript, self.tools)?,
                ShowFormat::Markdown => print_markdown(console, transcript, self.tools)?,
            }
            console.findings(&transcript.findings)
        })?;
        Ok(Exit::DONE)
    }
}

fn title(session: &Session) -> String {
    line(session.title.as_deref().unwrap_or("(untitled)"), usize::MAX)
}

fn identity(session: &Session) -> String {
    let turns = session.turns.map(|turns| count(turns, "turn"));
    let parts = [Some(session.agent.label()), Some(&session.id), session.cwd.as_deref(), session.branch.as_deref()];
    line(&parts.into_iter().flatten().chain(turns.as_deref()).collect::<Vec<_>>().join(" · "), usize::MAX)
}

/// Each turn with its label. Only the prompts that a listing counts have a number.
fn labelled(turns: &[Turn]) -> impl Iterator<Item = (String, &Turn)> {
    let mut number = 0;
    turns.iter().map(move |turn| {
        if turn.discarded {
            return ("Taken back".to_owned(), turn);
        }
        if turn.prompt.is_none() {
            return ("Without a prompt".to_owned(), turn);
        }
        number += 1;
        (format!("Turn {number}"), turn)
    })
}

fn heading(label: String, turn: &Turn) -> String {
    let parts = [
        Some(label),
        turn.prompt_at.map(|at| at.to_string()),
        turn.model.clone(),
        turn.error.as_ref().map(|error| format!("failed: {}", line(error, MAX_TARGET))),
    ];
    line(&parts.into_iter().flatten().collect::<Vec<_>>().join(" · "), usize::MAX)
}

fn summary(call: &TurnToolCall) -> String {
    let files = call.files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>().join(", ");
    let target = call.command.as_ref().unwrap_or(if files.is_empty() { &call.input } else { &files });
    format!("{} {}", line(&call.name, MAX_TARGET), line(target, MAX_TARGET))
}

fn print_text(console: &mut Console, transcript: &Transcript, with_tools: bool) -> Result<()> {
    let title = title(&transcript.session);
    let identity = identity(&transcript.session);
    writeln!(console, "{}\n{}", console.paint(BOLD, title), console.paint(DIM, identity))?;
    for (label, turn) in labelled(&transcript.turns) {
        writeln!(console, "\n{}", console.paint(DIM, heading(label, turn)))?;
        for row in safe(turn.prompt.as_deref().unwrap_or_default()).lines() {
            writeln!(console, "{}", console.paint(BOLD, format_args!("> {row}")))?;
        }
        for call in &turn.tool_calls {
            let mark = match call.status {
                ToolStatus::Ok => console.paint(DIM, "•"),
                ToolStatus::Error | ToolStatus::Refused => console.paint(BAD, "✗"),
                _ => console.paint(DIM, "?"),
            };
            writeln!(console, "  {mark} {}", summary(call))?;
            for text in [Some(&call.input), call.output.as_ref()].into_iter().flatten().filter(|_| with_tools) {
                safe(text).lines().try_for_each(|row| writeln!(console, "    {}", console.paint(DIM, row)))?;
            }
        }
        turn.reply.iter().try_for_each(|reply| writeln!(console, "{}", safe(reply.trim_end())))?;
    }
    Ok(())
}

/// All transcript text is fenced, so that a page shows it and never runs its HTML or fetches its images.
fn print_markdown(console: &mut Console, transcript: &Transcript, with_tools: bool) -> Result<()> {
    writeln!(console, "# {}\n\n{}", code(&title(&transcript.session)), code(&identity(&transcript.session)))?;
    for (label, turn) in labelled(&transcript.turns) {
        writeln!(console, "\n## {}", code(&heading(label, turn)))?;
        turn.prompt.iter().try_for_each(|prompt| print_fenced(console, "**Prompt**", prompt))?;
        for call in &turn.tool_calls {
            let note = match call.status {
                ToolStatus::Ok => "",
                ToolStatus::Error => " (failed)",
                ToolStatus::Refused => " (refused)",
                _ => " (outcome unknown)",
            };
            writeln!(console, "\n- {}{note}", code(&summary(call)))?;
            if with_tools {
                print_fenced(console, "Input", &call.input)?;
                call.output.iter().try_for_each(|output| print_fenced(console, "Output", output))?;
            }
        }
        turn.reply.iter().try_for_each(|reply| print_fenced(console, "**Reply**", reply))?;
    }
    Ok(())
}

fn code(line: &str) -> String {
    let ticks = "`".repeat(text::longest_run(line, '`') + 1);
    let gap = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{gap}{line}{gap}{ticks}")
}

fn print_fenced(console: &mut Console, label: &str, text: &str) -> Result<()> {
    let fence = "`".repeat(text::longest_run(text, '`').max(2) + 1);
    writeln!(console, "\n{label}\n\n{fence}text\n{}\n{fence}", safe(text.trim_end()))
}

#[derive(Debug, Args)]
pub(super) struct BriefArgs {
    #[command(flatten)]
    conversation: ConversationArgs,
    /// The budget, at four characters a token
    #[arg(long, value_name = "N", default_value_t = BriefOptions::DEFAULT_MAX_TOKENS)]
    max_tokens: usize,
}

impl BriefArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let options = BriefOptions::default().max_tokens(self.max_tokens);
        console.answer(&environment.history()?.brief(&self.conversation, &options)?, |console, briefing| {
            write!(console, "{}", safe(&briefing.text))?;
            console.findings(&briefing.findings)
        })?;
        Ok(Exit::DONE)
    }
}
