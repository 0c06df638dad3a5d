//! A prepared launch, which the host spawns and settles.

use serde::Serialize;
use threadline_context_file::ContextOutcome;
use threadline_core::{Agent, Code, Error, Finding, Result};
use threadline_history::{History, Session};

use crate::{AttemptOutcome, Plan, launch_folder::StoredProcess, lease::Lease, progress::unfinished_outcome};

/// Everything that was prepared for a launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LaunchDetails {
    /// The process to start.
    pub plan: Plan,
    /// The agent that it starts.
    pub agent: Agent,
    /// The conversation that will run. Codex names a new one only once it has started.
    pub id: Option<String>,
    /// The conversation that is resumed or continued.
    pub source: Option<Session>,
    /// The attempt's number within the source, or else the new id; null for a dry run or if there is neither.
    pub attempt: Option<u32>,
    /// What was done to the context file; null if that step did not apply.
    pub context: Option<ContextOutcome>,
    /// The briefing that a continuation carries, when it starts and whenever it is resumed.
    pub briefing: Option<String>,
    /// What the briefing holds, in short phrases for a person.
    pub carried: Vec<String>,
    /// Warnings.
    pub findings: Vec<Finding>,
}

/// A launch that is ready: spawn its [`plan`](Launch::plan), call [`spawned`](Launch::spawned), and [`settle`](Launch::settle) it at the end.
///
/// It holds the lease of its source and of a new conversation until it is settled, released or dropped. A dry run holds
/// none and has nothing to record. Nor does a new conversation of Codex's, which has no id yet.
#[derive(Debug)]
#[must_use = "dropping a launch that is not settled leaves its outcome unknown"]
pub struct Launch {
    pub(crate) details: LaunchDetails,
    /// The lease on the launch log that has the attempt.
    pub(crate) lease: Option<Lease>,
    /// The lease on the conversation that a continuation begins.
    pub(crate) successor: Option<Lease>,
    history: History,
    outcome: Option<AttemptOutcome>,
}

impl Launch {
    pub(crate) fn new(
        history: &History,
        details: LaunchDetails,
        lease: Option<Lease>,
        successor: Option<Lease>,
    ) -> Launch {
        Launch { details, lease, successor, history: history.clone(), outcome: None }
    }

    /// The process to start.
    pub fn plan(&self) -> &Plan {
        &self.details.plan
    }

    /// The plan, and all else that was prepared.
    pub fn details(&self) -> &LaunchDetails {
        &self.details
    }

    /// Whether it still holds a conversation's lease. A forked child's copy holds none.
    pub fn holds_lease(&self) -> bool {
        self.lease.as_ref().is_some_and(Lease::is_owned)
    }

    /// Records the agent's process, so that it can be found if this host dies. Fails if that cannot be written.
    pub fn spawned(&mut self, pid: u32) -> Result<()> {
        let Some((lease, number)) = self.attempt()? else { return Ok(()) };
        let recorded = lease.amend(number, |entry| {
            entry.agent_process = Some(StoredProcess::of(pid));
            Ok(())
        });
        recorded.map(drop)
    }

    /// Records how the agent ended, and releases the lease. If that cannot be written, it can be tried again.
    ///
    /// An agent that is stopped may exit 0. So if the launch had a prompt, and the transcript shows that its turn was
    /// interrupted or failed, that is recorded in place of `Completed`.
    ///
    /// Fails with [`Code::AlreadySettled`] after the lease was released.
    pub fn settle(&mut self, mut outcome: AttemptOutcome) -> Result<()> {
        let Some((lease, number)) = self.attempt()? else {
            self.outcome = Some(outcome);
            return Ok(());
        };
        lease.amend(number, |entry| {
            if outcome == AttemptOutcome::Completed && entry.prompted {
                outcome = unfinished_outcome(entry, &self.history).unwrap_or(outcome);
            }
            entry.outcome = Some(outcome);
            Ok(())
        })?;
        lease.discard_briefing();
        self.outcome = Some(outcome);
        self.release();
        Ok(())
    }

    /// The outcome that it was settled with.
    pub fn outcome(&self) -> Option<AttemptOutcome> {
        self.outcome
    }

    /// Releases the lease, if it is still held. An attempt that was not settled becomes orphaned or unknown.
    pub fn release(&mut self) {
        self.successor = None;
        self.lease = None;
    }

    fn attempt(&self) -> Result<Option<(&Lease, u32)>> {
        let Some(number) = self.details.attempt else { return Ok(None) };
        let over = || Error::new(Code::AlreadySettled, "this launch was settled or released already");
        Ok(Some((self.lease.as_ref().ok_or_else(over)?, number)))
    }
}
