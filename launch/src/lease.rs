//! The right to launch one conversation, and to write its ledger.

use std::{
    thread,
    time::{Duration, Instant},
};

use threadline_core::{Code, Error, Lock, Result, durable, text};

use crate::{
    Owner,
    ledger::{Entry, Holder, Ledger, Target},
};

/// How long the winner of a race gets to say who it is, before the loser gives up on naming it.
const NAMING_TIME: Duration = Duration::from_millis(500);

const RETRY_EVERY: Duration = Duration::from_millis(10);

/// How many attempts are remembered whole, besides those that can bar a launch. Completed keys are remembered for good.
const MAX_RECENT: u32 = 100;

/// A kernel lock, which a crash releases. There is no way to force it, and it does not expire.
#[derive(Debug)]
pub(crate) struct Lease {
    pub(crate) ledger: Ledger,
    holder: Holder,
    lock: Lock,
}

impl Lease {
    /// Takes the lease, or fails with [`Code::InUse`] and who has it.
    pub(crate) fn take(ledger: Ledger, holder: Holder) -> Result<Lease> {
        let lock = lock(&ledger)?;
        // Nothing is written beside a ledger that a newer version keeps.
        ledger.entries()?;
        durable::sweep(&ledger.folder)?;
        ledger.set_holder(Some(&holder))?;
        Ok(Lease { ledger, holder, lock })
    }

    /// False in a forked child, which must leave the ledger alone.
    pub(crate) fn is_owned(&self) -> bool {
        self.lock.is_owned()
    }

    /// Records the intent to launch, and gives the attempt's number.
    pub(crate) fn begin(&self, target: Target, prompted: bool, key: Option<String>) -> Result<u32> {
        let mut entries = self.ledger.entries()?;
        let number = entries.last().map_or(1, |last| last.number.saturating_add(1));
        let is_old = |entry: &mut Entry| number.abs_diff(entry.number) >= MAX_RECENT && !entry.can_bar();
        let old: Vec<Entry> = entries.extract_if(.., is_old).collect();
        // The keys are saved before their attempts are dropped, so that a crash between the two forgets none.
        self.ledger.archive_keys(&old)?;
        let host = self.holder.clone();
        entries.push(Entry { number, host, prompted, key, target, agent_process: None, outcome: None, reason: None });
        self.ledger.set_entries(&entries).map(|()| number)
    }

    /// Changes an attempt that has no outcome yet. Every change goes through here, so an outcome never changes.
    pub(crate) fn amend(&self, number: u32, change: impl FnOnce(&mut Entry) -> Result<()>) -> Result<Entry> {
        if !self.is_owned() {
            return Err(Error::new(Code::InUse, "the lease belongs to the process that this one was forked from"));
        }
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

    /// Removes the briefing, which quotes the conversation. If that fails, a later sweep tries again.
    pub(crate) fn discard_briefing(&self) {
        for path in &self.ledger.briefings {
            let _ = durable::remove(path);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if !self.is_owned() {
            return;
        }
        // If this fails, the owner seems present until its process ends. The lock is released all the same.
        let _ = self.ledger.set_holder(None);
    }
}

/// Takes the ledger's lock. It waits for a holder that has no name: a sweep, or a host that has only just won.
fn lock(ledger: &Ledger) -> Result<Lock> {
    let started = Instant::now();
    loop {
        if let Some(lock) = Lock::try_acquire(&ledger.lock_path())? {
            return Ok(lock);
        }
        if let Some(holder) = ledger.holder() {
            return Err(Owner::new(ledger, holder).finding().into());
        }
        if started.elapsed() >= NAMING_TIME {
            break;
        }
        thread::sleep(RETRY_EVERY);
    }
    // A holder on another machine is recorded, but cannot be seen to be alive.
    match ledger.recorded_holder() {
        Some(holder) => Err(Owner::new(ledger, holder).finding().into()),
        None => Err(Error::new(Code::InUse, format!("another process is launching {}", ledger.id))),
    }
}
