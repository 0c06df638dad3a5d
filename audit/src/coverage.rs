//! What was read for an answer, and what was skipped or damaged.

use std::collections::BTreeMap;

use serde::Serialize;
use threadline_core::{Code, Finding};
use threadline_history::{Event, EventKind, plumbing::Findings};

/// The most findings, and the most kinds of unknown record, that an answer names. The counts go on.
const MAX_NAMED: usize = 1000;

/// What was read for an answer, and what could not be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Coverage {
    /// The files that were read.
    pub files: u64,
    /// Their size on disk.
    pub bytes: u64,
    /// The lines that were skipped, or only partly recovered.
    pub damaged_lines: u64,
    /// How many records there were of each type that this version does not know.
    pub unknown_records: BTreeMap<String, u64>,
    /// The files and folders that could not be read.
    pub unreadable: Vec<String>,
    /// The rows that were left out because another file holds them too.
    pub copies: u64,
}

/// A coverage, and the findings behind it.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) coverage: Coverage,
    pub(crate) findings: Findings,
}

impl Tally {
    pub(crate) fn count_file(&mut self, len: u64) {
        self.coverage.files += 1;
        self.coverage.bytes += len;
    }

    /// Counts an event that says something went unread, and gives any other back.
    pub(crate) fn count_if_unread(&mut self, event: Event) -> Option<Event> {
        match event.kind {
            EventKind::Damage(finding) => self.note(*finding),
            EventKind::Unknown(kind) => self.count_unknown(kind, 1),
            _ => return Some(event),
        }
        None
    }

    pub(crate) fn note(&mut self, finding: Finding) {
        match finding.code {
            Code::Damaged | Code::LineTooLong => self.coverage.damaged_lines += 1,
            Code::WindowExhausted => {}
            _ => self.coverage.unreadable.extend(finding.path.clone()),
        }
        self.keep(finding);
    }

    pub(crate) fn add(&mut self, other: Tally) {
        let Coverage { files, bytes, damaged_lines, unknown_records, unreadable, copies } = other.coverage;
        self.coverage.files += files;
        self.coverage.bytes += bytes;
        self.coverage.damaged_lines += damaged_lines;
        self.coverage.copies += copies;
        self.coverage.unreadable.extend(unreadable);
        unknown_records.into_iter().for_each(|(kind, count)| self.count_unknown(kind, count));
        Vec::from(other.findings).into_iter().for_each(|finding| self.keep(finding));
    }

    fn keep(&mut self, finding: Finding) {
        if self.findings.as_slice().len() < MAX_NAMED {
            self.findings.push(finding);
        }
    }

    fn count_unknown(&mut self, kind: String, count: u64) {
        let known = &mut self.coverage.unknown_records;
        let is_named = known.len() < MAX_NAMED || known.contains_key(&kind);
        *known.entry(if is_named { kind } else { "(others)".into() }).or_default() += count;
    }
}

impl Extend<Finding> for Tally {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        findings.into_iter().for_each(|finding| self.note(finding));
    }
}
