//! The ways that a host writes the context file.

use serde::Serialize;
use threadline_core::{Code, Finding, Places, Result};

use crate::{
    ContextSpec, Workspace,
    format::{self, ValidFile},
    workspace::{CONTEXT_FILE, LEGACY, MALFORMED},
};

/// What preparing did to the context file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ContextOutcome {
    /// It was valid and this session's, and was not touched.
    Current,
    /// It had legacy keys or a byte-order mark. Its values were kept.
    Migrated,
    /// It was written from the spec.
    Rewritten,
}

/// The context file, ready for an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PreparedContext {
    /// What was done.
    pub outcome: ContextOutcome,
    /// Where a recovery copy is, and how the file differs from the spec.
    pub findings: Vec<Finding>,
}

/// What to do with this session's valid file when its binding or its projects are not the spec's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IfStale {
    Keep,
    Refresh,
}

/// The change that makes a context file agree with a spec.
enum RequiredChange {
    Nothing(ContextSpec),
    Migration(ContextSpec, String),
    Refresh,
    Rebuild(&'static str),
}

impl RequiredChange {
    fn of(original: Option<&[u8]>, spec: &ContextSpec, if_stale: IfStale) -> RequiredChange {
        let is_stale = |kept: &ContextSpec| if_stale == IfStale::Refresh && !kept.has_projects_of(spec);
        match original.and_then(format::parse) {
            None => RequiredChange::Rebuild(MALFORMED),
            Some(file) if !file.spec.session.is(&spec.session) => RequiredChange::Rebuild("it named another session"),
            Some(ValidFile { spec: kept, migrated: None }) if is_stale(&kept) => RequiredChange::Refresh,
            Some(ValidFile { spec: kept, migrated: None }) => RequiredChange::Nothing(kept),
            Some(file) if is_stale(&file.spec) => RequiredChange::Rebuild(LEGACY),
            Some(ValidFile { spec: kept, migrated: Some(content) }) => RequiredChange::Migration(kept, content),
        }
    }
}

impl Workspace {
    /// Makes the context file valid and this session's. If it fails, do not launch.
    ///
    /// A current file costs one read. One that is replaced is copied first. A kept file whose binding is not the
    /// spec's gives the finding [`Code::BindingDiffers`].
    pub fn prepare(&self, spec: &ContextSpec) -> Result<PreparedContext> {
        self.prepare_file(spec, IfStale::Keep)
    }

    /// Makes the context file valid and this session's, and replaces an out-of-date binding or list of projects.
    /// This is what a resume needs. If it fails, do not launch.
    pub fn prepare_and_refresh(&self, spec: &ContextSpec) -> Result<PreparedContext> {
        self.prepare_file(spec, IfStale::Refresh)
    }

    /// Writes the context file whatever it holds, before a new launch. If it fails, do not launch.
    ///
    /// Only a malformed file is copied first: replacing a valid one is routine.
    pub fn write(&self, spec: &ContextSpec) -> Result<PreparedContext> {
        self.check_directory(spec)?;
        let writer = self.lock(CONTEXT_FILE)?;
        let malformed = self.read(CONTEXT_FILE)?.filter(|original| format::parse(original).is_none());
        let findings = writer.rebuild(malformed.as_deref(), MALFORMED, &spec.render()?)?;
        Ok(PreparedContext { outcome: ContextOutcome::Rewritten, findings })
    }

    /// What the context file says now; `None` if it is absent or malformed. It takes no lock and writes nothing.
    pub fn context(&self) -> Result<Option<ContextSpec>> {
        Ok(self.read(CONTEXT_FILE)?.as_deref().and_then(format::parse).map(|file| file.spec))
    }

    /// Writes the context file after a change of binding while the agent runs. A failure is only a warning.
    pub fn refresh(&self, spec: &ContextSpec) -> Vec<Finding> {
        self.write(spec).map_or_else(|error| vec![error.warning()], |written| written.findings)
    }

    /// Fails unless the spec's session runs in this directory.
    pub(crate) fn check_directory(&self, spec: &ContextSpec) -> Result<()> {
        let cwd = &spec.session.cwd;
        if Places::default().same(cwd, &self.directory.to_string_lossy()) {
            return Ok(());
        }
        // If the workspace's directory is missing, report that instead.
        self.checked_path(CONTEXT_FILE)?;
        let finding = Finding::new(Code::OtherDirectory, format!("the spec's session runs in {cwd}"));
        Err(finding
            .with_path(&self.directory)
            .with_remedy("Name the session's own directory, or correct the spec.")
            .into())
    }

    fn prepare_file(&self, spec: &ContextSpec, if_stale: IfStale) -> Result<PreparedContext> {
        self.check_directory(spec)?;
        if let RequiredChange::Nothing(kept) = RequiredChange::of(self.read(CONTEXT_FILE)?.as_deref(), spec, if_stale) {
            return Ok(self.prepared(ContextOutcome::Current, &kept, spec, Vec::new()));
        }
        // Another writer may have come first, so the file is judged again under the lock.
        let writer = self.lock(CONTEXT_FILE)?;
        let original = self.read(CONTEXT_FILE)?;
        let original = original.as_deref();
        let rewritten = |findings| PreparedContext { outcome: ContextOutcome::Rewritten, findings };
        Ok(match RequiredChange::of(original, spec, if_stale) {
            RequiredChange::Nothing(kept) => self.prepared(ContextOutcome::Current, &kept, spec, Vec::new()),
            RequiredChange::Migration(kept, content) => {
                self.prepared(ContextOutcome::Migrated, &kept, spec, writer.rebuild(original, LEGACY, &content)?)
            }
            RequiredChange::Refresh => {
                writer.write(CONTEXT_FILE, &spec.render()?)?;
                rewritten(Vec::new())
            }
            RequiredChange::Rebuild(why) => rewritten(writer.rebuild(original, why, &spec.render()?)?),
        })
    }

    fn prepared(
        &self,
        outcome: ContextOutcome,
        held: &ContextSpec,
        spec: &ContextSpec,
        mut findings: Vec<Finding>,
    ) -> PreparedContext {
        if held.bound_agent != spec.bound_agent {
            let finding = Finding::new(Code::BindingDiffers, "its binding is not the one that the host has now");
            findings.push(finding.with_path(self.directory.join(CONTEXT_FILE)));
        }
        PreparedContext { outcome, findings }
    }
}
