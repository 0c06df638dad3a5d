//! macOS, Windows and the rest, which record a wall-clock time when a process starts.

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::Process;

pub(super) fn find(pid: u32) -> Option<Process> {
    let (mut system, id) = (System::new().ok()?, Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, ProcessRefreshKind::nothing());
    let process = system.process(id).filter(|process| process.status() != ProcessStatus::Zombie)?;
    Some(Process { pid, started: process.start_time(), boot: String::new() })
}
