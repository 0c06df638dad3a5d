//! Linux. Ticks since boot stay the same when the wall clock is set; a start time derived from them would not.

use std::{fs, os::unix::fs::MetadataExt, path::Path};

use super::{Namespace, Process};
use crate::Time;

/// The unit of times in `/proc`, on every architecture that Rust supports.
const TICKS_PER_SECOND: u64 = 100;
/// The name of the pid namespace that the system starts with, which holds all others.
const ROOT_NAMESPACE: &str = "pid:[4026531836]";

pub(super) fn find(pid: u32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // proc_pid_stat(5): the name, field 2, may hold anything. Field 3 is the state and field 22 the start.
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    let started = fields.nth(18)?.parse().ok()?;
    Some(Process { pid, started, boot: first_line("/proc/sys/kernel/random/boot_id") })
}

pub(super) fn started_at(process: &Process) -> Option<Time> {
    let stat = fs::read_to_string("/proc/stat").ok()?;
    let boot: u64 = stat.lines().find_map(|line| line.strip_prefix("btime "))?.parse().ok()?;
    Some(Time::from_millis((boot * 1000 + process.started * (1000 / TICKS_PER_SECOND)) as i64))
}

pub(super) fn namespace() -> Option<Namespace> {
    let name = fs::read_link("/proc/self/ns/pid").ok()?.to_string_lossy().into_owned();
    Some(Namespace { sees_all: name == ROOT_NAMESPACE, name, machine: first_line("/etc/machine-id") })
}

pub(super) fn find_in_containers(inner_pid: u32) -> Vec<Process> {
    let has_inner_pid = |pid: &u32| {
        // proc_pid_status(5): `NSpid` lists the process's id in each namespace, the innermost last.
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        let ids = status.lines().find_map(|line| line.strip_prefix("NSpid:")).unwrap_or_default();
        ids.split_whitespace().skip(1).last().is_some_and(|id| id.parse() == Ok(inner_pid))
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(has_inner_pid).filter_map(find).collect()
}

/// Some file systems give `stat` another device than `/proc/locks`, so only the inode is compared.
pub(super) fn possible_lock_holders(path: &Path, _program: &str) -> Vec<u32> {
    let Ok(metadata) = path.metadata() else { return Vec::new() };
    let inode = format!(":{}", metadata.ino());
    // proc_locks(5): `1: FLOCK ADVISORY WRITE <pid> <major>:<minor>:<inode> 0 EOF`.
    let holder = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "FLOCK", _, "WRITE", pid, file, ..] if file.ends_with(&inode) => Some(pid.parse().unwrap_or(0)),
        _ => None,
    };
    fs::read_to_string("/proc/locks").unwrap_or_default().lines().filter_map(holder).collect()
}

fn first_line(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_default().trim().to_owned()
}
