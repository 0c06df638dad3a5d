//! The three ways to launch: start, resume and continue. The steps that they share are in `prepare`.

use std::path::{Path, PathBuf};

use threadline_context_file::Workspace;
use threadline_core::{Agent, Code, Error, Finding, Place, Result, Severity, Stores};
use threadline_history::{
    BriefOptions, Briefing, History, Reason, Selector, Session, Verification, plumbing::StoreFiles,
};

use crate::{Launch, LaunchRequest, agents::driver, plan::invalid};

/// Launches the conversations of a [`History`], and looks after what launches leave behind.
#[derive(Clone, Debug)]
pub struct Launcher {
    pub(crate) history: History,
}

impl Launcher {
    /// A launcher for the stores of `history`.
    pub fn new(history: History) -> Launcher {
        Launcher { history }
    }

    /// Prepares a new conversation. Claude Code's is given its id here, and so has a lease and an attempt too.
    ///
    /// Fails if the directory is missing, or the context file cannot be written.
    pub fn start(&self, request: &LaunchRequest) -> Result<Launch> {
        if request.id.is_some() || request.key.is_some() {
            return Err(invalid("a new conversation takes neither an id nor a key"));
        }
        let cwd = existing_directory(request.cwd.as_deref().unwrap_or(Path::new(".")))?;
        let (mut details, _) = self.plan_launch(request.agent.unwrap_or_default(), cwd, request, None, None)?;
        self.prepare_context(request, &mut details, Workspace::write)?;
        let lease = self.lease_new(request, &details)?;
        self.record_attempt(request, Launch::new(&self.history, details, lease, None), None, None, 0)
    }

    /// Prepares to resume a conversation. One that continues another is given its briefing again, because both agents
    /// drop the first one at their next compaction.
    ///
    /// Fails with verification's reason; with [`Code::InUse`], naming the owner; with [`Code::Orphaned`],
    /// [`Code::OutcomeUnknown`] or [`Code::AlreadyCompleted`] if an earlier attempt rules this one out; and if the
    /// context file or the attempt cannot be written.
    pub fn resume(&self, request: &LaunchRequest) -> Result<Launch> {
        let verification = self.history.verify(request.selector()?.agent(request.agent), request.cwd.as_deref())?;
        if verification.reason == Some(Reason::Missing)
            && let Some(asked) = request.agent
            && let Ok(session) = self.history.session(request.selector()?)
            && session.agent != asked
        {
            return Err(other_agent(&session, asked));
        }
        self.resume_verified(request, verification)
    }

    fn resume_verified(&self, request: &LaunchRequest, mut verification: Verification) -> Result<Launch> {
        // `InUse` is not reported yet, because the lease and the attempts can say more exactly who has it open.
        let session = verified(&verification, Some(Code::InUse))?.clone();
        let cwd = existing_directory(session.cwd.as_deref().unwrap_or_default().as_ref())?;
        let mut warnings = Vec::new();
        let briefing = self.brief_again(&session, request, &mut warnings);
        let briefed = briefing.as_ref().map(|briefing| (briefing, &session));
        let (mut details, file) = self.plan_launch(session.agent, cwd, request, Some(&session.id), briefed)?;
        details.findings.extend(warnings);
        let lease = self.lease_source(&session, request, &mut details)?;
        if !verification.resumable || !verification.evidence.is_current() {
            verification = self.history.verify(&session, Some(details.plan.cwd.as_ref()))?;
        }
        let source = verified(&verification, None)?.clone();
        let ignored = driver(source.agent).check_resume(&verification, &request.options, file.is_some())?;
        details.findings.extend(ignored);
        let path = source.path.clone();
        details.source = Some(source);
        details.findings.extend(verification.findings);
        self.prepare_context(request, &mut details, Workspace::prepare_and_refresh)?;
        let length = match &path {
            Some(path) => StoreFiles(&self.history).open(path.as_ref())?.end(),
            None => 0,
        };
        self.record_attempt(request, Launch::new(&self.history, details, lease, None), file, path, length)
    }

    /// The briefing on the conversation that `session` continues. If it cannot be made, the resume goes on without one.
    fn brief_again(&self, session: &Session, request: &LaunchRequest, warnings: &mut Vec<Finding>) -> Option<Briefing> {
        let earlier = session.continues.as_ref()?;
        let options =
            BriefOptions::default().max_tokens(request.max_tokens).cwd(session.cwd.clone().map(PathBuf::from));
        match self.history.brief(Selector::new(&earlier.id).agent(earlier.agent), &options) {
            Ok(briefing) => Some(briefing),
            Err(error) => {
                let message = format!("the briefing on {} will not outlast a compaction: {error}", earlier.id);
                let finding = Finding::new(error.code(), message).with_severity(Severity::Warning);
                warnings.push(finding.with_remedy("After a compaction, tell the agent again what it needs to know."));
                None
            }
        }
    }

