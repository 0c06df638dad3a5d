//! Recording a host's try at starting the agent.

use threadline_core::Finding;

use crate::{AttemptOutcome, Launch};

impl Launch {
    /// Records the agent's process id, or with `None`, that the agent did not start.
    ///
    /// An agent that did not start has its attempt settled as failed and its lease released. A record that cannot be
    /// written is returned as a warning, because the host must still wait for the agent or report why it did not start.
    #[must_use = "the warning says that the record was not written"]
    pub fn record_spawn(&mut self, pid: Option<u32>) -> Option<Finding> {
        let recorded = match pid {
            Some(pid) => self.spawned(pid),
            None => self.settle(AttemptOutcome::Failed),
        };
        if pid.is_none() {
            self.release();
        }
        recorded.err().map(|error| error.warning())
    }
}
