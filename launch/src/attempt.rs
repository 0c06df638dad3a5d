//! One launch of a conversation: its owner, its state and its outcome.

use std::process::ExitStatus;

use serde::{Deserialize, Serialize};
use threadline_core::{Agent, Code, Finding, Severity, Time};
use threadline_history::History;

use crate::{
    AttemptProgress,
    launch_folder::{LaunchFolder, LeaseHolder, StoredAttempt},
};

/// How a launch ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum AttemptOutcome {
    /// The agent exited with status 0. Its key is not run again.
    Completed,
    /// It exited with another status, or did not start.
    Failed,
    /// A signal ended it, or the host chose not to start it.
    Cancelled,
}

impl AttemptOutcome {
    /// The outcome of an agent that exited with this status, or with `None`, that a signal ended.
    pub fn of_exit(status: Option<i64>) -> AttemptOutcome {
        match status {
            Some(0) => AttemptOutcome::Completed,
            Some(_) => AttemptOutcome::Failed,
            None => AttemptOutcome::Cancelled,
        }
    }
}

impl From<ExitStatus> for AttemptOutcome {
    fn from(status: ExitStatus) -> AttemptOutcome {
        AttemptOutcome::of_exit(status.code().map(i64::from))
    }
}

/// Where an attempt stands. It is worked out when it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum AttemptState {
    /// Its host still holds the lease.
    Running,
    /// Its host is gone, and its agent is not.
    Orphaned,
    /// Its host is gone, and its agent is gone or was never recorded.
    Unknown,
    /// It has an outcome.
    Settled,
}

/// One launch of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Attempt {
    /// Its number within the conversation, from 1.
    pub number: u32,
    /// The conversation, and the host that launched it.
    pub owner: Owner,
    /// Where it stands.
    pub state: AttemptState,
    /// Whether it carried a prompt.
    pub prompted: bool,
    /// The caller's key for the work.
    pub key: Option<String>,
    /// The agent's process, if the host lived to record it.
    pub agent_pid: Option<u32>,
    /// How it ended.
    pub outcome: Option<AttemptOutcome>,
    /// The reason that a person gave when resolving it.
    pub reason: Option<String>,
    /// What the transcript has gained since it began. Given while unknown and by `resolve`, if it can be read.
    pub gained: Option<AttemptProgress>,
}

/// A host that took a conversation's lease.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Owner {
    /// The conversation.
    pub id: String,
    /// The conversation's agent.
    pub agent: Agent,
    /// The directory of the launch.
    pub cwd: String,
    /// The host's process.
    pub pid: u32,
    /// The name of the host's machine.
    pub machine: String,
    /// What the host calls itself.
    pub label: Option<String>,
    /// When it took the lease.
    pub since: Time,
}

impl Attempt {
    /// The public form of `stored`, given who holds the lease now.
    pub(crate) fn new(
        log: &LaunchFolder,
        stored: StoredAttempt,
        holder: Option<&LeaseHolder>,
        history: &History,
    ) -> Attempt {
        let state = stored.state(holder);
        let gained = if state == AttemptState::Unknown { AttemptProgress::since(&stored, history) } else { None };
        let StoredAttempt { number, host, prompted, key, agent_process, outcome, reason, .. } = stored;
        let owner = Owner::new(log, host);
        let agent_pid = agent_process.map(|agent| agent.pid);
        Attempt { number, owner, state, prompted, key, agent_pid, outcome, reason, gained }
    }
}

impl Owner {
    pub(crate) fn new(log: &LaunchFolder, holder: LeaseHolder) -> Owner {
        let LeaseHolder { process, machine, label, since, cwd } = holder;
        Owner { id: log.id.clone(), agent: log.agent, cwd, pid: process.pid, machine, label, since }
    }

    pub(crate) fn finding(&self) -> Finding {
        let Owner { id, pid, machine, since, .. } = self;
        let label = self.label.as_deref().unwrap_or("a host");
        Finding::new(Code::InUse, format!("{id} is open in {label}, process {pid} on {machine}, since {since}"))
    }
}

impl StoredAttempt {
    /// Its state, given who holds the lease now.
    fn state(&self, holder: Option<&LeaseHolder>) -> AttemptState {
        match &self.agent_process {
            _ if self.outcome.is_some() => AttemptState::Settled,
            _ if holder == Some(&self.host) => AttemptState::Running,
            Some(agent) if agent.is_alive() => AttemptState::Orphaned,
            _ => AttemptState::Unknown,
        }
    }

    /// What is wrong with it, if its host has left it unsettled.
    pub(crate) fn problem(&self, log: &LaunchFolder, holder: Option<&LeaseHolder>) -> Option<Finding> {
        let id = &log.id;
        let number = self.number;
        match (self.state(holder), &self.agent_process) {
            (AttemptState::Orphaned, Some(agent)) => {
                let message = format!("attempt {number} of {id} lost its host; its agent is process {}", agent.pid);
                Some(Finding::new(Code::Orphaned, message))
            }
            (AttemptState::Unknown, _) => {
                // An agent that may still be running blocks every launch, so that is an error.
                let (severity, doubt) = if self.is_proven_stopped() {
                    (Severity::Warning, "")
                } else {
                    (Severity::Error, ", and its agent may still be running")
                };
                let remedy = format!(
                    "Check the work, then run `threadline resolve {id} --attempt {number} \
                     --outcome completed|failed|cancelled --reason TEXT --confirm-stopped`."
                );
                let message = format!("attempt {number} of {id} has no outcome{doubt}");
                Some(Finding::new(Code::OutcomeUnknown, message).with_severity(severity).with_remedy(remedy))
            }
            _ => None,
        }
    }

    /// Whether it stands in the way of a launch with or without a prompt, and with this key.
    pub(crate) fn blocks(&self, prompted: bool, key: Option<&str>) -> bool {
        !self.is_proven_stopped() || (self.prompted && prompted) || (key.is_some() && self.key.as_deref() == key)
    }

    /// Whether it has no outcome and stands in the way of some launch.
    pub(crate) fn can_block(&self) -> bool {
        self.outcome.is_none() && self.blocks(true, self.key.as_deref())
    }

    /// Whether to warn of it. An attempt that blocks nothing is not warned of once a later one exists.
    pub(crate) fn deserves_warning(&self, is_latest: bool) -> bool {
        is_latest || self.can_block()
    }
}
