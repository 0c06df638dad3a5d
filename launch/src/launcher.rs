//! The path to a launch: verify, lease, prepare the context file, record the attempt.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use threadline_context_file::{ContextSpec, PreparedContext, Workspace};
use threadline_core::{Agent, ChosenBy, Code, Error, Finding, Place, Repository, Result, Severity, Stores};
use threadline_history::{BriefOptions, Briefing, History, Selector, Session, Verification};

use crate::{
    AgentOptions, Launch, LaunchDetails, LaunchMode, Owner, Plan, PlanRequest,
    attempt::admit,
    briefing::{BriefingFile, paragraphs},
    lease::Lease,
    ledger::{Holder, Ledger, Target},
    plan::invalid,
    settings, studio, sweep,
};

const SKIP_GIT_CHECK: &str = "--skip-git-repo-check";

/// What to launch.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct LaunchRequest {
    /// The conversation to resume or continue: its id, or a unique prefix.
    pub id: Option<String>,
    /// The agent to run. By default it is the conversation's own, and Claude Code for a new one.
    pub agent: Option<Agent>,
    /// Where to run it. By default it is the conversation's directory, and the current one for a new one.
    pub cwd: Option<PathBuf>,
    /// A name for this piece of work. Once it has completed on this conversation, it is not run again.
    pub key: Option<String>,
    /// What this host calls itself, for whoever finds the conversation in use.
    pub label: Option<String>,
    /// What the context file should say. Without it, only a conversation in Studio's registry gets that file.
    pub context: Option<ContextSpec>,
    /// The budget of a continuation's briefing.
    pub max_tokens: Option<usize>,
    /// Makes the same checks and gives the plan, but takes no lease and writes nothing, not even the briefing's file.
    pub dry_run: bool,
    /// What to pass to the agent.
    pub options: AgentOptions,
}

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
        let cwd = existing(request.cwd.as_deref().unwrap_or(Path::new(".")))?;
        let (mut details, _) = self.details(request.agent.unwrap_or(Agent::ClaudeCode), cwd, request, None, None)?;
        self.prepare_context(request, &mut details, Workspace::write)?;
        let lease = self.lease_new(request, &details)?;
        self.begin(request, Launch::new(&self.history, details, lease, None), None, None, 0)
    }

    /// Prepares to resume a conversation. One that continues another is given its briefing again, because both agents
    /// drop the first one at their next compaction.
    ///
    /// Fails with verification's reason; with [`Code::InUse`], naming the owner; with [`Code::Orphaned`],
    /// [`Code::OutcomeUnknown`] or [`Code::AlreadyCompleted`] if an earlier attempt rules this one out; and if the
    /// context file or the attempt cannot be written.
    pub fn resume(&self, request: &LaunchRequest) -> Result<Launch> {
        let verification = self.history.verify(request.selector()?.agent(request.agent), request.cwd.as_deref())?;
        if verification.reason == Some(Code::Missing)
            && let Some(asked) = request.agent
            && let Ok(session) = self.history.session(request.selector()?)
            && session.agent != asked
        {
            return Err(other_agent(&session, asked));
        }
        self.resume_verified(request, verification)
    }

    fn resume_verified(&self, request: &LaunchRequest, mut verification: Verification) -> Result<Launch> {
        // The lease and the attempts can say more about who has it open, so that refusal waits for them.
        let session = verified(&verification, Some(Code::InUse))?.clone();
        let cwd = existing(session.cwd.as_deref().unwrap_or_default().as_ref())?;
        let mut warnings = Vec::new();
        let briefing = self.brief_again(&session, request, &mut warnings);
        let briefed = briefing.as_ref().map(|briefing| (briefing, &session));
        let (mut details, file) = self.details(session.agent, cwd, request, Some(&session.id), briefed)?;
        details.findings.extend(warnings);
        let lease = self.claim(&session, request, &mut details)?;
        if !verification.resumable || !verification.evidence.is_current() {
            verification = self.history.verify(&session, Some(details.plan.cwd.as_ref()))?;
        }
        let source = verified(&verification, None)?.clone();
        refuse_if_daemon_bars(&verification, request, file.is_some())?;
        details.findings.extend(ignored_system_prompt(source.agent, &request.options));
        let path = source.path.clone();
        details.source = Some(source);
        details.findings.extend(verification.findings);
        self.prepare_context(request, &mut details, Workspace::prepare_and_refresh)?;
        let length = path.as_ref().map_or(Ok(0), |path| {
            threadline_history::plumbing::StoreFiles(&self.history).open(path.as_ref()).map(|file| file.end())
        })?;
        self.begin(request, Launch::new(&self.history, details, lease, None), file, path, length)
    }

    /// The briefing on the conversation that `session` continues. If it cannot be made, the resume goes on without.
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
    /// attempt bars both. Fails as [`History::brief`] does, with [`Code::InUse`] while an agent has the earlier one
    /// open, with [`Code::Unreadable`] if that cannot be checked, and for the reasons that
    /// [`resume`](Launcher::resume) has after verifying.
    pub fn continue_from(&self, request: &LaunchRequest) -> Result<Launch> {
        let options = BriefOptions::default().max_tokens(request.max_tokens).cwd(request.cwd.clone());
        let briefing = self.history.brief(request.selector()?, &options)?;
        let source = &briefing.session;
        let cwd = existing(request.cwd.as_deref().or(source.cwd.as_deref().map(Path::new)).unwrap_or(Path::new(".")))?;
        let agent = request.agent.unwrap_or(source.agent);
        let (mut details, file) = self.details(agent, cwd, request, None, Some((&briefing, source)))?;
        let lease = self.claim(source, request, &mut details)?;
        self.refuse_if_open(source.agent, &source.id)?;
        details.source = Some(source.clone());
        details.findings.extend_from_slice(&briefing.findings);
        self.prepare_context(request, &mut details, Workspace::write)?;
        if !request.dry_run {
            self.keep(source, &mut details.findings);
        }
        let successor = self.lease_new(request, &details)?;
        if let (Some(lease), Some(successor)) = (&lease, &successor) {
            successor.ledger.set_origin(&lease.ledger)?;
        }
        self.begin(request, Launch::new(&self.history, details, lease, successor), file, None, 0)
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

    /// The plan, and the briefing's file. They are built before anything is written, so a bad request leaves no trace.
    ///
    /// `briefed` is the briefing, with the conversation whose lease will cover its file.
    fn details(
        &self,
        agent: Agent,
        cwd: String,
        request: &LaunchRequest,
        resume: Option<&str>,
        briefed: Option<(&Briefing, &Session)>,
    ) -> Result<(LaunchDetails, Option<BriefingFile>)> {
        let mut asked = PlanRequest { agent: Some(agent), cwd, options: request.options.clone(), ..Default::default() };
        asked.resume = resume.map(str::to_owned);
        let mut file = None;
        if let Some((briefing, leased)) = briefed {
            let ledger = Ledger::new(self.stores(), leased.agent, &leased.id)?;
            file = Some(BriefingFile::attach(self.stores(), &ledger, &briefing.text, agent, &mut asked)?);
        } else if agent == Agent::Codex {
            repeat_codex_instructions(self.stores(), &mut asked);
        }
        // The conversation has run in this folder before, so Codex's warning about a folder outside git is moot.
        let is_headless_resume = resume.is_some() && asked.options.mode == LaunchMode::Print;
        if agent == Agent::Codex && is_headless_resume && Repository::around(&Place::new(&asked.cwd)).is_none() {
            let flags = &mut asked.options.extra_args;
            if !flags.iter().any(|flag| flag == SKIP_GIT_CHECK) {
                flags.push(SKIP_GIT_CHECK.into());
            }
        }
        if agent == Agent::ClaudeCode && asked.resume.is_none() {
            asked.new_id = Some(uuid::Uuid::new_v4().to_string());
        }
        let mut plan = Plan::new(&asked)?;
        for (name, value) in store_variables(self.stores(), agent) {
            plan.env.entry(name.to_owned()).or_insert(value);
        }
        if let Some(spec) = &request.context
            && (spec.session.harness != agent || Place::new(&spec.session.cwd) != Place::new(&plan.cwd))
        {
            return Err(invalid(format!("the context's session must be {agent} in {}", plan.cwd)));
        }
        let details = LaunchDetails {
            plan,
            agent,
            id: asked.resume.or(asked.new_id),
            source: None,
            attempt: None,
            context: None,
            briefing: briefed.map(|(briefing, _)| briefing.text.clone()),
            carried: briefed.map(|(briefing, _)| briefing.carried.clone()).unwrap_or_default(),
            findings: file.iter().filter_map(|file| file.warning.clone()).collect(),
        };
        Ok((details, file))
    }

    /// Takes the lease on `source`, if its earlier attempts allow a launch. A dry run only looks.
    fn claim(&self, source: &Session, request: &LaunchRequest, details: &mut LaunchDetails) -> Result<Option<Lease>> {
        let ledger = Ledger::new(self.stores(), source.agent, &source.id)?;
        let lease = if !request.dry_run {
            Some(Lease::take(ledger.clone(), Holder::this_process(&details.plan.cwd, request.label.clone()))?)
        } else if let Some(holder) = ledger.holder() {
            return Err(Owner::new(&ledger, holder).finding().into());
        } else {
            None
        };
        details.findings.extend(admit(
            self.stores(),
            &ledger,
            request.options.prompt().is_some(),
            request.key.as_deref(),
        )?);
        Ok(lease)
    }

    /// Takes the lease on the id that a new conversation was given.
    fn lease_new(&self, request: &LaunchRequest, details: &LaunchDetails) -> Result<Option<Lease>> {
        let Some(id) = details.id.as_ref().filter(|_| !request.dry_run) else { return Ok(None) };
        let holder = Holder::this_process(&details.plan.cwd, request.label.clone());
        Lease::take(Ledger::new(self.stores(), details.agent, id)?, holder).map(Some)
    }

    /// Applies `step` to the context file, if the host or Studio's registry says what it should hold.
    fn prepare_context(
        &self,
        request: &LaunchRequest,
        details: &mut LaunchDetails,
        step: fn(&Workspace, &ContextSpec) -> Result<PreparedContext>,
    ) -> Result<()> {
        let spec = match (&request.context, &details.source) {
            (None, Some(source)) => studio::context(self.stores(), source, details.agent, details.plan.cwd.as_ref())?,
            (given, _) => given.clone(),
        };
        let Some(spec) = spec else { return Ok(()) };
        let workspace = Workspace::new(self.stores(), &details.plan.cwd);
        if request.dry_run {
            // Reading meets the same links and misplaced files as writing.
            return workspace.context().map(drop);
        }
        let prepared = step(&workspace, &spec)?;
        details.context = Some(prepared.outcome);
        details.findings.extend(prepared.findings);
        Ok(())
    }

    /// Writes the briefing and records the attempt, with the transcript as it is now. This comes last, so that no
    /// refusal leaves either behind.
    fn begin(
        &self,
        request: &LaunchRequest,
        mut launch: Launch,
        briefing: Option<BriefingFile>,
        path: Option<String>,
        length: u64,
    ) -> Result<Launch> {
        if !request.dry_run {
            // What cannot be swept is no concern of this launch. `repair` reports it.
            sweep::remove(self.stores(), &mut Vec::new());
        }
        let Some(lease) = &launch.lease else { return Ok(launch) };
        lease.discard_briefing();
        if let Some(briefing) = briefing {
            briefing.save()?;
        }
        let target = Target { agent: launch.details.agent, id: launch.details.id.clone(), path, length };
        let number = lease.begin(target, request.options.prompt().is_some(), request.key.clone());
        launch.details.attempt = Some(number.inspect_err(|_| lease.discard_briefing())?);
        Ok(launch)
    }
}

