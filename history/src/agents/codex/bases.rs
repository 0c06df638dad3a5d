//! The history that a paginated fork or revert inherits.
//!
//! Such a rollout holds only what is new. What came before is the start of another rollout, its base, and so on. Each
//! base is summed up once for a request, so a chain of forks costs as much as its files.

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use foldhash::HashMap;
use threadline_core::{Code, Finding, Severity, Time};

use super::{
    CodexStore,
    rollouts::{self, RolloutFile},
};
use crate::{
    agents::{FileParts, NativeConversation, StoreQuery},
    model::Base,
    read::{Extent, FilePart, FileScan, ScanOptions},
};

/// A rollout's id, how much of it is inherited, and the scan limit that it was read with.
type Key<'a> = (&'a str, u64, u64);

/// The bases among the rollouts of one request.
pub(super) struct Bases<'a> {
    store: &'a CodexStore,
    /// Every rollout of the store. Few listings meet a fork, so these two are filled on demand.
    rollouts: &'a OnceLock<Vec<RolloutFile>>,
    by_id: OnceLock<HashMap<&'a str, &'a RolloutFile>>,
    summed_up: Mutex<HashMap<Key<'a>, Arc<Inherited<'a>>>>,
}

/// The start of one rollout, which another builds on.
struct Prefix<'a> {
    file: &'a RolloutFile,
    len: u64,
    scan: Arc<FileScan>,
}

/// A prefix together with all that it builds on.
struct Inherited<'a> {
    parts: FileParts,
    /// The file of the first part, and that of the last.
    earliest: &'a RolloutFile,
    latest: &'a RolloutFile,
    /// When the thread of the last part began.
    created_at: Option<Time>,
    turns: Option<u32>,
    title: Option<String>,
    may_be_prompted: bool,
    /// Whether the last part's file is shorter than what is inherited from it.
    is_cut_short: bool,
    /// The latest place where an earlier part is missing.
    gap: Option<Finding>,
}

