//! Who counts as having a conversation open.

use std::fs::File;

use serde_json::{Value, json};
use threadline_core::{Process, Time};

use crate::home::*;

/// The codes of a verification's findings: its refusal first, if there is one.
fn verdict(home: &Home) -> (bool, Vec<&'static str>) {
    let verification = home.history().verify(&id(1), None).unwrap();
    (verification.resumable, codes(&verification.findings))
}

#[test]
fn codexs_daemon_is_an_owner_only_during_a_turn() {
    let own = std::process::id();
    let cases = [
        (own, vec![], (true, vec!["held-by-daemon"])),
        (own, vec![event("task_started", json!({}))], (false, vec!["in-use"])),
        (own + 1, vec![], (false, vec!["in-use"])),
    ];
    for (daemon, more, expected) in cases {
        let home = Home::new();
        home.codex(1, &[thread(1, &["a"]), more].concat());
        home.jsonl(".codex/app-server-daemon/daemon.pid", &[json!({"pid": daemon})]);
        let lock = File::open(home.write(format!(".codex/thread-writer-locks/{}.lock", id(1)), "")).unwrap();
        lock.lock().unwrap();
        assert_eq!(verdict(&home), expected);
    }
}

#[test]
fn a_pid_counts_only_with_its_start_and_its_namespace() {
    let own = Process::find(std::process::id()).unwrap();
    let namespace = Process::namespace().unwrap();
    let here = format!("linux:{}:{}", namespace.machine, namespace.name);
    let cases: [(Value, bool); 6] = [
        (json!({"pidDomain": here, "procStart": own.started.to_string()}), false),
        (json!({"pidDomain": here, "procStart": (own.started + 1).to_string()}), true),
        (json!({"startedAt": Time::now().as_millis()}), false),
        (json!({"startedAt": 1000}), true),
        // This process has the pid, but not in that namespace. Only the root namespace can see that nothing else does.
        (json!({"pidDomain": "linux::pid:[1]", "procStart": own.started.to_string()}), namespace.sees_all),
        (json!({"pidDomain": "linux::pid:[1]", "pid": u32::MAX}), namespace.sees_all),
    ];
    for (claim, is_free) in cases {
        let home = Home::new();
        home.claude(1, &chat(&["a"]));
        home.jsonl(".claude/sessions/1.json", &[json!({"pid": own.pid, "sessionId": id(1)}).with(claim.clone())]);
        assert_eq!(verdict(&home).0, is_free, "{claim}");
    }
}
