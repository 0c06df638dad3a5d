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

/// Says by a thread's id whether its files are wanted.
type IdFilter<'a> = &'a (dyn Fn(&str) -> bool + Sync);

/// The parts of a rollout's file name.
struct FileName<'a> {
    thread: &'a str,
    revert: Option<&'a str>,
    is_compressed: bool,
}

impl FileName<'_> {
    fn parse(name: &str) -> Option<FileName<'_>> {
        let plain = name.strip_suffix(".zst").unwrap_or(name);
        let stem = plain.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
        let (before, last_id) = split_id(stem)?;
        let (thread, revert) = match before.strip_suffix('_') {
            Some(before) => (split_id(before)?.1, Some(last_id)),
            None => (last_id, None),
        };
        Some(FileName { thread, revert, is_compressed: plain.len() < name.len() })
    }
}

/// The text before the UUID that ends `text`, and that UUID.
fn split_id(text: &str) -> Option<(&str, &str)> {
    text.split_at_checked(text.len().checked_sub(UUID)?).filter(|(_, id)| is_uuid(id))
}

impl RolloutFile {
    fn new(name: &FileName<'_>, path: PathBuf, is_archived: bool) -> RolloutFile {
        let file = TranscriptFile { agent: Agent::Codex, id: name.thread.to_owned(), path: path.into() };
        RolloutFile { file, revert: name.revert.map(str::to_owned), is_archived, is_compressed: name.is_compressed }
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

/// The rollouts under `root` of the threads that `is_wanted` accepts, thread by thread, each thread's current file last.
///
/// Of two files for one rollout, a plain one wins over a compressed one, and then a live one over an archived one.
pub(super) fn find(root: &Path, is_wanted: IdFilter<'_>, findings: &mut Vec<Finding>) -> Vec<RolloutFile> {
    let mut folders = vec![(root.join("sessions"), false), (root.join("archived_sessions"), true)];
    let mut rollouts = Vec::new();
    for _ in 0..MAX_DEPTH {
        let listed = parallel::map(&folders, |(folder, is_archived)| list(folder, *is_archived, is_wanted));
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

fn list(
    folder: &Path,
    is_archived: bool,
    is_wanted: IdFilter<'_>,
) -> (Vec<RolloutFile>, Vec<(PathBuf, bool)>, Vec<Finding>) {
    let (mut files, mut folders, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for entry in file::entries(folder, &mut findings) {
        match entry.file_name().to_str().and_then(FileName::parse) {
            Some(name) if is_wanted(name.thread) => files.push(RolloutFile::new(&name, entry.path(), is_archived)),
            Some(_) => {}
            None if file::is_folder(&entry) && !leads_back(&entry, folder) => folders.push((entry.path(), is_archived)),
            None => {}
        }
    }
    (files, folders, findings)
}
