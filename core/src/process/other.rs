//! macOS, Windows and the rest, which record a wall-clock time when a process starts.

use std::path::Path;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::{Namespace, Process};
use crate::Time;

pub(super) fn find(pid: u32) -> Option<Process> {
    let (mut system, id) = (System::new().ok()?, Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, ProcessRefreshKind::nothing());
    let process = system.process(id).filter(|process| process.status() != ProcessStatus::Zombie)?;
    Some(Process { pid, started: process.start_time(), boot: String::new() })
}

pub(super) fn started_at(process: &Process) -> Option<Time> {
    Some(Time::from_millis((process.started as i64).saturating_mul(1000)))
}

pub(super) fn namespace() -> Option<Namespace> {
    None
}

pub(super) fn find_in_containers(_inner_pid: u32) -> Vec<Process> {
    Vec::new()
}

/// These systems do not say who holds a lock, so it may be any process that runs `program`.
pub(super) fn possible_lock_holders(_path: &Path, program: &str) -> Vec<u32> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing());
    let processes = system.processes().iter();
    let running = processes.filter(|(_, process)| process.name().to_string_lossy().starts_with(program));
    running.map(|(pid, _)| pid.as_u32()).collect()
}
