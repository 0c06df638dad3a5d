//! The form of a diagnosis that is safe to pass on.
//!
//! It is built from an allow-list: fixed words, numbers and parsed versions. No message, path or name is copied.

use std::{collections::BTreeMap, env::consts, path::Path};

use serde::Serialize;
use threadline_context_file::ContextState;
use threadline_core::{ChosenBy, Code, Severity, text};
use threadline_history::{StoreKind, StoreReport};

use crate::{AttemptState, Diagnosis, ProgramCheck};

/// A [`Diagnosis`] without anything that is the person's own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DoctorReport {
    /// Threadline's version.
    pub version: &'static str,
    /// The operating system.
    pub os: &'static str,
    /// The processor's architecture.
    pub arch: &'static str,
    /// Whether no finding is an error.
    pub healthy: bool,
    /// Node, the agents and git, without their paths.
    pub programs: Vec<ProgramCheck>,
    /// The stores that were searched.
    pub stores: Vec<ReportedStore>,
    /// The condition of the context file.
    pub context: ContextState,
    /// How many hosts have a conversation open.
    pub owners: usize,
    /// The state of each attempt that has no outcome.
    pub attempts: Vec<AttemptState>,
    /// The problems.
    pub findings: Vec<ReportedFinding>,
}

/// A store, without its path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ReportedStore {
    /// Whose it is.
    pub store: StoreKind,
    /// What chose its folder.
    pub chosen_by: ChosenBy,
    /// Whether the folder is there.
    pub exists: bool,
    /// The rows that it contributed to.
    pub rows: usize,
}

/// The findings of one kind in one place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ReportedFinding {
    /// Their kind.
    pub code: Code,
    /// How much they matter.
    pub severity: Severity,
    /// A placeholder for the folder that they concern, such as `<project>`.
    pub place: Option<String>,
    /// How many there are.
    pub count: usize,
}

impl Diagnosis {
    /// The form that is safe to pass on.
    pub fn report(&self) -> DoctorReport {
        let mut counts = BTreeMap::new();
        for finding in &self.findings {
            let place = finding.path.as_ref().map(|path| self.placeholder(path.as_ref()));
            *counts.entry((finding.severity, finding.code, place)).or_default() += 1;
        }
        let counted = |((severity, code, place), count)| ReportedFinding { code, severity, place, count };
        let store =
            |&StoreReport { store, chosen_by, exists, rows, .. }: &_| ReportedStore { store, chosen_by, exists, rows };
        DoctorReport {
            version: env!("CARGO_PKG_VERSION"),
            os: consts::OS,
            arch: consts::ARCH,
            healthy: self.healthy,
            programs: self.programs.iter().map(|program| ProgramCheck { path: None, ..program.clone() }).collect(),
            stores: self.stores.iter().map(store).collect(),
            context: self.context,
            owners: self.owners.len(),
            attempts: self.attempts.iter().map(|attempt| attempt.state).collect(),
            findings: counts.into_iter().rev().map(counted).collect(),
        }
    }

    /// The name of the store or the folder that holds `path`, in angle brackets.
    fn placeholder(&self, path: &Path) -> String {
        match self.stores.iter().find(|store| path.starts_with(&store.path)) {
            Some(store) => format!("<{}>", text::name(&store.store)),
            None if path.starts_with(&self.cwd) => "<project>".to_owned(),
            None => "<elsewhere>".to_owned(),
        }
    }
}
