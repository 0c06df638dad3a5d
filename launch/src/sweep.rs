//! Removing what launches no longer need: the briefings of hosts that crashed, and ledgers that record nothing of use.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use threadline_core::{Finding, Lock, Result, Stores, durable};

use crate::ledger::{Entry, Ledger};

/// How long a file stays while a process that cannot be seen may still be about to use it.
const GRACE: Duration = Duration::from_secs(24 * 60 * 60);

/// How long a disposable ledger stays after its last launch.
const LEDGER_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// What [`remove`] would remove. It writes nothing and touches no lock.
pub(crate) fn find(stores: &Stores) -> Vec<PathBuf> {
    let ledgers = Ledger::all(stores, &mut Vec::new());
    let mut paths: Vec<PathBuf> = ledgers.iter().flat_map(leftovers).collect();
    paths.extend(codex_litter(stores));
    paths
}

/// Removes the leftovers, and gives their paths. One that cannot be removed adds a warning.
pub(crate) fn remove(stores: &Stores, findings: &mut Vec<Finding>) -> Vec<PathBuf> {
    let mut removed = Vec::new();
    for ledger in Ledger::all(stores, &mut Vec::new()) {
        if let Err(error) = remove_from(&ledger, &mut removed) {
            findings.push(error.warning());
        }
    }
    for path in codex_litter(stores) {
        match durable::remove(&path) {
            Ok(_) => removed.push(path),
            Err(error) => findings.push(error.warning()),
        }
    }
    removed
}

fn remove_from(ledger: &Ledger, removed: &mut Vec<PathBuf>) -> Result<()> {
    if leftovers(ledger).is_empty() {
        return Ok(());
    }
    let Some(_lock) = Lock::try_acquire(&ledger.lock_path())? else { return Ok(()) };
    // A launch may have come and gone before the lock was taken.
    for path in leftovers(ledger) {
        if path == ledger.folder {
            ledger.remove()?;
        } else {
            durable::remove(&path)?;
        }
        removed.push(path);
    }
    Ok(())
}

/// The briefings that no agent needs, or if it has none, the ledger's folder once that has expired.
fn leftovers(ledger: &Ledger) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = ledger.briefings.iter().filter(|path| path.exists()).cloned().collect();
    if !paths.is_empty() {
        let Ok(entries) = ledger.entries() else { return Vec::new() };
        paths.retain(|path| !entries.iter().any(|entry| may_need(entry, path)));
    } else if is_older(&ledger.folder, LEDGER_LIFETIME) && ledger.is_disposable() {
        paths.push(ledger.folder.clone());
    }
    paths.retain(|_| ledger.holder().is_none());
    paths
}

/// Whether the attempt's agent is running, or was never recorded and may be.
fn may_need(entry: &Entry, briefing: &Path) -> bool {
    if entry.outcome.is_some() || entry.is_proven_stopped() {
        return false;
    }
    let is_running = entry.agent_process.as_ref().is_some_and(|agent| agent.is_alive());
    is_running || !is_older(briefing, GRACE)
}

/// The temporary files of profiles whose writing was interrupted. No lock covers that folder, so their age decides.
fn codex_litter(stores: &Stores) -> Vec<PathBuf> {
    durable::litter(&stores.codex_dir.path).into_iter().filter(|path| is_older(path, GRACE)).collect()
}

fn is_older(path: &Path, age: Duration) -> bool {
    let modified = fs::metadata(path).and_then(|found| found.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}
