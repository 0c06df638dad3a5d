//! Listing who holds leases, and the attempts that were made.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use threadline_core::{Agent, Finding, Place, Places, Result, Severity};
use threadline_history::{History, Selector};

use crate::{Attempt, Launcher, Owner, launch_folder::LaunchFolder};

/// Which launches to look at. An empty query means all.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ActivityQuery {
    /// Only conversations whose id starts with this.
    pub id: Option<String>,
    /// Only this agent's conversations.
    pub agent: Option<Agent>,
    /// Only launches in this directory, and those elsewhere that block its conversations.
    pub cwd: Option<PathBuf>,
}

/// The answer to an [`ActivityQuery`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Activity {
    /// The hosts that hold a lease now.
    pub owners: Vec<Owner>,
    /// The attempts, by conversation and then oldest first.
    pub attempts: Vec<Attempt>,
    /// What a launch would be refused or warned with, and what could not be read.
    pub findings: Vec<Finding>,
}

/// The directory that a query is limited to. Without one, everything matches.
struct DirectoryFilter {
    directory: Option<Place>,
    places: Places,
}

impl DirectoryFilter {
    fn matches(&self, cwd: &str) -> bool {
        let Some(directory) = &self.directory else { return true };
        self.places.ask(cwd, |place| place == directory)
    }

    /// Whether the conversation of `log` belongs to the directory, or was last leased there.
    fn matches_conversation(&self, log: &LaunchFolder, history: &History) -> bool {
        if self.directory.is_none() {
            return true;
        }
        if log.recorded_holder().is_some_and(|holder| self.matches(&holder.cwd)) {
            return true;
        }
        // A launch log does not name its conversation's directory, so the history is asked.
        let Ok(session) = history.session(Selector::new(&log.id).agent(log.agent)) else { return false };
        session.cwd.is_some_and(|cwd| self.matches(&cwd))
    }
}

impl Launcher {
    /// Lists owners and attempts. It writes nothing and touches no lock.
    pub fn activity(&self, query: &ActivityQuery) -> Activity {
        let mut activity = Activity::default();
        let filter = DirectoryFilter { directory: query.cwd.as_ref().map(Place::new), places: Places::default() };
        let prefix = query.id.as_deref().unwrap_or_default();
        for log in self.logs(prefix, query.agent, &mut activity.findings) {
            self.add_activity(&log, &filter, &mut activity);
        }
        activity
    }

    /// Adds the owner, the attempts and the findings of one conversation to `activity`.
    fn add_activity(&self, log: &LaunchFolder, filter: &DirectoryFilter, activity: &mut Activity) {
        // A host records itself before it begins an attempt, and settles it before it leaves. So reading the holder
        // both before and after the attempts means that a healthy launch is never taken for an abandoned one.
        let holder_before = log.holder();
        let attempts = log.attempts();
        let holder = log.holder().or(holder_before);

        if let Some(holder) = &holder
            && filter.matches(&holder.cwd)
        {
            let owner = Owner::new(log, holder.clone());
            activity.findings.push(owner.finding().with_severity(Severity::Info));
            activity.owners.push(owner);
        }
        let attempts = match attempts {
            Ok(attempts) => attempts,
            Err(error) => {
                if filter.matches_conversation(log, &self.history) {
                    activity.findings.push(error.finding());
                }
                return;
            }
        };
        let count = attempts.len();
        for (index, attempt) in attempts.into_iter().enumerate() {
            let problem = attempt.problem(log, holder.as_ref());
            if !filter.matches(&attempt.host.cwd) {
                // An attempt that ran elsewhere is listed only if it blocks every launch of a conversation here.
                let blocks_all = problem.is_some() && attempt.blocks(false, None);
                if !blocks_all || !filter.matches_conversation(log, &self.history) {
                    continue;
                }
            }
            let is_latest = index + 1 == count;
            if let Some(problem) = problem
                && attempt.deserves_warning(is_latest)
            {
                activity.findings.push(problem);
            }
            activity.attempts.push(Attempt::new(log, attempt, holder.as_ref(), &self.history));
        }
    }

    /// Fails if the agent has the conversation open, or if that cannot be checked.
    pub(crate) fn refuse_if_open(&self, agent: Agent, id: &str) -> Result<()> {
        match self.history.owner(agent, id)? {
            Some(in_use) => Err(in_use.into()),
            None => Ok(()),
        }
    }

    /// The launch logs whose id starts with `prefix`. The history is not used, as an attempt can outlive its transcript.
    pub(crate) fn logs(&self, prefix: &str, agent: Option<Agent>, findings: &mut Vec<Finding>) -> Vec<LaunchFolder> {
        let mut logs = LaunchFolder::all(self.history.stores(), findings);
        logs.retain(|log| log.id.starts_with(prefix) && agent.is_none_or(|agent| agent == log.agent));
        logs
    }
}
