//! The commands that launch an agent, and those that diagnose and mend.

use clap::Subcommand;

use super::{Exit, console::Console, setting::Setting};
use crate::Result;

#[derive(Debug, Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self, _: &Setting, _: &mut Console) -> Result<Exit> {
        match self {}
    }
}
