//! Telling a live process from a later one that was given its pid.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod platform;

/// One process, for good: a pid can be used again, but not with the same start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    /// The process id.
    pub pid: u32,
    /// When it started: clock ticks since boot on Linux, seconds since 1970 elsewhere.
    pub started: u64,
    /// The boot that `started` counts from, where it counts from one.
    pub boot: String,
}

impl Process {
    /// The process that has this pid now. One that has exited but was not yet waited for is gone.
    pub fn find(pid: u32) -> Option<Process> {
        platform::find(pid)
    }

    /// Whether this very process still runs.
    pub fn is_alive(&self) -> bool {
        Process::find(self.pid).as_ref() == Some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reused_pid_is_another_process() {
        let this = Process::find(std::process::id()).unwrap();
        assert!(this.is_alive());
        assert!(!Process { started: this.started + 1, ..this }.is_alive());
    }
}
