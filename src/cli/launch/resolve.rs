//! `resolve`.

use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use threadline_core::text::name;

use super::{Console, Environment, Exit, launcher};
use crate::{
    Agent, Result,
    cli::{
        console::{count, safe},
        environment::agent,
    },
    launch::{ActivityQuery, Attempt, AttemptOutcome, AttemptState, ResolveRequest},
};

#[derive(Debug, Args)]
pub(in crate::cli) struct ResolveArgs {
    /// The conversation's id, or a unique start of it
    id: String,
    /// Look only among this agent's conversations
    #[arg(long, value_parser = agent())]
    agent: Option<Agent>,
    /// The attempt's number, as `doctor` gives it
    #[arg(long, value_name = "N")]
    attempt: u32,
    /// How it ended. This never changes afterwards
    #[arg(long, value_parser = outcome())]
    outcome: AttemptOutcome,
    /// How you know
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// You have checked that the agent is no longer running. Without this, the attempt is only shown
    #[arg(long)]
    confirm_stopped: bool,
}

fn outcome() -> impl TypedValueParser<Value = AttemptOutcome> {
    PossibleValuesParser::new(["completed", "failed", "cancelled"]).try_map(|name| serde_json::from_value(name.into()))
}

impl ResolveArgs {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        let ResolveArgs { id, agent, attempt, outcome, reason, confirm_stopped } = self;
        let launcher = launcher(environment)?;
        let mut found = launcher.activity(&ActivityQuery { id: Some(id.clone()), agent, cwd: None }).attempts;
        found.retain(|found| found.number == attempt);
        if !confirm_stopped
            && let [unknown] = found.as_slice()
            && unknown.state == AttemptState::Unknown
        {
            console.answer(unknown, |console, unknown| {
                print_attempt(console, unknown)?;
                writeln!(console, "Not settled. Check that the agent has stopped, then add --confirm-stopped.")
            })?;
            return Ok(Exit::NO);
        }
        if !console.json {
            found.iter().try_for_each(|found| print_attempt(console, found))?;
        }
        let settled = launcher.resolve(&ResolveRequest { id, agent, attempt, outcome, reason, confirm_stopped })?;
        console.answer(&settled, |console, _| writeln!(console, "Settled as {}.", name(&outcome)))?;
        Ok(Exit::DONE)
    }
}

pub(super) fn print_attempt(console: &mut Console, attempt: &Attempt) -> Result<()> {
    let Attempt { number, owner, state, prompted, .. } = attempt;
    let prompt = if *prompted { ", with a prompt" } else { "" };
    writeln!(console, "  attempt {number} of {}: {}, begun {}{prompt}", owner.id, name(state), owner.since)?;
    let Some(gained) = &attempt.gained else { return Ok(()) };
    let prompts = count(gained.prompts, "prompt");
    let calls = count(gained.tool_calls, "tool call");
    writeln!(console, "    Since then: {prompts} and {calls}, {} without a result.", gained.unanswered_calls)?;
    let Some(last) = &gained.last_prompt else { return Ok(()) };
    let ending = if gained.turn_ended { "ended" } else { "did not end" };
    writeln!(console, "    The last turn {ending}: {}", safe(last))
}
