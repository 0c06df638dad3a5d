//! Mending a workspace that nobody is using.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use threadline_context_file::{ContextSpec, RepairStep, Workspace};
use threadline_core::{Code, Finding, Result};
use threadline_history::{Query, SessionSource};

use crate::{ActivityQuery, Launcher, studio, sweep};

/// Which workspace to mend.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct RepairRequest {
    /// Its directory; the current one by default.
    pub cwd: Option<PathBuf>,
    /// What a malformed context file should say. By default, what Studio knows of its latest session there.
    pub context: Option<ContextSpec>,
    /// Only says what would be done.
    pub dry_run: bool,
}

/// What a repair did, or would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Repair {
    /// The changes.
    pub steps: Vec<RepairStep>,
    /// Where the recovery copy is, and what could not be mended.
    pub findings: Vec<Finding>,
}

impl Launcher {
    /// Mends a legacy or malformed context file, keeping a copy, and removes temporary files and what earlier
    /// launches, in any directory, no longer need.
    ///
    /// It changes nothing and fails if a host or an agent is at work there, if a newer version has recorded launches,
    /// if the spec is another directory's, or if the file changes meanwhile.
    pub fn repair(&self, request: &RepairRequest) -> Result<Repair> {
        let cwd = request.cwd.clone().unwrap_or_else(|| ".".into());
        let sessions = self.history.list(&Query::in_dir(&cwd).scan_limit(0))?.sessions;
        let latest = sessions.iter().find(|session| session.sources.contains(&SessionSource::Registry));
        let known = match (&request.context, latest) {
            (None, Some(session)) => studio::context(self.stores(), session, session.agent, &cwd)?,
            (given, _) => given.clone(),
        };
        let workspace = Workspace::new(self.stores(), &cwd);
        let plan = workspace.plan_repair(known.as_ref())?;
        if !plan.steps.is_empty() {
            let findings = self.activity(&ActivityQuery { cwd: Some(cwd), ..ActivityQuery::default() }).findings;
            let stops = |finding: &Finding| matches!(finding.code, Code::InUse | Code::Orphaned | Code::NewerFormat);
            if let Some(obstacle) = findings.into_iter().find(stops) {
                return Err(obstacle.into());
            }
            sessions.iter().try_for_each(|session| self.refuse_if_open(session.agent, &session.id))?;
        }
        let copies = if request.dry_run { Vec::new() } else { workspace.repair(&plan)? };
        let mut repair = Repair { steps: plan.steps, findings: [copies, plan.findings].concat() };
        let leftovers = if request.dry_run {
            sweep::find(self.stores())
        } else {
            sweep::remove(self.stores(), &mut repair.findings)
        };
        repair.steps.extend(leftovers.iter().map(|path| RepairStep::sweep(path)));
        Ok(repair)
    }
}
