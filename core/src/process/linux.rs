//! Linux. Ticks since boot stay the same when the wall clock is set; a start time derived from them would not.

use std::fs;

use super::Process;

pub(super) fn find(pid: u32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // proc_pid_stat(5): the name, field 2, may hold anything. Field 3 is the state and field 22 the start.
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    let started = fields.nth(18)?.parse().ok()?;
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned();
    Some(Process { pid, started, boot })
}
