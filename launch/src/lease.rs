//! The right to launch one conversation, and to write its ledger.

use std::{path::PathBuf, thread, time::Duration};

use threadline_core::{
    Code, Error, Lock, Result,
    durable::{self, Access},
    text,
};

use crate::{
    Owner,
    ledger::{Entry, Holder, Ledger, Target},
};

/// How long the winner of a race gets to say who it is, before the loser gives up on naming it.
const NAMING_TIME: Duration = Duration::from_millis(500);

/// How many attempts are remembered, besides those that have a key or no outcome.
const MAX_SETTLED: u32 = 100;

/// A kernel lock, which a crash releases. There is no way to force it, and it does not expire.
#[derive(Debug)]
pub(crate) struct Lease {
    pub(crate) ledger: Ledger,
    holder: Holder,
    _lock: Lock,
}

impl Lease {
    /// Takes the lease, or fails with [`Code::InUse`] and who has it.
    pub(crate) fn take(ledger: Ledger, holder: Holder) -> Result<Lease> {
        let Some(lock) = Lock::try_acquire(&ledger.folder.join("lease.lock"))? else {
            if ledger.holder().is_none() {
                thread::sleep(NAMING_TIME);
            }
            let unnamed = || Error::new(Code::InUse, format!("another process is launching {}", ledger.id));
            return Err(ledger.recorded_holder().map_or_else(unnamed, |it| Owner::new(&ledger, it).finding().into()));
        };
        // Nothing is written beside a ledger that a newer version keeps.
        ledger.entries()?;
        durable::sweep(&ledger.folder)?;
        ledger.set_holder(Some(&holder))?;
        Ok(Lease { ledger, holder, _lock: lock })
    }

    /// Records the intent to launch, and gives the attempt's number.
    pub(crate) fn begin(&self, target: Target, prompted: bool, key: Option<String>) -> Result<u32> {
        let mut entries = self.ledger.entries()?;
        let number = entries.last().map_or(1, |last| last.number.saturating_add(1));
        entries.retain(|old| old.outcome.is_none() || old.key.is_some() || number.abs_diff(old.number) < MAX_SETTLED);
        let host = self.holder.clone();
        entries.push(Entry { number, host, prompted, key, target, agent_process: None, outcome: None, reason: None });
        self.ledger.set_entries(&entries).map(|()| number)
    }

    /// Changes an attempt that has no outcome yet. Every change goes through here, so an outcome never changes.
    pub(crate) fn amend(&self, number: u32, change: impl FnOnce(&mut Entry) -> Result<()>) -> Result<Entry> {
        let (mut entries, id) = (self.ledger.entries()?, &self.ledger.id);
        let missing = || Error::new(Code::InvalidArgument, format!("{id} has no attempt {number}"));
        let entry = entries.iter_mut().find(|entry| entry.number == number).ok_or_else(missing)?;
        if let Some(outcome) = entry.outcome.as_ref().map(text::name) {
            return Err(Error::new(Code::AlreadySettled, format!("attempt {number} of {id} is settled as {outcome}")));
        }
        change(entry)?;
        let changed = entry.clone();
        self.ledger.set_entries(&entries).map(|()| changed)
    }

    pub(crate) fn save_briefing(&self, text: &str) -> Result<()> {
        durable::replace(&briefing_path(&self.ledger), text.as_bytes(), Access::Private)
    }

    /// A briefing quotes the conversation, so it is not kept once it has served. One that stays does no harm.
    pub(crate) fn discard_briefing(&self) {
        let _ = durable::remove(&briefing_path(&self.ledger));
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // If this fails, the owner seems present until its process ends. The lock is released all the same.
        let _ = self.ledger.set_holder(None);
    }
}

/// Where the briefing for a continuation of the ledger's conversation waits, until that attempt is settled.
pub(crate) fn briefing_path(ledger: &Ledger) -> PathBuf {
    ledger.folder.join("briefing.md")
}
