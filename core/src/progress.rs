//! Watching and stopping long work from another thread.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use crate::{Code, Error, Result};

/// A handle on running work. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    bytes: AtomicU64,
}

impl Progress {
    /// Makes the work end soon with [`Code::Cancelled`].
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Fails once [`cancel`](Progress::cancel) has been called.
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::new(Code::Cancelled, "the work was cancelled")) } else { Ok(()) }
    }

    /// The bytes read so far.
    pub fn bytes_read(&self) -> u64 {
        self.0.bytes.load(Relaxed)
    }

    /// Counts bytes as read.
    pub fn advance(&self, bytes: u64) {
        self.0.bytes.fetch_add(bytes, Relaxed);
    }
}