    /// Prepares a new conversation that starts with a briefing on an earlier one, in either agent.
    ///
    /// It first keeps a record of the earlier one, so that the briefing can be made again after the agent's clean-up.
    ///
    /// The attempt is the earlier conversation's, so the same work is not picked up twice. Both are leased, and the
    /// attempt blocks both. Fails as [`History::brief`] does, with [`Code::InUse`] while an agent has the earlier one
    /// open, with [`Code::Unreadable`] if that cannot be checked, and for the reasons that
    /// [`resume`](Launcher::resume) has after verifying.
    pub fn continue_from(&self, request: &LaunchRequest) -> Result<Launch> {
        let options = BriefOptions::default().max_tokens(request.max_tokens).cwd(request.cwd.clone());
        let briefing = self.history.brief(request.selector()?, &options)?;
        let source = &briefing.session;
        let cwd = request.cwd.as_deref().or(source.cwd.as_deref().map(Path::new));
        let cwd = existing_directory(cwd.unwrap_or(Path::new(".")))?;
        let agent = request.agent.unwrap_or(source.agent);
        let (mut details, file) = self.plan_launch(agent, cwd, request, None, Some((&briefing, source)))?;
        let lease = self.lease_source(source, request, &mut details)?;
        self.refuse_if_open(source.agent, &source.id)?;
        details.source = Some(source.clone());
        details.findings.extend_from_slice(&briefing.findings);
        self.prepare_context(request, &mut details, Workspace::write)?;
        if !request.dry_run {
            self.keep(source, &mut details.findings);
        }
        let successor = self.lease_new(request, &details)?;
        if let (Some(lease), Some(successor)) = (&lease, &successor) {
            successor.log.set_predecessor(&lease.log)?;
        }
        self.record_attempt(request, Launch::new(&self.history, details, lease, successor), file, None, 0)
    }

    /// Keeps a record of `source`. The work can go on without one, so a failure is a warning.
    fn keep(&self, source: &Session, findings: &mut Vec<Finding>) {
        let problems = match self.history.keep_conversation(source) {
            Ok(kept) => kept.findings,
            Err(error) => vec![error.warning()],
        };
        for problem in problems {
            if !findings.contains(&problem) {
                findings.push(problem);
            }
        }
    }

    pub(crate) fn stores(&self) -> &Stores {
        self.history.stores()
    }
}

fn other_agent(Session { id, agent, .. }: &Session, asked: Agent) -> Error {
    let message = format!("{id} is a conversation of {}, which {} cannot resume", agent.label(), asked.label());
    let remedy = format!("Run `threadline continue {id} --agent {asked}` to hand it over with a briefing.");
    Finding::new(Code::InvalidArgument, message).with_remedy(remedy).into()
}

/// The conversation, unless verification refused it for a reason that is not `excused`.
fn verified(verification: &Verification, excused: Option<Code>) -> Result<&Session> {
    if let Some(session) = &verification.session
        && (verification.resumable || verification.reason.map(Reason::code) == excused)
    {
        return Ok(session);
    }
    match verification.findings.first() {
        Some(refusal) => Err(refusal.clone().into()),
        None => Err(Error::new(Code::Internal, "verification gave no reason")),
    }
}

fn existing_directory(directory: &Path) -> Result<String> {
    let place = Place::new(directory);
    if !place.exists() {
        return Err(Finding::new(Code::DirectoryMissing, "the directory does not exist").with_path(directory).into());
    }
    Ok(place.real().to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;

    #[test]
    fn evidence_that_went_stale_before_the_lease_is_verified_again() {
        let home = tempfile::tempdir().unwrap();
        let id = "11111111-0000-4000-8000-000000000001";
        let transcript = home.path().join(format!(".claude/projects/any/{id}.jsonl"));
        let line = json!({"type": "user", "uuid": "u", "cwd": home.path(), "message": {"content": "hi"}});
        fs::create_dir_all(transcript.parent().unwrap()).unwrap();
        fs::write(&transcript, format!("{line}\n")).unwrap();
        let launcher = Launcher::new(History::new(Stores::in_home(home.path()).unwrap()));
        let verification = launcher.history.verify(id, None).unwrap();
        assert!(verification.resumable);

        fs::write(&transcript, "").unwrap();
        let refusal = launcher.resume_verified(&LaunchRequest::default(), verification).unwrap_err();
        assert_eq!(refusal.code(), Code::Empty);
    }
}
