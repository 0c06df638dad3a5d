//! The path to a launch: verify, lease, prepare the context file, record the attempt.

use std::{
    env,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use threadline_context_file::{ContextSpec, Workspace};
use threadline_core::{Agent, Code, Finding, Place, Result, Stores};
use threadline_history::{BriefOptions, History, Selector, Session, Verification};

use crate::{
    AgentOptions, Launch, LaunchDetails, Owner, Plan, PlanRequest,
    attempt::admit,
    lease::{Lease, briefing_path},
    ledger::{Holder, Ledger, Target},
    plan::invalid,
    settings, studio,
};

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

    /// Prepares a new conversation. Nobody else knows of it yet, so it needs no lease.
    ///
    /// Fails if the directory is missing, or the context file cannot be written.
    pub fn start(&self, request: &LaunchRequest) -> Result<Launch> {
        if request.id.is_some() || request.key.is_some() {
            return Err(invalid("a new conversation takes neither an id nor a key"));
        }
        let cwd = existing(request.cwd.as_deref().unwrap_or(Path::new(".")))?;
        let details = self.details(request.agent.unwrap_or(Agent::ClaudeCode), cwd, request, Start::Blank)?;
        self.commit(request, details, None)
    }

    /// Prepares to resume a conversation.
    ///
    /// Fails with verification's reason; with [`Code::InUse`], naming the owner; with [`Code::Orphaned`],
    /// [`Code::OutcomeUnknown`] or [`Code::AlreadyCompleted`] if an earlier attempt rules this one out; and if the
    /// context file or the attempt cannot be written.
    pub fn resume(&self, request: &LaunchRequest) -> Result<Launch> {
        let verify = |conversation: Selector| self.history.verify(conversation, request.cwd.as_deref());
        let mut verification = verify(request.selector()?.agent(request.agent))?;
        // The lease and the attempts can say more about who has it open, so that refusal waits for them.
        let session = verified(&verification, Some(Code::InUse))?.clone();
        let cwd = existing(session.cwd.as_deref().unwrap_or_default().as_ref())?;
        let mut details = self.details(session.agent, cwd, request, Start::Resumed(&session.id))?;
        let lease = self.claim(&session, request, &mut details)?;
        if !verification.resumable || !verification.evidence.is_current() {
            verification = self.history.verify(&session, Some(details.plan.cwd.as_ref()))?;
        }
        details.source = Some(verified(&verification, None)?.clone());
        details.findings.extend(verification.findings);
        self.commit(request, details, lease)
    }

    /// Prepares a new conversation that starts with a briefing on an earlier one, in either agent.
    ///
    /// The lease and the attempt are the earlier conversation's, so the same work is not picked up twice. Fails as
    /// [`History::brief`] does, and for the reasons that [`resume`](Launcher::resume) has after verifying.
    pub fn continue_from(&self, request: &LaunchRequest) -> Result<Launch> {
        let options = BriefOptions::default().max_tokens(request.max_tokens).cwd(request.cwd.clone());
        let briefing = self.history.brief(request.selector()?, &options)?;
        let source = briefing.session;
        let cwd = existing(request.cwd.as_deref().or(source.cwd.as_deref().map(Path::new)).unwrap_or(Path::new(".")))?;
        let agent = request.agent.unwrap_or(source.agent);
        let file = briefing_path(&Ledger::new(self.stores(), source.agent, &source.id)?);
        let mut details = self.details(agent, cwd, request, Start::Briefed { text: &briefing.text, file: &file })?;
        let lease = self.claim(&source, request, &mut details)?;
        if let (Some(lease), Agent::ClaudeCode) = (&lease, agent) {
            lease.save_briefing(&paragraphs([request.options.system_prompt.as_deref(), Some(&briefing.text)]))?;
        }
        details.findings.extend(briefing.findings);
        self.commit(request, LaunchDetails { source: Some(source), briefing: Some(briefing.text), ..details }, lease)
    }

    pub(crate) fn stores(&self) -> &Stores {
        self.history.stores()
    }

    /// The plan. It is built before anything is written, so that a bad request leaves no trace.
    fn details(&self, agent: Agent, cwd: String, request: &LaunchRequest, start: Start<'_>) -> Result<LaunchDetails> {
        let mut asked = PlanRequest { agent: Some(agent), cwd, options: request.options.clone(), ..Default::default() };
        let added = &mut asked.options.system_prompt;
        match (start, agent) {
            (Start::Resumed(id), _) => asked.resume = Some(id.to_owned()),
            (Start::Briefed { file, .. }, Agent::ClaudeCode) => {
                (*added, asked.system_prompt_file) = (None, Some(file.to_string_lossy().into_owned()));
            }
            (Start::Briefed { text, .. }, Agent::Codex) => *added = Some(paragraphs([added.as_deref(), Some(text)])),
            (Start::Blank, _) => {}
        }
        if agent == Agent::Codex && added.is_some() {
            // Codex's flag replaces the person's own instructions, so they are repeated in front.
            *added = Some(paragraphs([settings::codex_instructions(self.stores()).as_deref(), added.as_deref()]));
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
        let (id, findings) = (asked.resume.or(asked.new_id), Vec::new());
        Ok(LaunchDetails { plan, agent, id, source: None, attempt: None, context: None, briefing: None, findings })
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
        details.findings.extend(admit(&ledger, request.options.prompt().is_some(), request.key.as_deref())?);
        Ok(lease)
    }

    /// The last two steps. The attempt comes last, so that no refusal leaves one behind.
    fn commit(&self, request: &LaunchRequest, mut details: LaunchDetails, lease: Option<Lease>) -> Result<Launch> {
        let resumed = details.source.as_ref().filter(|_| details.briefing.is_none());
        let spec = match (&request.context, &details.source) {
            (None, Some(source)) => studio::context(self.stores(), source, details.agent, details.plan.cwd.as_ref())?,
            (given, _) => given.clone(),
        };
        if let Some(spec) = spec.filter(|_| !request.dry_run) {
            let workspace = Workspace::new(self.stores(), &details.plan.cwd);
            let mut prepared = if resumed.is_some() { workspace.prepare(&spec)? } else { workspace.write(&spec)? };
            if prepared.findings.iter().any(|finding| finding.code == Code::BindingDiffers) {
                prepared.outcome = workspace.write(&spec)?.outcome;
                prepared.findings.retain(|finding| finding.code != Code::BindingDiffers);
            }
            details.context = Some(prepared.outcome);
            details.findings.extend(prepared.findings);
        }
        if let Some(lease) = &lease {
            let path = resumed.and_then(|session| session.path.clone());
            let length = path.as_ref().map_or(Ok(0), |path| self.history.open(path.as_ref()).map(|file| file.end()))?;
            let target = Target { agent: details.agent, id: details.id.clone(), path, length };
            details.attempt = Some(lease.begin(target, request.options.prompt().is_some(), request.key.clone())?);
        }
        Ok(Launch { details, lease })
    }
}

/// What the agent starts from.
#[derive(Clone, Copy)]
enum Start<'a> {
    Blank,
    Resumed(&'a str),
    Briefed { text: &'a str, file: &'a Path },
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

fn paragraphs(texts: [Option<&str>; 2]) -> String {
    texts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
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
            vec![
                ("CODEX_HOME", store, usual.as_ref()),
                ("CODEX_SQLITE_HOME", &stores.codex_database_dir.path, Some(store)),
            ]
        }
    };
    let change = |(name, wanted, usual): (&'static str, &PathBuf, Option<&PathBuf>)| {
        let inherited = env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let value = (usual != Some(wanted)).then(|| wanted.to_string_lossy().into_owned());
        (inherited.as_ref().or(usual) != Some(wanted)).then_some((name, value))
    };
    variables.into_iter().filter_map(change).collect()
}
