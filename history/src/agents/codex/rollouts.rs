//! Finding Codex's rollout files, and the threads that they belong to.

use std::{
    fs::DirEntry,
    path::{Path, PathBuf},
    sync::Arc,
};

use threadline_core::{Agent, Finding, file, parallel};

use crate::{agents::is_uuid, model::TranscriptFile};

/// `sessions/YYYY/MM/DD`, and one level to spare. This also ends a loop of links.
const MAX_DEPTH: usize = 5;
const UUID: usize = 36;

/// `rollout-<time>-<thread id>[_<rollout id>].jsonl[.zst]`.
#[derive(Debug)]
pub(super) struct RolloutFile {
    pub(super) file: TranscriptFile,
    /// The rollout id of a revert. A thread's first file goes by the thread's id.
    revert: Option<String>,
    pub(super) is_archived: bool,
    is_compressed: bool,
}

impl RolloutFile {
    fn parse(name: &str, path: impl FnOnce() -> PathBuf, is_archived: bool) -> Option<RolloutFile> {
        let (name, is_compressed) = name.strip_suffix(".zst").map_or((name, false), |name| (name, true));
        let stem = name.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
        let (stem, revert) =
            stem.rsplit_once('_').filter(|(_, id)| is_uuid(id)).map_or((stem, None), |(stem, id)| (stem, Some(id)));
        let id = stem.get(stem.len().checked_sub(UUID)?..).filter(|id| is_uuid(id))?;
        let file = TranscriptFile { agent: Agent::Codex, id: id.to_owned(), path: path().into() };
        Some(RolloutFile { file, revert: revert.map(str::to_owned), is_archived, is_compressed })
    }

    pub(super) fn path(&self) -> &Arc<Path> {
        &self.file.path
    }

    /// The id by which another file names this one as its base.
    pub(super) fn rollout_id(&self) -> &str {
        self.revert.as_deref().unwrap_or(&self.file.id)
    }

    /// Whether `path` is this file, compressed or not, however the way to it is spelled.
    pub(super) fn is_at(&self, path: &Path) -> bool {
        let plain = |path: &Path| {
            if path.extension().is_some_and(|kind| kind == "zst") { path.with_extension("") } else { path.to_owned() }
        };
        let (ours, theirs) = (plain(self.path()), plain(path));
        let folder = |path: &Path| path.parent()?.canonicalize().ok();
        ours == theirs || (ours.file_name() == theirs.file_name() && folder(&ours) == folder(&theirs))
    }
}

/// Every rollout under `root`, thread by thread, each thread's current file last.
///
/// Of two files for one rollout, a plain one wins over a compressed one, and then a live one over an archived one.
pub(super) fn find(root: &Path, findings: &mut Vec<Finding>) -> Vec<RolloutFile> {
    let mut folders = vec![(root.join("sessions"), false), (root.join("archived_sessions"), true)];
    let mut rollouts = Vec::new();
    for _ in 0..MAX_DEPTH {
        let listed = parallel::map(&folders, |(folder, is_archived)| list(folder, *is_archived));
        folders.clear();
        for (files, inner, problems) in listed {
            rollouts.extend(files);
            folders.extend(inner);
            findings.extend(problems);
        }
    }
    // Rollout ids sort by time, and unlike the names' local times, they do so when clocks go back.
    rollouts.sort_unstable_by(|a, b| {
        let preference = |rollout: &RolloutFile| (rollout.is_archived, rollout.is_compressed);
        let by_rollout = (&a.file.id, &a.revert).cmp(&(&b.file.id, &b.revert));
        by_rollout.then_with(|| preference(a).cmp(&preference(b))).then_with(|| b.path().cmp(a.path()))
    });
    rollouts.dedup_by(|other, best| other.file.id == best.file.id && other.revert == best.revert);
    rollouts
}

/// Whether an entry of `folder` is a link to that folder or to one above it. A few would multiply the walk.
fn leads_back(entry: &DirEntry, folder: &Path) -> bool {
    let is_above = |target: PathBuf| folder.canonicalize().is_ok_and(|folder| folder.starts_with(target));
    entry.file_type().is_ok_and(|kind| kind.is_symlink()) && entry.path().canonicalize().is_ok_and(is_above)
}

fn list(folder: &Path, is_archived: bool) -> (Vec<RolloutFile>, Vec<(PathBuf, bool)>, Vec<Finding>) {
    let (mut files, mut folders, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for entry in file::entries(folder, &mut findings) {
        match entry.file_name().to_str().and_then(|name| RolloutFile::parse(name, || entry.path(), is_archived)) {
            Some(rollout) => files.push(rollout),
            None if file::is_folder(&entry) && !leads_back(&entry, folder) => folders.push((entry.path(), is_archived)),
            None => {}
        }
    }
    (files, folders, findings)
}
