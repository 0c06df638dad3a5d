//! Codex's rollouts in each generation, and the hints beside them.

use std::{fs, path::Path};

use rusqlite::Connection;
use serde_json::{Value, json};
use threadline_history::Query;

use crate::home::*;

pub(crate) fn compress(path: &Path) -> std::path::PathBuf {
    let packed = path.with_extension("jsonl.zst");
    fs::write(&packed, zstd::encode_all(&*fs::read(path).unwrap(), 1).unwrap()).unwrap();
    packed
}

/// A state database with one thread. It has a log for as long as the connection is open.
pub(crate) fn database(home: &Home, number: u32, rollout: &Path, cwd: &str) -> Connection {
    let database = Connection::open(home.path(".codex/state_5.sqlite")).unwrap();
    let schema =
        "PRAGMA journal_mode = WAL; CREATE TABLE threads (id TEXT PRIMARY KEY, rollout_path, cwd, cli_version)";
    database.execute_batch(schema).unwrap();
    let row = [id(number), rollout.display().to_string(), home.path(cwd).display().to_string()];
    database.execute("INSERT INTO threads VALUES (?, ?, ?, '0.177.4')", row).unwrap();
    database
}

pub(crate) fn bare(number: u32) -> Vec<Value> {
    let said = |role, text| message(role, text)["payload"].take();
    vec![
        json!({"id": id(number), "timestamp": at(1), "git": {"branch": "main"}}),
        json!({"record_type": "state"}),
        said("user", "<environment_context>\n<cwd>$APP</cwd>\n</environment_context>"),
        said("user", "one"),
        said("assistant", "ok"),
    ]
}