impl<'a> Bases<'a> {
    pub(super) fn new(store: &'a CodexStore, rollouts: &'a OnceLock<Vec<RolloutFile>>) -> Bases<'a> {
        Bases { store, rollouts, by_id: OnceLock::new(), summed_up: Mutex::default() }
    }

    /// Adds to `native` what its current file, which `scan` describes, inherits.
    pub(super) fn add_to(
        &self,
        native: &mut NativeConversation,
        file: &RolloutFile,
        scan: &FileScan,
        request: &StoreQuery<'_>,
    ) {
        let Some(base) = base_of(scan) else { return };
        let inherited = self.resolve(base, request.scan_limit(&native.session.id), request);
        // A cycle that was cut at this file leaves it no base.
        let inherited = inherited.filter(|inherited| inherited.earliest.path() != file.path());
        if let Some(gap) = gap(file.path(), base, inherited.as_deref()) {
            native.refuse_if(true, Code::BaseMissing, &gap.message);
            native.findings.push(gap);
            native.session.turns = None;
        }
        let Some(inherited) = inherited else { return };
        let session = &mut native.session;
        session.turns = sum(session.turns, inherited.turns);
        session.title = inherited.title.clone().or(session.title.take());
        if inherited.latest.file.id == session.id {
            session.created_at = inherited.created_at.or(session.created_at);
        }
        native.may_be_prompted |= inherited.may_be_prompted;
        if let Some((part, stamp)) = native.parts.last().cloned() {
            native.parts = inherited.parts.followed_by(part, stamp);
        }
    }

    /// Reads back from `base` as far as a prefix that is known already, and then sums the prefixes up.
    fn resolve(&self, base: &Base, scan_limit: u64, request: &StoreQuery<'_>) -> Option<Arc<Inherited<'a>>> {
        let mut prefixes: Vec<Prefix<'a>> = Vec::new();
        let mut positions = HashMap::default();
        let mut earlier = None;
        let mut next = self.locate(base);
        while let Some((file, len)) = next {
            if let Some(start) = positions.insert(file.rollout_id(), prefixes.len()) {
                // Cutting a cycle after its greatest id gives the same result wherever the cycle was entered.
                let last = (start..prefixes.len()).max_by_key(|index| prefixes[*index].file.rollout_id())?;
                prefixes.truncate(last + 1);
                break;
            }
            earlier = self.summed_up().get(&(file.rollout_id(), len, scan_limit)).cloned();
            if earlier.is_some() {
                break;
            }
            let options = ScanOptions::new(Extent::Prefix(len), scan_limit);
            let Ok(scan) = self.store.scan(file.path(), options, request.progress) else { break };
            next = base_of(&scan).and_then(|base| self.locate(base));
            prefixes.push(Prefix { file, len, scan });
        }
        for prefix in prefixes.into_iter().rev() {
            let key = (prefix.file.rollout_id(), prefix.len, scan_limit);
            let base = earlier.filter(|earlier| earlier.earliest.path() != prefix.file.path());
            let inherited = Arc::new(self.extend(base.as_deref(), &prefix));
            earlier = Some(self.summed_up().entry(key).or_insert(inherited).clone());
        }
        earlier
    }

    /// Sums up `prefix`, given what it inherits.
    fn extend(&self, earlier: Option<&Inherited<'a>>, prefix: &Prefix<'a>) -> Inherited<'a> {
        let Prefix { file, len, scan } = prefix;
        let part = FilePart { path: file.path().clone(), len: Some(*len) };
        let parts = earlier.map(|earlier| earlier.parts.clone()).unwrap_or_default();
        let mut inherited = Inherited {
            parts: parts.followed_by(part, scan.stamp),
            earliest: file,
            latest: file,
            created_at: scan.digest.first_at,
            turns: scan.is_whole.then_some(scan.digest.prompts.in_effect()),
            title: scan.digest.first_prompt.clone(),
            may_be_prompted: scan.may_be_prompted(),
            is_cut_short: scan.len < *len,
            gap: base_of(scan).and_then(|base| gap(file.path(), base, earlier)),
        };
        let Some(earlier) = earlier else { return inherited };
        inherited.earliest = earlier.earliest;
        if earlier.latest.file.id == file.file.id {
            inherited.created_at = earlier.created_at.or(inherited.created_at);
        }
        inherited.turns = sum(inherited.turns, earlier.turns);
        inherited.title = earlier.title.clone().or(inherited.title);
        inherited.may_be_prompted |= earlier.may_be_prompted;
        inherited
    }

    /// The file that `base` names, and how much of it is inherited.
    fn locate(&self, base: &Base) -> Option<(&'a RolloutFile, u64)> {
        let rollouts = self.rollouts.get_or_init(|| rollouts::find(&self.store.root, &|_| true, &mut Vec::new()));
        let by_id = self.by_id.get_or_init(|| rollouts.iter().map(|file| (file.rollout_id(), file)).collect());
        Some((by_id.get(base.file_id.as_str())?, base.len))
    }

    fn summed_up(&self) -> MutexGuard<'_, HashMap<Key<'a>, Arc<Inherited<'a>>>> {
        self.summed_up.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn base_of(scan: &FileScan) -> Option<&Base> {
    scan.digest.header.as_ref()?.base.as_ref()
}

/// What is missing from the history of the file at `path`, whose `base` gave `inherited`.
fn gap(path: &Path, base: &Base, inherited: Option<&Inherited<'_>>) -> Option<Finding> {
    if let Some(inherited) = inherited.filter(|inherited| !inherited.is_cut_short) {
        return inherited.gap.clone();
    }
    let message = format!("rollout {}, which it builds on, is gone, cut short or built on it", base.file_id);
    Some(Finding::new(Code::BaseMissing, message).with_path(path).with_severity(Severity::Warning))
}

fn sum(one: Option<u32>, other: Option<u32>) -> Option<u32> {
    Some(one?.saturating_add(other?))
}
