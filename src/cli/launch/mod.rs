//! The commands that launch an agent, and those that diagnose and mend.

mod agent;
mod context;
mod doctor;
mod pick_up;
mod resolve;

use clap::Subcommand;

use self::pick_up::Route;
use super::{Exit, console::Console, setting::Setting};
use crate::{Result, launch::Launcher};

#[derive(Debug, Subcommand)]
pub(super) enum Command {
    /// Resume a conversation in its agent and its directory
    Resume(pick_up::PickUp),
    /// Start a new conversation, in either agent, with a briefing on an earlier one
    Continue(pick_up::Continue),
    /// Settle a launch whose outcome is unknown
    Resolve(resolve::Resolve),
    /// Say what is wrong and what to do about it, changing nothing
    Doctor(doctor::Doctor),
    /// Mend a directory's context file, keeping a copy, and remove temporary files
    Repair(context::Repair),
    /// Work on Agent Studio's context file
    #[command(subcommand)]
    Context(context::Command),
}

impl Command {
    pub(super) fn run(self, setting: &Setting, console: &mut Console) -> Result<Exit> {
        match self {
            Command::Resume(command) => command.run(Route::Resume, setting, console),
            Command::Continue(command) => command.run(setting, console),
            Command::Resolve(command) => command.run(setting, console),
            Command::Doctor(command) => command.run(setting, console),
            Command::Repair(command) => command.run(setting, console),
            Command::Context(context::Command::Prepare(command)) => command.run(setting, console),
        }
    }
}

fn launcher(setting: &Setting) -> Result<Launcher> {
    setting.history().map(Launcher::new)
}
