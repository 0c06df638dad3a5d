//! Which process has a thread open. It holds a lock on `thread-writer-locks/<id>.lock`, a file that outlives a crash.
//!
//! By default that process is Codex's daemon, which keeps the lock for about a minute after the terminal has closed.

use std::path::Path;

use threadline_core::{
    Agent, Code, Finding, IoContext, Lock, Process, Progress, Result, file,
    jsonl::{Json, LinesBack},
    text,
};

use super::{fields::Line, rollouts};
use crate::{
    agents::Ownership,
    read::{Input, MAX_WINDOW},
};

/// The files in `app-server-daemon` that name the daemon's processes.
const PID_FILES: &[&str] = &["daemon.pid", "app-server.pid", "daemon-updater.pid", "app-server-updater.pid"];
const MAX_PID_FILE: u64 = 1 << 20;

pub(super) fn find(root: &Path, id: &str) -> Result<Ownership> {
    let lock = root.join("thread-writer-locks").join(format!("{id}.lock"));
    if !Lock::is_held(&lock)? {
        return Ok(Ownership::Free);
    }
    let in_use = |message: &str, remedy: &str| Finding::new(Code::InUse, message).with_path(&lock).with_remedy(remedy);
    if !is_held_by_daemon(root, &lock) {
        return Ok(Ownership::InUse(in_use("a Codex process has it open", "Switch to that Codex, or close it.")));
    }
    if is_in_turn(root, id)? {
        let remedy = format!("Wait for the turn to end, or run `codex resume {id}` to watch or interrupt it.");
        return Ok(Ownership::InUse(in_use("Codex's background server is working on a turn", &remedy)));
    }
    let message =
        "Codex's background server is idle and still has it loaded, so only a plain `codex resume` can open it";
    Ok(Ownership::Idle(Finding::new(Code::HeldByDaemon, message).with_path(&lock)))
}

fn is_held_by_daemon(root: &Path, lock: &Path) -> bool {
    let pid_in = |name: &&str| {
        let bytes = file::read(&root.join("app-server-daemon").join(name), MAX_PID_FILE).ok()?;
        u32::try_from(Json::of(&text::of_file(&bytes)).get("pid").number()?).ok()
    };
    let daemon: Vec<u32> = PID_FILES.iter().filter_map(pid_in).collect();
    if daemon.is_empty() {
        return false;
    }
    let holders = Process::possible_lock_holders(lock, Agent::Codex.program());
    !holders.is_empty() && holders.iter().all(|pid| daemon.contains(pid))
}

/// Whether the thread's latest turn may still be running. It is, unless its end is recorded.
fn is_in_turn(root: &Path, id: &str) -> Result<bool> {
    let rollouts = rollouts::find(root, &|_| true, &mut Vec::new());
    let Some(current) = rollouts.iter().rfind(|rollout| rollout.file.id == id) else { return Ok(true) };
    let mut input = Input::open(current.path(), &Progress::default())?;
    let len = input.len()?;
    let mut lines = LinesBack::new(len.saturating_sub(MAX_WINDOW)..len);
    while let Some(line) = lines.next(&mut input, 0).reading(current.path())? {
        let text = text::lossy(line.bytes);
        let line: Line<'_> = Json::fields_of(&text);
        match (line.kind.word(), line.payload.unwrap_or_default().kind.word()) {
            ("event_msg", "task_complete" | "turn_aborted") | ("session_meta", _) => return Ok(false),
            ("event_msg", "task_started" | "user_message") => return Ok(true),
            _ => {}
        }
    }
    Ok(true)
}
