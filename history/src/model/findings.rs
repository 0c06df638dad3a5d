//! A bounded list of findings.

use std::fmt::Write;

use threadline_core::Finding;

/// Collects findings, but only so many for one file: a wrecked file could otherwise have millions.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    findings: Vec<Finding>,
    /// How many in a row named the latest one's file.
    run: usize,
}

impl Findings {
    const MAX_PER_FILE: usize = 20;

    /// Adds a finding. Past the limit for its file, one last finding counts the rest.
    pub fn push(&mut self, finding: Finding) {
        let same_file = self.findings.last().is_some_and(|last| last.path.is_some() && last.path == finding.path);
        if !same_file {
            self.run = 0;
        }
        if self.is_full() {
            return self.count(1);
        }
        self.run += 1;
        self.findings.push(finding);
    }

    /// Whether further findings for the latest file would only be counted.
    pub(crate) fn is_full(&self) -> bool {
        self.run >= Findings::MAX_PER_FILE
    }

    /// Counts `more` findings for the latest file, which must be [full](Findings::is_full).
    pub(crate) fn count(&mut self, more: usize) {
        let Some(last) = self.findings.last_mut().filter(|_| more > 0) else { return };
        self.run += more;
        last.message.clear();
        let _ = write!(last.message, "{} more problems from here on", self.run - Findings::MAX_PER_FILE + 1);
    }

    /// The findings so far.
    pub fn as_slice(&self) -> &[Finding] {
        &self.findings
    }
}

impl From<Findings> for Vec<Finding> {
    fn from(findings: Findings) -> Vec<Finding> {
        findings.findings
    }
}