/// Codex's flag for a host's text replaces the person's own instructions, so they are repeated in front.
fn repeat_codex_instructions(stores: &Stores, request: &mut PlanRequest) {
    let Some(hosts) = &request.options.system_prompt else { return };
    let own = settings::codex_instructions(stores, &toml::Table::new(), request.cwd.as_ref());
    request.options.system_prompt = Some(paragraphs(&[own.as_deref(), Some(hosts)]));
}

/// Codex resumes a thread that its idle daemon holds only through that daemon, which a headless run, a profile and
/// any `-c` setting all bypass.
fn refuse_if_daemon_bars(verification: &Verification, request: &LaunchRequest, has_profile: bool) -> Result<()> {
    let options = &request.options;
    let is_setting =
        |flag: &String| ["-c", "--config", "-p", "--profile", "--no-daemon"].iter().any(|it| flag.starts_with(it));
    let bypasses_daemon = has_profile
        || options.mode != LaunchMode::Interactive
        || options.studio_permissions
        || options.system_prompt.is_some()
        || options.extra_args.iter().any(is_setting);
    match verification.findings.iter().find(|finding| finding.code == Code::HeldByDaemon) {
        Some(held) if bypasses_daemon => Err(held.clone().into()),
        _ => Ok(()),
    }
}

