//! Who is running what, which launches ended without a word, and settling those.

use std::{path::PathBuf, process::ExitStatus};

use serde::{Deserialize, Serialize};
use threadline_core::{Agent, Code, Error, Finding, Place, Places, Result, Severity, Stores, Time};
use threadline_history::Selector;

use crate::{
    Gained, Launcher,
    lease::Lease,
    ledger::{Entry, Holder, Ledger},
    plan::invalid,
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
    /// Why a person settled it so.
    pub reason: Option<String>,
    /// What the transcript has gained since it began. Given while unknown and by `resolve`, if it can be read.
    pub gained: Option<Gained>,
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

/// Which launches to look at. An empty query means all.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ActivityQuery {
    /// Only conversations whose id starts with this.
    pub id: Option<String>,
    /// Only this agent's conversations.
    pub agent: Option<Agent>,
    /// Only launches in this directory, and those elsewhere that bar its conversations.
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

impl Owner {
    pub(crate) fn new(ledger: &Ledger, holder: Holder) -> Owner {
        let Holder { process, machine, label, since, cwd } = holder;
        Owner { id: ledger.id.clone(), agent: ledger.agent, cwd, pid: process.pid, machine, label, since }
    }

    pub(crate) fn finding(&self) -> Finding {
        let Owner { id, pid, machine, since, .. } = self;
        let label = self.label.as_deref().unwrap_or("a host");
        Finding::new(Code::InUse, format!("{id} is open in {label}, process {pid} on {machine}, since {since}"))
    }
}

impl Entry {
    /// Its state, given who holds the lease now.
    fn state(&self, holder: Option<&Holder>) -> AttemptState {
        match &self.agent_process {
            _ if self.outcome.is_some() => AttemptState::Settled,
            _ if holder == Some(&self.host) => AttemptState::Running,
            Some(agent) if agent.is_alive() => AttemptState::Orphaned,
            _ => AttemptState::Unknown,
        }
    }

    /// What is wrong with it, if its host has left it unsettled.
    fn problem(&self, ledger: &Ledger, holder: Option<&Holder>) -> Option<Finding> {
        let (id, number) = (&ledger.id, self.number);
        match (self.state(holder), &self.agent_process) {
            (AttemptState::Orphaned, Some(agent)) => {
                let message = format!("attempt {number} of {id} lost its host; its agent is process {}", agent.pid);
                Some(Finding::new(Code::Orphaned, message))
            }
            (AttemptState::Unknown, _) => {
                // Such doubt bars every launch.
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
    fn bars(&self, prompted: bool, key: Option<&str>) -> bool {
        !self.is_proven_stopped() || (self.prompted && prompted) || (key.is_some() && self.key.as_deref() == key)
    }

    /// Whether it has no outcome and stands in the way of some launch.
    pub(crate) fn can_bar(&self) -> bool {
        self.outcome.is_none() && self.bars(true, self.key.as_deref())
    }

    /// Whether to warn of it. An attempt that bars nothing is not warned of once a later one exists.
    fn matters(&self, is_latest: bool) -> bool {
        is_latest || self.can_bar()
    }
}

/// Refuses a launch that earlier attempts rule out, and gives warnings about the others. No host holds the lease.
pub(crate) fn admit(stores: &Stores, ledger: &Ledger, prompted: bool, key: Option<&str>) -> Result<Vec<Finding>> {
    let origin = ledger.origin(stores)?;
    let mut entries = Vec::new();
    for source in origin.iter().chain([ledger]) {
        // Of the origin's attempts, only the one that began this conversation counts.
        let counts = |target: &Option<String>| std::ptr::eq(source, ledger) || target.as_ref() == Some(&ledger.id);
        let recorded = source.entries()?;
        if let Some(key) = key
            && let Some(completion) = source.completion(&recorded, key)?
            && counts(&completion.target)
        {
            let message = format!("attempt {} of {} completed with the key {key:?}", completion.number, source.id);
            return Err(Error::new(Code::AlreadyCompleted, message));
        }
        entries.extend(recorded.into_iter().filter(|entry| counts(&entry.target.id)).map(|entry| (source, entry)));
    }
    let mut warnings = Vec::new();
    for (index, (ledger, entry)) in entries.iter().enumerate() {
        match entry.problem(ledger, None) {
            Some(problem) if entry.bars(prompted, key) => return Err(problem.into()),
            problem => warnings.extend(problem.filter(|_| entry.matters(index + 1 == entries.len()))),
        }
    }
    Ok(warnings)
}

impl Launcher {
    /// Lists owners and attempts. It writes nothing and touches no lock.
    pub fn activity(&self, query: &ActivityQuery) -> Activity {
        let (mut activity, places) = (Activity::default(), Places::default());
        let directory = query.cwd.as_ref().map(Place::new);
        let is_asked = |cwd: &str| directory.as_ref().is_none_or(|asked| places.ask(cwd, |it| it == asked));
        let is_here = |host: &Holder| is_asked(&host.cwd);
        // What bars a conversation is reported in its own directory, which the ledger does not name.
        let belongs_here = |ledger: &Ledger| {
            let session = || self.history.session(Selector::new(&ledger.id).agent(ledger.agent)).ok();
            directory.is_none()
                || ledger.recorded_holder().is_some_and(|holder| is_here(&holder))
                || session().and_then(|session| session.cwd).is_some_and(|cwd| is_asked(&cwd))
        };
        for ledger in self.ledgers(query.id.as_deref().unwrap_or_default(), query.agent, &mut activity.findings) {
            // A host names itself before it begins an attempt and settles before it leaves, so reading the holder on
            // both sides of the attempts means that a healthy launch is never taken for an abandoned one.
            let (before, entries) = (ledger.holder(), ledger.entries());
            let holder = ledger.holder().or(before);
            if let Some(owner) = holder.clone().filter(is_here).map(|holder| Owner::new(&ledger, holder)) {
                activity.findings.push(owner.finding().with_severity(Severity::Info));
                activity.owners.push(owner);
            }
            let entries = entries.unwrap_or_else(|error| {
                activity.findings.extend(belongs_here(&ledger).then(|| error.finding()));
                Vec::new()
            });
            let bars_all = |entry: &Entry| entry.problem(&ledger, holder.as_ref()).is_some() && entry.bars(false, None);
            let is_wanted = |entry: &Entry| is_here(&entry.host) || (bars_all(entry) && belongs_here(&ledger));
            for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| is_wanted(entry)) {
                let problem = entry.problem(&ledger, holder.as_ref());
                activity.findings.extend(problem.filter(|_| entry.matters(index + 1 == entries.len())));
                activity.attempts.push(self.describe(&ledger, entry.clone(), holder.as_ref()));
            }
        }
        activity
    }

    /// Settles an attempt whose outcome is unknown. Show the person [`Attempt::gained`] first.
    ///
    /// Fails with [`Code::InUse`] or [`Code::Orphaned`] while a host or an agent has the conversation, and with
    /// [`Code::AlreadySettled`] if it has an outcome.
    pub fn resolve(&self, request: &ResolveRequest) -> Result<Attempt> {
        let lease = Lease::take(self.ledger(request)?, Holder::this_process("", Some("threadline resolve".into())))?;
        let entry = lease.amend(request.attempt, |entry| {
            if let Some(orphaned) = entry.problem(&lease.ledger, None).filter(|it| it.code == Code::Orphaned) {
                return Err(orphaned.into());
            }
            if let Some(id) = &entry.target.id {
                self.refuse_if_open(entry.target.agent, id)?;
            }
            if !request.confirm_stopped || request.reason.trim().is_empty() {
                return Err(invalid("give a reason, and confirm that the agent has stopped"));
            }
            (entry.outcome, entry.reason) = (Some(request.outcome), Some(request.reason.clone()));
            Ok(())
        })?;
        lease.discard_briefing();
        Ok(Attempt { gained: Gained::since(&entry, &self.history), ..self.describe(&lease.ledger, entry, None) })
    }

    /// Fails if the agent's own signs of life say that it has the conversation open, or cannot be checked.
    pub(crate) fn refuse_if_open(&self, agent: Agent, id: &str) -> Result<()> {
        match self.history.owner(agent, id)? {
            Some(in_use) => Err(in_use.into()),
            None => Ok(()),
        }
    }

    /// Ledgers are searched directly, as an attempt can outlive its transcript.
    fn ledgers(&self, prefix: &str, agent: Option<Agent>, findings: &mut Vec<Finding>) -> Vec<Ledger> {
        let mut ledgers = Ledger::all(self.history.stores(), findings);
        ledgers.retain(|ledger| ledger.id.starts_with(prefix) && agent.is_none_or(|agent| agent == ledger.agent));
        ledgers
    }

    fn ledger(&self, ResolveRequest { id, agent, .. }: &ResolveRequest) -> Result<Ledger> {
        let mut unreadable = Vec::new();
        match self.ledgers(id, *agent, &mut unreadable).as_slice() {
            [ledger] => Ok(ledger.clone()),
            [] => {
                let missing = Finding::new(Code::Missing, format!("no launch of {id} is recorded"));
                let remedy = "Run `threadline doctor` in its directory to see the attempts.";
                Err(unreadable.pop().unwrap_or(missing.with_remedy(remedy)).into())
            }
            several => Err(Error::new(Code::AmbiguousId, format!("{} conversations match {id}", several.len()))),
        }
    }

    fn describe(&self, ledger: &Ledger, entry: Entry, holder: Option<&Holder>) -> Attempt {
        let state = entry.state(holder);
        let gained = (state == AttemptState::Unknown).then(|| Gained::since(&entry, &self.history)).flatten();
        let Entry { number, host, prompted, key, agent_process, outcome, reason, .. } = entry;
        let (owner, agent_pid) = (Owner::new(ledger, host), agent_process.map(|agent| agent.pid));
        Attempt { number, owner, state, prompted, key, agent_pid, outcome, reason, gained }
    }
}
