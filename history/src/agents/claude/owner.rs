//! Which process has a conversation open. Each running Claude Code has a `sessions/<pid>.json`.
//!
//! A process that is killed leaves its file behind, and its pid can be used again.

use std::path::Path;

use threadline_core::{Code, Finding, Process, Result, Time, file, json_object, jsonl::Json, text};

use super::MAX_SIDE_FILE;
use crate::{agents::Ownership, read::ok_or_report};

/// How much later than its own record a process may seem to have started, as clocks are set and rounded.
const CLOCK_SLACK_MS: i64 = 5_000;

json_object! {
    struct Claim<'a> {
        "sessionId" => session_id,
        "pid" => pid,
        /// On Linux, `linux:<machine id>:pid:[<namespace>]`.
        "pidDomain" => domain,
        /// On Linux, the process's start in clock ticks since boot.
        "procStart" => start_ticks,
        "startedAt" => started_at,
    }
}

/// What can be seen of the process that a claim names.
enum Sighting {
    Running(u32),
    Gone,
    /// It is in a container or on a machine whose processes cannot be seen from here.
    OutOfSight,
}

pub(super) fn find(root: &Path, id: &str) -> Result<Ownership> {
    let mut failures = Vec::new();
    let paths = file::entries(&root.join("sessions"), &mut failures).into_iter().map(|entry| entry.path());
    for path in paths.filter(|path| path.extension().is_some_and(|kind| kind == "json")) {
        let Some(bytes) = ok_or_report(file::read(&path, MAX_SIDE_FILE), &mut failures) else { continue };
        let content = text::of_file(&bytes);
        let claim: Claim<'_> = Json::fields_of(&content);
        if claim.session_id.word() != id {
            continue;
        }
        let finding = match look_for(&claim, &path) {
            Sighting::Gone => continue,
            Sighting::Running(pid) => Finding::new(Code::InUse, format!("Claude Code has it open, as process {pid}")),
            Sighting::OutOfSight => {
                Finding::new(Code::InUse, "Claude Code opened it in another container or on another machine")
                    .with_remedy("Close it there. If it is no longer running, delete this file.")
            }
        };
        return Ok(Ownership::InUse(finding.with_path(&path)));
    }
    // A file that could not be read may name an owner.
    match failures.into_iter().find(|failure| failure.code == Code::Unreadable) {
        Some(failure) => Err(failure.into()),
        None => Ok(Ownership::Free),
    }
}

fn look_for(claim: &Claim<'_>, path: &Path) -> Sighting {
    let pid = claim.pid.number().or_else(|| path.file_stem()?.to_str()?.parse().ok());
    let Some(pid) = pid.and_then(|pid| u32::try_from(pid).ok()) else { return Sighting::Gone };
    let ticks = claim.start_ticks.raw().trim_matches('"').parse::<u64>().ok().filter(|_| cfg!(target_os = "linux"));
    let is_the_one = |process: &Process| match (ticks, claim.started_at.number(), process.started_at()) {
        (Some(ticks), ..) => ticks == process.started,
        (None, Some(recorded), Some(started)) => {
            started <= Time::from_millis((recorded as i64).saturating_add(CLOCK_SLACK_MS))
        }
        _ => true,
    };
    let Some((machine, namespace)) = claim.domain.word().strip_prefix("linux:").and_then(|rest| rest.split_once(':'))
    else {
        return Process::find(pid).filter(is_the_one).map_or(Sighting::Gone, |_| Sighting::Running(pid));
    };
    let Some(own) = Process::namespace() else { return Sighting::OutOfSight };
    // A container has no machine id, or one of its own.
    let is_other_machine = !machine.is_empty() && !own.machine.is_empty() && machine != own.machine;
    if namespace == own.name && !is_other_machine {
        return Process::find(pid).filter(is_the_one).map_or(Sighting::Gone, |_| Sighting::Running(pid));
    }
    match Process::find_in_containers(pid).into_iter().find(is_the_one) {
        Some(process) => Sighting::Running(process.pid),
        None if own.sees_all && !is_other_machine => Sighting::Gone,
        None => Sighting::OutOfSight,
    }
}