/// A warning if the request has a system prompt that a resumed conversation would not give the model.
fn ignored_system_prompt(agent: Agent, options: &AgentOptions) -> Option<Finding> {
    options.system_prompt.as_ref()?;
    let message = format!("{} reuses the conversation's first system prompt until its next compaction", agent.label());
    let finding = Finding::new(Code::SystemPromptIgnored, message);
    if agent == Agent::Codex {
        return Some(finding);
    }
    let is_switched_off = options.extra_args.iter().any(|flag| flag.starts_with("--system-prompt-snapshot"));
    let remedy = "Nothing is needed if it is unchanged. Otherwise pass `--system-prompt-snapshot off`.";
    (!is_switched_off).then(|| finding.with_remedy(remedy))
}

fn other_agent(Session { id, agent, .. }: &Session, asked: Agent) -> Error {
    let message = format!("{id} is a conversation of {}, which {} cannot resume", agent.label(), asked.label());
    let remedy = format!("Run `threadline continue {id} --agent {asked}` to hand it over with a briefing.");
    Finding::new(Code::InvalidArgument, message).with_remedy(remedy).into()
}

impl LaunchRequest {
    fn selector(&self) -> Result<Selector> {
        self.id.as_ref().map(Selector::new).ok_or_else(|| invalid("name the conversation by its id"))
    }
}

