//! Giving an agent a briefing through a private file, so that no other user can read it in a list of processes.

use std::path::PathBuf;

use threadline_core::{
    Agent, Finding, Result, Stores,
    durable::{self, Access},
};

use crate::{agents::driver, launch_folder::LaunchFolder};

/// The file that a plan names, before it is written.
#[derive(Debug)]
pub(crate) struct BriefingFile {
    pub(crate) path: PathBuf,
    pub(crate) content: String,
    /// Why the agent will not get the briefing as its instructions.
    pub(crate) warning: Option<Finding>,
}

impl BriefingFile {
    /// Writes the file. The caller holds the lease.
    pub(crate) fn save(&self) -> Result<()> {
        if let Some(folder) = self.path.parent() {
            durable::create_folder(folder, Access::Private)?;
        }
        durable::replace(&self.path, self.content.as_bytes(), Access::Private)
    }
}

/// Every file that a launch under the lease of `log` may write a briefing to.
pub(crate) fn paths(stores: &Stores, log: &LaunchFolder) -> Vec<PathBuf> {
    let mut paths = vec![log.briefing_path()];
    for agent in Agent::ALL {
        paths.extend(driver(agent).briefing_in_store(stores, log));
    }
    paths
}

/// The texts that are there, with a blank line between them.
pub(crate) fn paragraphs(texts: &[Option<&str>]) -> String {
    texts.iter().flatten().copied().collect::<Vec<_>>().join("\n\n")
}
