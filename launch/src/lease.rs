//! The right to launch one conversation, and to write its launch log.

use std::{
    thread,
    time::{Duration, Instant},
};

use threadline_core::{Code, Error, Lock, Result, durable, text};

use crate::{
    Owner,
    launch_folder::{AttemptTarget, LaunchFolder, LeaseHolder, StoredAttempt},
};

/// How long to wait for the process that holds the lock to record who it is.
const HOLDER_TIMEOUT: Duration = Duration::from_millis(500);

const RETRY_EVERY: Duration = Duration::from_millis(10);

/// How many attempts are remembered whole, besides those that can block a launch. Completed keys are remembered for good.
const MAX_RECENT: u32 = 100;

/// A kernel lock, which a crash releases. There is no way to force it, and it does not expire.
#[derive(Debug)]
pub(crate) struct Lease {
    pub(crate) log: LaunchFolder,
    holder: LeaseHolder,
    lock: Lock,
}

impl Lease {
    /// Takes the lease, or fails with [`Code::InUse`] and who has it.
    pub(crate) fn take(log: LaunchFolder, holder: LeaseHolder) -> Result<Lease> {
        let lock = lock(&log)?;
        // Fail before writing anything if the attempts are damaged or in a newer format.
        log.attempts()?;
        durable::sweep(&log.folder)?;
        log.set_holder(Some(&holder))?;
        Ok(Lease { log, holder, lock })
    }

    /// False in a forked child, which must leave the launch log alone.
    pub(crate) fn is_owned(&self) -> bool {
        self.lock.is_owned()
    }

    /// Records the intent to launch, and gives the attempt's number.
    pub(crate) fn begin(&self, target: AttemptTarget, prompted: bool, key: Option<String>) -> Result<u32> {
        let mut entries = self.log.attempts()?;
        let number = entries.last().map_or(1, |last| last.number.saturating_add(1));
        let is_old = |entry: &mut StoredAttempt| number.abs_diff(entry.number) >= MAX_RECENT && !entry.can_block();
        let old: Vec<StoredAttempt> = entries.extract_if(.., is_old).collect();
        // The keys are saved before their attempts are dropped, so that a crash between the two forgets none.
        self.log.archive_keys(&old)?;
        let host = self.holder.clone();
        entries.push(StoredAttempt {
            number,
            host,
            prompted,
            key,
            target,
            agent_process: None,
            outcome: None,
            reason: None,
        });
        self.log.set_attempts(&entries)?;
        Ok(number)
    }

    /// Changes an attempt that has no outcome yet. Every change goes through here, so an outcome never changes.
    pub(crate) fn amend(
        &self,
        number: u32,
        change: impl FnOnce(&mut StoredAttempt) -> Result<()>,
    ) -> Result<StoredAttempt> {
        if !self.is_owned() {
            return Err(Error::new(Code::InUse, "the lease belongs to the process that this one was forked from"));
        }
        let mut entries = self.log.attempts()?;
        let id = &self.log.id;
        let missing = || Error::new(Code::InvalidArgument, format!("{id} has no attempt {number}"));
        let entry = entries.iter_mut().find(|entry| entry.number == number).ok_or_else(missing)?;
        if let Some(outcome) = entry.outcome.as_ref().map(text::name) {
            return Err(Error::new(Code::AlreadySettled, format!("attempt {number} of {id} is settled as {outcome}")));
        }
        change(entry)?;
        let changed = entry.clone();
        self.log.set_attempts(&entries)?;
        Ok(changed)
    }

    /// Removes the briefing, which quotes the conversation. If that fails, a later sweep tries again.
    pub(crate) fn discard_briefing(&self) {
        for path in &self.log.briefings {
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
        let _ = self.log.set_holder(None);
    }
}

/// Takes the launch log's lock. It waits while no holder is recorded: during a sweep, or just after a host locks it.
fn lock(log: &LaunchFolder) -> Result<Lock> {
    let started = Instant::now();
    loop {
        if let Some(lock) = Lock::try_acquire(&log.lock_path())? {
            return Ok(lock);
        }
        if let Some(holder) = log.holder() {
            return Err(Owner::new(log, holder).finding().into());
        }
        if started.elapsed() >= HOLDER_TIMEOUT {
            break;
        }
        thread::sleep(RETRY_EVERY);
    }
    // A holder on another machine is recorded, but cannot be seen to be alive.
    match log.recorded_holder() {
        Some(holder) => Err(Owner::new(log, holder).finding().into()),
        None => Err(Error::new(Code::InUse, format!("another process is launching {}", log.id))),
    }
}