#[test]
fn each_generation_gives_one_turn_for_one_prompt() {
    let text = |text| json!({"content": [{"type": "text", "text": text}]});
    let paginated = vec![
        meta(1, json!({"history_mode": "paginated"})),
        message("user", "one"),
        completed("UserMessage", text("one")),
        completed("AgentMessage", text("ok")),
        message("assistant", "ok"),
    ];
    let before = |extra: Vec<Value>| [thread(1, &[]), extra, said(&["one"])].concat();
    let context = event("user_message", json!({"message": "<environment_context>", "kind": "environment_context"}));
    let cut = message("user", "one").to_string().split_once(r#","timestamp""#).map(|(start, _)| start.to_owned());
    let cases = [
        ("bare", bare(1), json!("unsupported-format")),
        ("legacy", thread(1, &["one"]), json!(null)),
        ("paginated", paginated, json!(null)),
        (
            "instructions",
            before(vec![message("user", "# AGENTS.md instructions"), message("developer", "x")]),
            json!(null),
        ),
        ("context as an event", before(vec![context]), json!(null)),
        ("late prompt", before(vec![event("token_count", json!({"info": null})); 900]), json!(null)),
        ("inside of a cut record", before(cut.map(Value::from).into_iter().collect()), json!(null)),
    ];
    for (case, records, reason) in cases {
        let home = Home::new();
        home.codex(1, &records);
        let row =
            json!({"id": id(1), "agent": "codex", "title": "one", "cwd": "$APP", "branch": "main", "reason": reason});
        home.check(case, home.list(Query::all().scan_limit(0))["sessions"].take(), json!([row]));
        home.check(case, home.rows(), json!([row.with(json!({"turns": 1}))]));
        home.check(case, home.turns(1), json!([{"prompt": "one", "reply": "ok"}]));
    }
}

#[test]
fn a_compressed_rollout_is_read_and_a_plain_one_wins() {
    let home = Home::new();
    let plain = home.codex(1, &thread(1, &["one"]));
    let packed = compress(&plain);
    home.codex(1, &thread(1, &["one", "one"]));
    home.check("both", home.rows(), json!([{"turns": 2, "path": plain}]));
    fs::remove_file(plain).unwrap();
    home.check("packed", home.rows(), json!([{"turns": 1, "path": packed, "continuation": "resume"}]));
}

#[test]
fn archived_threads_are_listed_and_subagents_are_not() {
    let home = Home::new();
    home.archived(1, &thread(1, &["one"]));
    home.codex(2, &[vec![spawned(2, 1)], said(&["task"])].concat());
    home.codex(3, &thread(3, &[]));
    home.check("rows", home.rows(), json!([{"id": id(1), "continuation": "continue", "reason": "archived"}]));
}

#[test]
fn the_last_name_wins_and_a_blank_one_clears_it() {
    for (names, title) in [(["Old", "New"], "New"), (["Old", " "], "one")] {
        let home = Home::new();
        home.codex(1, &thread(1, &["one"]));
        home.jsonl(".codex/session_index.jsonl", &names.map(|name| json!({"id": id(1), "thread_name": name})));
        home.check(names, home.rows(), json!([{"title": title}]));
    }
}

#[test]
fn forks_and_reverts_inherit_only_the_start_of_their_base() {
    let home = Home::new();
    let len = home.lines(&thread(1, &["one"])).len();
    home.codex(1, &thread(1, &["one", "undone"]));
    let revert = [vec![based(1, 1, len)], said(&["redone"])].concat();
    let path = home.jsonl(rollout(1, &format!("_{}", id(9))), &revert);
    home.codex(2, &[vec![based(2, 9, home.lines(&revert).len())], said(&["forked"])].concat());
    let row = |turns| json!({"title": "one", "turns": turns, "continuation": "resume"});
    home.check("rows", home.rows(), json!([row(2).with(json!({"path": path})), row(3)]));
    home.check("fork", home.turns(2), json!([{"prompt": "one"}, {"prompt": "redone"}, {"prompt": "forked"}]));
}

#[test]
fn each_fork_of_a_long_chain_inherits_all_of_it() {
    const FORKS: u32 = 5000;
    let home = Home::new();
    let root = home.codex(1, &thread(1, &["first"]));
    let mut len = root.metadata().unwrap().len();
    for number in 2..=FORKS {
        let fork = home.codex(number, &[based(number, number - 1, len as usize), asked("more")]);
        len = fork.metadata().unwrap().len();
    }
    let sessions = home.history().list(&Query::all()).unwrap().sessions;
    let mut turns: Vec<_> = sessions.iter().filter_map(|session| session.turns).collect();
    turns.sort_unstable();
    assert!(turns.into_iter().eq(1..=FORKS));
    assert!(sessions.iter().all(|session| session.title.as_deref() == Some("first")));
    assert_eq!(home.history().transcript(&id(FORKS)).unwrap().turns.len(), FORKS as usize);

    fs::remove_file(root).unwrap();
    let sessions = home.history().list(&Query::all()).unwrap().sessions;
    assert!(sessions.iter().all(|session| json!(session.reason) == "base-missing" && session.turns.is_none()));
}

#[test]
fn a_thread_belongs_where_it_last_ran() {
    let home = Home::new();
    home.codex(
        1,
        &[thread(1, &["one"]), vec![line("turn_context", json!({"cwd": "$HOME/new"}))], said(&["two"])].concat(),
    );
    home.check("old", home.rows(), json!([]));
    home.check("new", home.rows_in("new"), json!([{"cwd": "$HOME/new"}]));
}

#[test]
fn the_database_is_a_hint_that_is_never_written() {
    let home = Home::new();
    let known = home.codex(1, &thread(1, &["moved"]));
    home.codex(2, &thread(2, &["has no row"]));
    let live = database(&home, 1, &known, "new");
    home.check("in its log", home.rows_in("new"), json!([{"id": id(1)}]));
    drop(live);
    let before = home.snapshot();
    home.check("moved", home.rows_in("new"), json!([{"id": id(1)}]));
    home.check("no row", home.rows(), json!([{"id": id(2), "continuation": "resume"}]));
    assert!(home.history().verify(&id(2), None).unwrap().resumable);
    assert!(home.snapshot() == before);
    fs::remove_file(known).unwrap();
    home.check("no file", home.rows_in("new"), json!([]));
    home.write(".codex/state_5.sqlite", "not a database");
    home.check("garbage", home.list(Query::all()), json!({"sessions": [{"id": id(2)}], "findings": []}));
}
