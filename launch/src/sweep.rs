//! Removing what launches no longer need: the briefings of hosts that crashed, and launch logs that record nothing of use.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use threadline_core::{Agent, Finding, Lock, Result, Stores, durable};

use crate::{
    agents::driver,
    launch_folder::{LaunchFolder, StoredAttempt},
};

/// How long a file stays while a process that cannot be seen may still be about to use it.
const GRACE: Duration = Duration::from_secs(24 * 60 * 60);

/// How long a disposable launch log stays after its last launch.
const LOG_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// What [`remove`] would remove. It writes nothing and touches no lock.
pub(crate) fn find(stores: &Stores) -> Vec<PathBuf> {
    let logs = LaunchFolder::all(stores, &mut Vec::new());
    let mut paths: Vec<PathBuf> = logs.iter().flat_map(leftovers).collect();
    paths.extend(stale_temporary_files(stores));
    paths
}

/// Removes the leftovers, and gives their paths. One that cannot be removed adds a warning.
pub(crate) fn remove(stores: &Stores, findings: &mut Vec<Finding>) -> Vec<PathBuf> {
    let mut removed = Vec::new();
    for log in LaunchFolder::all(stores, &mut Vec::new()) {
        if let Err(error) = remove_from(&log, &mut removed) {
            findings.push(error.warning());
        }
    }
    for path in stale_temporary_files(stores) {
        match durable::remove(&path) {
            Ok(_) => removed.push(path),
            Err(error) => findings.push(error.warning()),
        }
    }
    removed
}

fn remove_from(log: &LaunchFolder, removed: &mut Vec<PathBuf>) -> Result<()> {
    if leftovers(log).is_empty() {
        return Ok(());
    }
    let Some(_lock) = Lock::try_acquire(&log.lock_path())? else { return Ok(()) };
    // A launch may have come and gone before the lock was taken.
    for path in leftovers(log) {
        if path == log.folder {
            log.remove()?;
        } else {
            durable::remove(&path)?;
        }
        removed.push(path);
    }
    Ok(())
}

/// The briefings that no agent needs, or if it has none, the launch log's folder once that has expired.
fn leftovers(log: &LaunchFolder) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = log.briefings.iter().filter(|path| path.exists()).cloned().collect();
    if !paths.is_empty() {
        let Ok(entries) = log.attempts() else { return Vec::new() };
        paths.retain(|path| !entries.iter().any(|entry| may_need(entry, path)));
    } else if is_older(&log.folder, LOG_LIFETIME) && log.is_disposable() {
        paths.push(log.folder.clone());
    }
    if !paths.is_empty() && log.holder().is_some() {
        return Vec::new();
    }
    paths
}

/// Whether the attempt's agent is running, or was never recorded and may be.
fn may_need(entry: &StoredAttempt, briefing: &Path) -> bool {
    if entry.outcome.is_some() || entry.is_proven_stopped() {
        return false;
    }
    let is_running = entry.agent_process.as_ref().is_some_and(|agent| agent.is_alive());
    is_running || !is_older(briefing, GRACE)
}

/// The temporary files that interrupted writes left in agents' stores. No lock covers those, so only old ones count.
fn stale_temporary_files(stores: &Stores) -> Vec<PathBuf> {
    let files = Agent::ALL.into_iter().flat_map(|agent| driver(agent).temporary_files(stores));
    files.filter(|path| is_older(path, GRACE)).collect()
}

fn is_older(path: &Path, age: Duration) -> bool {
    let modified = fs::metadata(path).and_then(|found| found.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}
