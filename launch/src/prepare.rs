//! The steps of a launch, in order: plan, lease, prepare the context file, record the attempt.

use threadline_context_file::{ContextSpec, PreparedContext, Workspace};
use threadline_core::{Agent, Place, Result};
use threadline_history::{Briefing, Session};

use crate::{
    Launch, LaunchDetails, LaunchRequest, Launcher, Owner, Plan, PlanRequest,
    admission::check_earlier_attempts,
    agents::driver,
    briefing::BriefingFile,
    launch_folder::{AttemptTarget, LaunchFolder, LeaseHolder},
    lease::Lease,
    plan::invalid,
    store_variables, studio, sweep,
};

impl Launcher {
    /// The plan, and the briefing's file. They are built before anything is written, so a bad request leaves no trace.
    ///
    /// `briefed` is the briefing, with the conversation whose lease will cover its file.
    pub(crate) fn plan_launch(
        &self,
        agent: Agent,
        cwd: String,
        request: &LaunchRequest,
        resume: Option<&str>,
        briefed: Option<(&Briefing, &Session)>,
    ) -> Result<(LaunchDetails, Option<BriefingFile>)> {
        let mut asked =
            PlanRequest { agent: Some(agent), cwd: cwd.into(), options: request.options.clone(), ..Default::default() };
        asked.resume = resume.map(str::to_owned);
        let mut file = None;
        if let Some((briefing, leased)) = briefed {
            let log = LaunchFolder::new(self.stores(), leased.agent, &leased.id)?;
            file = Some(driver(agent).attach_briefing(self.stores(), &log, &briefing.text, &mut asked)?);
        }
        driver(agent).complete_request(self.stores(), &mut asked, file.is_some());
        let mut plan = Plan::new(&asked)?;
        store_variables::add_to_plan(&mut plan, self.stores(), agent);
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

    /// Takes the lease on `source`, if its earlier attempts allow a launch. A dry run checks, but takes no lease.
    pub(crate) fn lease_source(
        &self,
        source: &Session,
        request: &LaunchRequest,
        details: &mut LaunchDetails,
    ) -> Result<Option<Lease>> {
        let log = LaunchFolder::new(self.stores(), source.agent, &source.id)?;
        let lease = if !request.dry_run {
            Some(Lease::take(log.clone(), LeaseHolder::this_process(&details.plan.cwd, request.label.clone()))?)
        } else if let Some(holder) = log.holder() {
            return Err(Owner::new(&log, holder).finding().into());
        } else {
            None
        };
        let has_prompt = request.options.prompt().is_some();
        let warnings = check_earlier_attempts(self.stores(), &log, has_prompt, request.key.as_deref())?;
        details.findings.extend(warnings);
        Ok(lease)
    }

    /// Takes the lease on the id that a new conversation was given.
    pub(crate) fn lease_new(&self, request: &LaunchRequest, details: &LaunchDetails) -> Result<Option<Lease>> {
        if request.dry_run {
            return Ok(None);
        }
        let Some(id) = &details.id else { return Ok(None) };
        let holder = LeaseHolder::this_process(&details.plan.cwd, request.label.clone());
        Lease::take(LaunchFolder::new(self.stores(), details.agent, id)?, holder).map(Some)
    }

    /// Applies `step` to the context file, if the host or Studio's registry says what it should hold.
    pub(crate) fn prepare_context(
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
            // Reading the file fails on the links and misplaced files that writing it would fail on.
            return workspace.context().map(drop);
        }
        let prepared = step(&workspace, &spec)?;
        details.context = Some(prepared.outcome);
        details.findings.extend(prepared.findings);
        Ok(())
    }

    /// Writes the briefing and records the attempt, with the transcript as it is now. This comes last, so that no
    /// refusal leaves either behind.
    pub(crate) fn record_attempt(
        &self,
        request: &LaunchRequest,
        mut launch: Launch,
        briefing: Option<BriefingFile>,
        path: Option<String>,
        length: u64,
    ) -> Result<Launch> {
        if !request.dry_run {
            // A leftover that cannot be removed does not affect this launch. `repair` reports it.
            sweep::remove(self.stores(), &mut Vec::new());
        }
        let Some(lease) = &launch.lease else { return Ok(launch) };
        lease.discard_briefing();
        if let Some(briefing) = briefing {
            briefing.save()?;
        }
        let target = AttemptTarget { agent: launch.details.agent, id: launch.details.id.clone(), path, length };
        let number = lease.begin(target, request.options.prompt().is_some(), request.key.clone());
        launch.details.attempt = Some(number.inspect_err(|_| lease.discard_briefing())?);
        Ok(launch)
    }
}
