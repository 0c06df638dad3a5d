//! The three ways that a host writes the context file.

use serde::Serialize;
use threadline_core::{Code, Finding, Places, Result, Severity};

use crate::{
    ContextSpec, Workspace,
    format::{self, Valid},
    workspace::CONTEXT_FILE,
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

impl Workspace {
    /// Makes the context file valid and this session's, before a resume. If it fails, do not launch.
    ///
    /// A current file costs one read. One that is replaced is copied first. A kept file whose binding is not the
    /// spec's gives the finding [`Code::BindingDiffers`].
    pub fn prepare(&self, spec: &ContextSpec) -> Result<PreparedContext> {
        let (mut original, mut writer) = (self.read(CONTEXT_FILE)?, None);
        // The first pass holds no lock. If it finds work to do, the second judges the file again under the lock.
        let (outcome, kept, findings) = loop {
            let kept = original.as_deref().and_then(format::parse).filter(|file| file.spec.session.is(&spec.session));
            match (kept, &writer) {
                (Some(Valid { spec: kept, migrated: None }), _) => break (ContextOutcome::Current, kept, Vec::new()),
                (_, None) => (writer, original) = (Some(self.lock(CONTEXT_FILE)?), self.read(CONTEXT_FILE)?),
                (Some(Valid { spec: kept, migrated: Some(content) }), Some(writer)) => {
                    break (ContextOutcome::Migrated, kept, writer.rebuild(original.as_deref(), &content)?);
                }
                (None, Some(writer)) => {
                    let findings = writer.rebuild(original.as_deref(), &spec.render()?)?;
                    break (ContextOutcome::Rewritten, spec.clone(), findings);
                }
            }
        };
        let mut prepared = self.prepared(spec, outcome, findings);
        if kept.bound_agent != spec.bound_agent {
            let finding = Finding::new(Code::BindingDiffers, "its binding is not the one that the host has now");
            prepared.findings.push(finding.with_path(self.directory.join(CONTEXT_FILE)));
        }
        Ok(prepared)
    }

    /// Writes the context file whatever it holds, before a new launch. If it fails, do not launch.
    ///
    /// Only a malformed file is copied first: hosts replace valid ones all day.
    pub fn write(&self, spec: &ContextSpec) -> Result<PreparedContext> {
        let writer = self.lock(CONTEXT_FILE)?;
        let malformed = self.read(CONTEXT_FILE)?.filter(|original| format::parse(original).is_none());
        Ok(self.prepared(spec, ContextOutcome::Rewritten, writer.rebuild(malformed.as_deref(), &spec.render()?)?))
    }

    /// Like [`write`](Workspace::write), for a change of binding while the agent runs. A failure is only a warning.
    pub fn refresh(&self, spec: &ContextSpec) -> Vec<Finding> {
        self.write(spec).map_or_else(|error| vec![error.warning()], |written| written.findings)
    }

    fn prepared(&self, spec: &ContextSpec, outcome: ContextOutcome, mut findings: Vec<Finding>) -> PreparedContext {
        let cwd = &spec.session.cwd;
        if !Places::default().same(cwd, &self.directory.to_string_lossy()) {
            let finding = Finding::new(Code::OtherDirectory, format!("the spec's session runs in {cwd}"));
            let remedy = "Prepare the session's own directory, or correct the spec.";
            findings.push(finding.with_path(&self.directory).with_severity(Severity::Warning).with_remedy(remedy));
        }
        PreparedContext { outcome, findings }
    }
}
