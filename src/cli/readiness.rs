//! `readiness`.

use std::{io::BufReader, path::PathBuf};

use clap::Args;
use threadline_core::file;

use super::{
    Exit,
    console::Console,
    environment::agent,
    table::{Fit, Table, cell},
};
use crate::{Agent, Result, readiness};

#[derive(Debug, Args)]
pub(super) struct Replay {
    /// A recording in asciicast v2 or v3 format
    #[arg(value_name = "FILE.cast")]
    file: PathBuf,
    /// The agent that it shows
    #[arg(long, value_parser = agent())]
    agent: Agent,
}

impl Replay {
    pub(super) fn run(self, console: &mut Console) -> Result<Exit> {
        let (cast, _) = file::open(&self.file)?;
        let replay = readiness::replay(BufReader::new(cast), self.agent);
        console.answer(&replay.map_err(|error| error.finding().with_path(&self.file))?, |console, replay| {
            let mut table = Table::new(&[("SECONDS", Fit::Number), ("STATE", Fit::Whole), ("EVIDENCE", Fit::Flexible)]);
            for change in &replay.changes {
                let reason = change.reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
                let (at, state) = (format!("{:.3}", change.at), format!("{}{reason}", change.state));
                table.add([at, state, change.evidence.to_string()].map(cell));
                for later in &change.later {
                    table.add([format!("{:.3}", later.at), String::new(), later.evidence.to_string()].map(cell));
                }
            }
            table.print(console)
        })?;
        Ok(Exit::DONE)
    }
}
