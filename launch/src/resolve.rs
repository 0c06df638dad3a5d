//! Recording a person's verdict on an attempt whose outcome is unknown.

use serde::Deserialize;
use threadline_core::{Agent, Code, Error, Finding, Result};

use crate::{
    Attempt, AttemptOutcome, AttemptProgress, Launcher,
    launch_folder::{LaunchFolder, LeaseHolder},
    lease::Lease,
    plan::invalid,
};

/// A person's verdict on an attempt whose outcome is unknown.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ResolveRequest {
    /// The conversation's id, or a unique prefix.
    pub id: String,
    /// Its agent.
    pub agent: Option<Agent>,
    /// The attempt's number.
    pub attempt: u32,
    /// How it ended.
    pub outcome: AttemptOutcome,
    /// How the person knows.
    pub reason: String,
    /// That the person has checked that the agent is no longer running. It must be true.
    #[serde(default)]
    pub confirm_stopped: bool,
}

impl Launcher {
    /// Settles an attempt whose outcome is unknown. Show the person [`Attempt::gained`] first.
    ///
    /// Fails with [`Code::InUse`] or [`Code::Orphaned`] while a host or an agent has the conversation, and with
    /// [`Code::AlreadySettled`] if it has an outcome.
    pub fn resolve(&self, request: &ResolveRequest) -> Result<Attempt> {
        let log = self.find_log(request)?;
        let holder = LeaseHolder::this_process("", Some("threadline resolve".into()));
        let lease = Lease::take(log, holder)?;
        let entry = lease.amend(request.attempt, |entry| {
            if let Some(orphaned) = entry.problem(&lease.log, None).filter(|it| it.code == Code::Orphaned) {
                return Err(orphaned.into());
            }
            if let Some(id) = &entry.target.id {
                self.refuse_if_open(entry.target.agent, id)?;
            }
            if !request.confirm_stopped || request.reason.trim().is_empty() {
                return Err(invalid("give a reason, and confirm that the agent has stopped"));
            }
            entry.outcome = Some(request.outcome);
            entry.reason = Some(request.reason.clone());
            Ok(())
        })?;
        lease.discard_briefing();
        let gained = AttemptProgress::since(&entry, &self.history);
        Ok(Attempt { gained, ..Attempt::new(&lease.log, entry, None, &self.history) })
    }

    /// The one launch log that the request names.
    fn find_log(&self, ResolveRequest { id, agent, .. }: &ResolveRequest) -> Result<LaunchFolder> {
        let mut unreadable = Vec::new();
        match self.logs(id, *agent, &mut unreadable).as_slice() {
            [log] => Ok(log.clone()),
            [] => {
                let missing = Finding::new(Code::Missing, format!("no launch of {id} is recorded"));
                let remedy = "Run `threadline doctor` in its directory to see the attempts.";
                Err(unreadable.pop().unwrap_or(missing.with_remedy(remedy)).into())
            }
            several => Err(Error::new(Code::AmbiguousId, format!("{} conversations match {id}", several.len()))),
        }
    }
}
