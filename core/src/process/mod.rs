//! Telling a live process from a later one that was given its pid.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod platform;

use std::path::Path;

use crate::Time;

/// A Linux pid namespace. A pid means nothing outside the one that it was taken in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Namespace {
    /// Its name, such as `pid:[4026531836]`.
    pub name: String,
    /// The machine's id; empty if it has none.
    pub machine: String,
    /// Whether the processes of every other namespace on the machine can be seen from it.
    pub sees_all: bool,
}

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

    /// The processes that have `inner_pid` inside a namespace below this process's own.
    pub fn find_in_containers(inner_pid: u32) -> Vec<Process> {
        platform::find_in_containers(inner_pid)
    }

    /// This process's pid namespace; `None` on a system that has none.
    pub fn namespace() -> Option<Namespace> {
        platform::namespace()
    }

    /// The pids that may hold the lock on `path`, given that only `program` takes it. Empty if that cannot be told.
    pub fn possible_lock_holders(path: &Path, program: &str) -> Vec<u32> {
        platform::possible_lock_holders(path, program)
    }

    /// Whether this process was told to ignore its terminal's closing, as `nohup` does.
    #[cfg(unix)]
    #[allow(unsafe_code)]
    pub fn ignores_hangup() -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes the current one to it.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
        }
    }

    /// When it started, by the wall clock as that is now set.
    pub fn started_at(&self) -> Option<Time> {
        platform::started_at(self)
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