/// The conversation, unless verification refused it for a reason that is not `excused`.
fn verified(verification: &Verification, excused: Option<Code>) -> Result<&Session> {
    let session = verification.session.as_ref().filter(|_| verification.resumable || verification.reason == excused);
    session.ok_or_else(|| {
        let refusal = verification.findings.first().cloned();
        refusal.unwrap_or_else(|| Finding::new(Code::Internal, "verification gave no reason")).into()
    })
}

fn existing(directory: &Path) -> Result<String> {
    let place = Place::new(directory);
    if !place.exists() {
        return Err(Finding::new(Code::DirectoryMissing, "the directory does not exist").with_path(directory).into());
    }
    Ok(place.real().to_string_lossy().into_owned())
}

/// The variables to change so that the agent finds the store that was verified.
///
/// The usual store is never named: Claude Code would then look for its sign-in and its state in other places.
fn store_variables(stores: &Stores, agent: Agent) -> Vec<(&'static str, Option<String>)> {
    let usual = env::home_dir().and_then(|home| Stores::in_home(home).ok()).map(|usual| usual.of(agent).path.clone());
    let store = &stores.of(agent).path;
    let variables = match agent {
        Agent::ClaudeCode => vec![("CLAUDE_CONFIG_DIR", store, usual.as_ref())],
        Agent::Codex => {
            let mut variables = vec![("CODEX_HOME", store, usual.as_ref())];
            // Codex ignores this variable when its configuration names the folder.
            if stores.codex_database_dir.chosen_by != ChosenBy::Configuration {
                variables.push(("CODEX_SQLITE_HOME", &stores.codex_database_dir.path, Some(store)));
            }
            variables
        }
    };
    let change = |(name, wanted, usual): (&'static str, &PathBuf, Option<&PathBuf>)| {
        let inherited = env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let value = (usual != Some(wanted)).then(|| wanted.to_string_lossy().into_owned());
        (inherited.as_ref().or(usual) != Some(wanted)).then_some((name, value))
    };
    variables.into_iter().filter_map(change).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;

    #[test]
    fn evidence_that_went_stale_before_the_lease_is_verified_again() {
        let (home, id) = (tempfile::tempdir().unwrap(), "11111111-0000-4000-8000-000000000001");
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
