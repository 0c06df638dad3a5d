//! The commands that launch an agent, and those that diagnose and mend.

mod context;
mod doctor;
mod process;
mod resolve;
mod resume;

use clap::Subcommand;

use self::resume::LaunchKind;
use super::{Exit, console::Console, environment::Environment};
use crate::{Result, launch::Launcher};

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Resume a conversation in its agent and its directory
    Resume(resume::LaunchArgs),
    /// Start a new conversation, in either agent, with a briefing on an earlier one
    Continue(resume::ContinueArgs),
    /// Settle a launch whose outcome is unknown
    Resolve(resolve::ResolveArgs),
    /// Say what is wrong and what to do about it, changing nothing
    Doctor(doctor::DoctorArgs),
    /// Mend a directory's context file, keeping a copy, and remove temporary files
    Repair(context::RepairArgs),
    /// Work on Agent Studio's context file
    #[command(subcommand)]
    Context(context::Command),
}

impl Command {
    pub(super) fn run(self, environment: &Environment, console: &mut Console) -> Result<Exit> {
        match self {
            Command::Resume(command) => command.run(LaunchKind::Resume, environment, console),
            Command::Continue(command) => command.run(environment, console),
            Command::Resolve(command) => command.run(environment, console),
            Command::Doctor(command) => command.run(environment, console),
            Command::Repair(command) => command.run(environment, console),
            Command::Context(context::Command::Prepare(command)) => command.run(environment, console),
        }
    }
}

fn launcher(environment: &Environment) -> Result<Launcher> {
    environment.history().map(Launcher::new)
}
