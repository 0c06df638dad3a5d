//! What the host and the kept records know of a conversation.

use std::{
    cmp::Reverse,
    path::{Component, Path},
    sync::Arc,
};

use foldhash::HashMap;
use threadline_core::{Agent, Places};

use crate::records::{KeptRecord, RecordSummary, RegistryRow, StudioRecord};

/// What is known of a conversation besides its transcript.
#[derive(Debug, Default)]
pub(crate) struct HostAndKeptRecords {
    /// The host's rows, oldest first.
    pub(crate) rows: Vec<RegistryRow>,
    pub(crate) studio: Option<StudioRecord>,
    pub(crate) kept: Option<Arc<KeptRecord>>,
}

/// The records of each conversation, by its agent and id.
pub(crate) type RecordsById = HashMap<(Agent, String), HostAndKeptRecords>;

impl HostAndKeptRecords {
    /// The records that hold a turn, the fuller one first.
    pub(crate) fn summaries(&self) -> Vec<&RecordSummary> {
        let all = self.kept.iter().map(|kept| &kept.summary).chain(self.studio.iter().map(|studio| &studio.summary));
        let mut summaries: Vec<_> = all.filter(|summary| summary.turns > 0).collect();
        summaries.sort_by_key(|summary| Reverse(summary.turns));
        summaries
    }

    /// The directory. A kept record comes first: it was made from the transcript, so it knows of any move.
    pub(crate) fn cwd(&self) -> Option<&str> {
        let kept = self.kept.as_ref().and_then(|kept| kept.summary.cwd.as_deref());
        kept.or(self.rows.last().map(|row| row.cwd.as_str()))
            .or(self.studio.as_ref().and_then(|studio| studio.summary.cwd.as_deref()))
    }

    /// The host's ids for it, oldest first.
    pub(crate) fn host_ids(&self) -> impl DoubleEndedIterator<Item = &String> {
        self.studio.iter().flat_map(|studio| &studio.host_ids).chain(self.rows.iter().map(|row| &row.id))
    }

    /// The latest binding, from a row of that directory. As in Studio, it must lie within it.
    pub(crate) fn binding_in(&self, cwd: &str, places: &Places) -> Option<String> {
        let row = self.rows.iter().rfind(|row| places.same(&row.cwd, cwd))?;
        let stays_inside = |rest: &Path| rest.components().all(|part| part != Component::ParentDir);
        row.bound_workflow_path.clone().filter(|path| Path::new(path).strip_prefix(&row.cwd).is_ok_and(stays_inside))
    }
}
