//! Noticing that an agent writes what this version does not understand.

use std::{collections::BTreeMap, path::Path};

use threadline_core::{Agent, Result, parallel};

use crate::{
    catalog::{History, StoreFiles},
    model::{EventKind, Session, TranscriptFile, Wanted},
};

/// The most distinct types that are reported for one transcript.
const MAX_TYPES: usize = 100;

/// The unknown types that one version of an agent wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Drift {
    /// The agent.
    pub agent: Agent,
    /// Its version, if the transcripts say.
    pub version: Option<String>,
    /// How often each unknown type was seen.
    pub types: BTreeMap<String, u64>,
}

impl History {
    /// Reads the transcripts of `sessions` whole, and reports the types in them that this version does not know.
    ///
    /// The only error is cancellation.
    pub fn drift(&self, sessions: &[Session]) -> Result<Vec<Drift>> {
        let mut by_version = BTreeMap::<_, BTreeMap<String, u64>>::new();
        for (session, unknown) in sessions.iter().zip(parallel::map(sessions, |session| self.unknown_in(session))) {
            for ((version, kind), count) in unknown {
                *by_version.entry((session.agent, version)).or_default().entry(kind).or_default() += count;
            }
        }
        self.progress.check()?;
        Ok(by_version.into_iter().map(|((agent, version), types)| Drift { agent, version, types }).collect())
    }

    /// The unknown types in one transcript, counted by version and name.
    fn unknown_in(&self, session: &Session) -> BTreeMap<(Option<String>, String), u64> {
        let mut counts = BTreeMap::new();
        let Some(path) = &session.path else { return counts };
        let file = TranscriptFile { agent: session.agent, id: session.id.clone(), path: Path::new(path).into() };
        let mut version = None;
        for event in StoreFiles(self).events(&file, Wanted::CONTEXT) {
            match event.kind {
                EventKind::Version(latest) => version = Some(latest),
                EventKind::Unknown(kind) if counts.len() < MAX_TYPES => {
                    *counts.entry((version.clone(), kind)).or_default() += 1;
                }
                _ => {}
            }
        }
        counts
    }
}
