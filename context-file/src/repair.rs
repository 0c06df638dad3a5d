//! Looking at a workspace without touching it, and mending it in a second step.

use std::path::{Path, PathBuf};

use serde::Serialize;
use threadline_core::{Code, Finding, Result, durable};

use crate::{
    ContextSpec, Workspace,
    format::{self, ValidFile},
    workspace::{CONTEXT_FILE, LEGACY, MALFORMED},
};

/// The condition of a context file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ContextState {
    /// There is none, as in any project that Studio has not opened.
    Absent,
    /// Studio accepts it.
    Current,
    /// It is valid but for legacy keys or a byte-order mark.
    Legacy,
    /// Studio would rebuild it.
    Malformed,
    /// It cannot be read safely.
    Unusable,
}

/// What [`Workspace::inspect`] saw.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inspection {
    /// The condition of the context file.
    pub state: ContextState,
    /// What is wrong with it, and any temporary files.
    pub findings: Vec<Finding>,
}

/// What a repair does to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum RepairAction {
    /// Restates a legacy context file, keeping its values.
    Migrate,
    /// Writes a malformed context file again, from what the host knows.
    Rebuild,
    /// Removes a temporary file that an interrupted write left.
    Sweep,
}

/// One change of a repair.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RepairStep {
    /// What is done.
    pub action: RepairAction,
    /// The file that is changed.
    pub path: String,
}

impl RepairStep {
    /// The removal of what was left at `path`.
    pub fn sweep(path: &Path) -> RepairStep {
        RepairStep { action: RepairAction::Sweep, path: path.to_string_lossy().into_owned() }
    }
}

/// A repair that has not been made yet.
#[derive(Clone, Debug)]
pub struct RepairPlan {
    /// What it would change.
    pub steps: Vec<RepairStep>,
    /// What it cannot mend.
    pub findings: Vec<Finding>,
    original: Option<Vec<u8>>,
    /// The new content of the context file.
    replacement: Option<String>,
}

impl Workspace {
    /// Says what condition the workspace is in. It takes no lock and writes nothing.
    pub fn inspect(&self) -> Inspection {
        let (state, problem) = match self.read(CONTEXT_FILE).map(|file| file.as_deref().map(format::parse)) {
            Ok(None) => (ContextState::Absent, None),
            Ok(Some(Some(ValidFile { migrated: None, .. }))) => (ContextState::Current, None),
            Ok(Some(Some(_))) => (ContextState::Legacy, Some(self.outdated("it has legacy keys or a byte-order mark"))),
            Ok(Some(None)) => (ContextState::Malformed, Some(self.outdated("it is malformed"))),
            Err(error) => (ContextState::Unusable, Some(error.finding())),
        };
        let mut findings = Vec::from_iter(problem);
        let has_file = !matches!(state, ContextState::Absent | ContextState::Unusable);
        if has_file && let Err(error) = self.check_writable(CONTEXT_FILE) {
            findings.push(error.warning());
        }
        for path in self.litter() {
            findings.push(Finding::new(Code::Litter, "a temporary file").with_path(path));
        }
        Inspection { state, findings }
    }

    /// Works out a repair, changing nothing. A malformed file can be rebuilt only if its content is `known`.
    pub fn plan_repair(&self, known: Option<&ContextSpec>) -> Result<RepairPlan> {
        if let Some(spec) = known {
            self.check_directory(spec)?;
        }
        let original = self.read(CONTEXT_FILE)?;
        let mut findings = Vec::new();
        let change = match (original.as_deref().map(format::parse), known) {
            (None, _) => None,
            (Some(Some(valid)), _) => valid.migrated.map(|content| (RepairAction::Migrate, content)),
            (Some(None), Some(spec)) => Some((RepairAction::Rebuild, spec.render()?)),
            (Some(None), None) => {
                let finding = self.outdated("it is malformed, and nothing says what it should hold");
                findings.push(finding.with_remedy("Launch from the host, which rebuilds it."));
                None
            }
        };
        let step = |action, path: &Path| RepairStep { action, path: path.to_string_lossy().into_owned() };
        let rewrite = change.iter().map(|(action, _)| step(*action, &self.directory.join(CONTEXT_FILE)));
        let steps = rewrite.chain(self.litter().map(|path| RepairStep::sweep(&path))).collect();
        Ok(RepairPlan { steps, findings, original, replacement: change.map(|(_, content)| content) })
    }

    /// Carries out a plan, and names the recovery copy. Fails with [`Code::Conflict`] if the file has changed since.
    pub fn repair(&self, plan: &RepairPlan) -> Result<Vec<Finding>> {
        if plan.steps.is_empty() {
            return Ok(Vec::new());
        }
        let writer = self.lock(CONTEXT_FILE)?;
        if plan.replacement.is_some() && self.read(CONTEXT_FILE)? != plan.original {
            let finding = Finding::new(Code::Conflict, "it changed after the repair was planned");
            return Err(finding.with_path(self.directory.join(CONTEXT_FILE)).into());
        }
        let original = plan.original.as_deref();
        let mut findings = Vec::new();
        for step in &plan.steps {
            match (step.action, &plan.replacement) {
                (RepairAction::Migrate, Some(content)) => findings = writer.rebuild(original, LEGACY, content)?,
                (RepairAction::Rebuild, Some(content)) => findings = writer.rebuild(original, MALFORMED, content)?,
                (RepairAction::Sweep, _) => writer.sweep()?,
                (_, None) => {}
            }
        }
        Ok(findings)
    }

    fn outdated(&self, message: &str) -> Finding {
        Finding::new(Code::ContextOutdated, message).with_path(self.directory.join(CONTEXT_FILE))
    }

    fn litter(&self) -> impl Iterator<Item = PathBuf> {
        self.folders().into_iter().flat_map(|folder| durable::litter(&folder))
    }
}
