//! Letting a host fork while other threads use this library.
//!
//! A forked child has only the thread that forked. A lock that another thread held stays locked in it, whether that
//! is a cache's, SQLite's or that of a static which was being initialised. So work that may take a lock holds a
//! [`ForkGuard`], and the host calls [`prepare`] before it forks, which waits until no thread holds one.

use std::{
    cell::Cell,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    thread,
    time::Duration,
};

/// How often a waiting thread looks at a gate. A gate has no mutex, since a fork could leave that locked too.
const POLL: Duration = Duration::from_micros(200);

static CALLS: Gate = Gate::new();
static BACKGROUND: Gate = Gate::new();

thread_local!(static IS_FORKING: Cell<bool> = const { Cell::new(false) });

/// Keeps a fork waiting until it is dropped.
#[derive(Debug)]
#[must_use]
pub struct ForkGuard(&'static Gate);

impl ForkGuard {
    /// A guard for one of the host's calls. It waits for a fork that is under way, so a thread must not hold two.
    pub fn for_call() -> ForkGuard {
        CALLS.enter()
    }

    /// A guard for a thread that goes on working between calls. It must be dropped before waiting for a caller.
    pub fn for_background() -> ForkGuard {
        BACKGROUND.enter()
    }
}

impl Drop for ForkGuard {
    fn drop(&mut self) {
        self.0.guards.fetch_sub(1, SeqCst);
    }
}

/// Waits until no guard is held, and holds back new ones until [`resume_parent`] or [`resume_child`].
pub fn prepare() {
    // A call may be waiting for a background thread, so those are stopped only once the calls have ended.
    CALLS.close();
    BACKGROUND.close();
    IS_FORKING.set(true);
}

/// Lets work go on in the process that forked.
pub fn resume_parent() {
    if IS_FORKING.replace(false) {
        BACKGROUND.open();
        CALLS.open();
    }
}

/// Lets work begin in the child.
pub fn resume_child() {
    IS_FORKING.set(false);
    BACKGROUND.reset();
    CALLS.reset();
}

#[derive(Debug)]
struct Gate {
    guards: AtomicUsize,
    /// How many threads are about to fork.
    forks: AtomicUsize,
}

impl Gate {
    const fn new() -> Gate {
        Gate { guards: AtomicUsize::new(0), forks: AtomicUsize::new(0) }
    }

    fn enter(&'static self) -> ForkGuard {
        loop {
            self.guards.fetch_add(1, SeqCst);
            let guard = ForkGuard(self);
            // The forking thread can make a call from another of the host's fork handlers.
            if self.forks.load(SeqCst) == 0 || IS_FORKING.get() {
                return guard;
            }
            drop(guard);
            wait_for_zero(&self.forks);
        }
    }

    fn close(&self) {
        self.forks.fetch_add(1, SeqCst);
        wait_for_zero(&self.guards);
    }

    fn open(&self) {
        self.forks.fetch_sub(1, SeqCst);
    }

    fn reset(&self) {
        self.guards.store(0, SeqCst);
        self.forks.store(0, SeqCst);
    }
}

fn wait_for_zero(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        thread::sleep(POLL);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Mutex, atomic::AtomicBool};

    use super::*;

    #[test]
    fn no_lock_is_held_once_a_fork_is_prepared() {
        let lock = Mutex::new(());
        let is_done = AtomicBool::new(false);
        let work = |guard: fn() -> ForkGuard| {
            while !is_done.load(SeqCst) {
                let _fork_guard = guard();
                let _guard = lock.lock();
                thread::sleep(POLL);
            }
        };
        let held = thread::scope(|scope| {
            scope.spawn(|| work(ForkGuard::for_call));
            scope.spawn(|| work(ForkGuard::for_background));
            let mut held = 0;
            for _ in 0..50 {
                thread::sleep(POLL);
                prepare();
                held += usize::from(lock.try_lock().is_err());
                drop(ForkGuard::for_call());
                resume_parent();
            }
            is_done.store(true, SeqCst);
            held
        });
        assert_eq!(held, 0);
    }
}
