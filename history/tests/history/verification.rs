//! Each reason for which a conversation cannot be resumed.

use std::fs;

use serde_json::{Value, json};

use crate::{
    codex_listing::{bare, compress, database},
    home::*,
};

type Case = (&'static str, fn(&Home));

/// Conversation 1 gets `reason` in each case, and its row agrees.
fn check(reason: Option<&str>, cases: &[Case]) {
    for (case, arrange) in cases {
        let home = Home::new();
        arrange(&home);
        let verdict = home.history().verify(&id(1), Some(&home.path("$APP"))).unwrap();
        home.check(case, json!(verdict), json!({"resumable": reason.is_none(), "reason": reason}));
        if let Some(reason) = reason {
            assert!(verdict.findings[0].code.as_str() == reason && !verdict.findings[0].remedy.is_empty(), "{case}");
        }
        for row in home.rows().as_array().unwrap().iter().filter(|row| row["id"] == id(1)) {
            assert_eq!(row["reason"], json!(reason.filter(|reason| *reason != "in-use")), "{case}");
        }
    }
}

fn after(head: Value) -> Vec<Value> {
    [vec![head], said(&["a"])].concat()
}

fn with_bad_utf8(home: &Home, mode: &str) {
    let lines = home.lines(&after(meta(1, json!({"history_mode": mode}))));
    home.write(rollout(1, ""), [lines.as_bytes(), b"{\"type\":\"compacted\",\"x\":\"\xff\"}\n"].concat());
}

#[test]
fn what_the_agent_would_load_is_resumable() {
    check(
        None,
        &[
            ("claude", |home| drop(home.claude(1, &chat(&["a"])))),
            ("bad lines", |home| drop(home.claude(1, &[json!("null"), user(1, "a"), json!("\0\0"), json!("{\"cu")]))),
            ("glued", |home| drop(home.claude(1, &[format!("{}{}", user(1, "a"), reply(2, "b")).into()]))),
            ("no parent", |home| drop(home.claude(1, &[user(7, "a")]))),
            ("codex", |home| drop(home.codex(1, &thread(1, &["a"])))),
            ("garbage later", |home| drop(home.codex(1, &[thread(1, &["a"]), vec![json!("oops")]].concat()))),
            ("paginated with bad bytes", |home| with_bad_utf8(home, "paginated")),
            ("archived base", |home| {
                let len = fs::read(home.archived(2, &thread(2, &["a"]))).unwrap().len();
                home.codex(1, &[based(1, 2, len)]);
            }),
            ("lock file alone", |home| {
                home.codex(1, &thread(1, &["a"]));
                home.write(format!(".codex/thread-writer-locks/{}.lock", id(1)), "");
            }),
            ("dead owner", |home| {
                home.claude(1, &chat(&["a"]));
                home.jsonl(".claude/sessions/1.json", &[json!({"sessionId": id(1), "pid": i32::MAX})]);
            }),
        ],
    );
}

#[test]
fn missing() {
    let elsewhere = |home: &Home| {
        home.codex(1, &thread(1, &["a"]));
        database(home, 1, &home.path("old/rollout.jsonl"), "$APP");
    };
    check(
        Some("missing"),
        &[
            ("nothing", |_| {}),
            ("registry only", |home| drop(home.registry(&[row("tab", 1)]))),
            ("moved file", elsewhere),
        ],
    );
}

#[test]
fn empty() {
    check(
        Some("empty"),
        &[
            ("no bytes", |home| drop(home.claude(1, &[]))),
            ("bookkeeping", |home| drop(home.claude(1, &[named("x")]))),
            ("no rollout bytes", |home| drop(home.codex(1, &[]))),
            ("only a head", |home| drop(home.codex(1, &thread(1, &[])))),
        ],
    );
}

#[test]
fn damaged() {
    check(
        Some("damaged"),
        &[
            ("garbage", |home| drop(home.claude(1, &[json!("oops")]))),
            ("behind NULs", |home| drop(home.claude(1, &[format!("\0\0{}", user(1, "a")).into()]))),
            ("cut head", |home| drop(home.codex(1, &after(json!("{\"type\":\"session_meta\",\"pay"))))),
            ("garbage first", |home| drop(home.codex(1, &[vec![json!("oops")], thread(1, &["a"])].concat()))),
            ("mark", |home| drop(home.codex(1, &after(format!("\u{feff}{}", meta(1, json!({}))).into())))),
            ("other id", |home| drop(home.codex(1, &thread(2, &["a"])))),
            ("no directory", |home| drop(home.codex(1, &after(meta(1, json!({"cwd": null})))))),
            ("legacy with bad bytes", |home| with_bad_utf8(home, "legacy")),
            ("cut frame", |home| {
                let plain = home.codex(1, &thread(1, &["a"]));
                let packed = compress(&plain);
                fs::remove_file(plain).unwrap();
                fs::write(&packed, &fs::read(&packed).unwrap()[..60]).unwrap();
            }),
        ],
    );
}

#[test]
fn unreadable() {
    check(Some("unreadable"), &[("a folder", |home| drop(home.folder(&rollout(1, ""))))]);
}

#[test]
fn other_directory_says_where_unless_that_is_gone() {
    check(Some("directory-missing"), &[("gone", |home| drop(home.claude_in("$HOME/gone", 1, &chat(&["a"]))))]);
    let home = Home::new();
    home.claude(1, &chat(&["a"]));
    let verdict = |cwd| json!(home.history().verify(&id(1), Some(&home.folder(cwd))).unwrap());
    home.check("below", verdict("$APP/sub"), json!({"reason": "other-directory", "resumeIn": "$APP"}));
    fs::remove_dir_all(home.path("$APP")).unwrap();
    home.check("gone", home.rows(), json!([{"continuation": "continue", "reason": "directory-missing"}]));
}

#[test]
fn archived_subagent_and_unsupported() {
    check(Some("archived"), &[("codex", |home| drop(home.archived(1, &thread(1, &["a"]))))]);
    check(
        Some("subagent"),
        &[
            ("claude", |home| drop(home.claude(1, &[user(1, "a").with(json!({"isSidechain": true}))]))),
            ("codex", |home| drop(home.codex(1, &after(spawned(1, 2))))),
        ],
    );
    check(
        Some("unsupported-format"),
        &[
            ("bare", |home| drop(home.codex(1, &bare(1)))),
            ("future", |home| drop(home.codex(1, &after(meta(1, json!({"history_mode": "sharded"})))))),
        ],
    );
}

#[test]
fn base_missing() {
    check(
        Some("base-missing"),
        &[
            ("gone", |home| drop(home.codex(1, &after(based(1, 2, 10))))),
            ("short", |home| drop([home.codex(2, &thread(2, &["a"])), home.codex(1, &after(based(1, 2, 1 << 30)))])),
            ("itself", |home| drop(home.codex(1, &after(based(1, 1, 400))))),
            ("cycle", |home| drop([home.codex(1, &after(based(1, 2, 600))), home.codex(2, &after(based(2, 1, 600)))])),
        ],
    );
}

#[cfg(unix)]
#[test]
fn in_use() {
    let open = |home: &Home| {
        home.claude(1, &chat(&["a"]));
        home.jsonl(format!(".claude/sessions/{}.json", std::process::id()), &[json!({"sessionId": id(1)})]);
    };
    check(Some("in-use"), &[("claude", open)]);
    let home = Home::new();
    home.codex(1, &thread(1, &["a"]));
    let lock = fs::File::open(home.write(format!(".codex/thread-writer-locks/{}.lock", id(1)), "")).unwrap();
    lock.lock().unwrap();
    home.check("codex", json!(home.history().verify(&id(1), None).unwrap()), json!({"reason": "in-use"}));
}

#[test]
fn invalid_id() {
    let home = Home::new();
    home.jsonl(home.project("$APP").join("notes.jsonl"), &chat(&["a"]));
    for id in ["", "../x", "a/b", "--help", "a b", "a\0", "notes", &"a".repeat(300)] {
        home.check(id, json!(home.history().verify(id, None).unwrap()), json!({"reason": "invalid-id"}));
    }
}

#[test]
fn evidence_notices_a_change() {
    let home = Home::new();
    home.claude(1, &chat(&["a"]));
    let evidence = home.history().verify(&id(1), None).unwrap().evidence;
    assert!(evidence.is_current());
    home.claude(1, &[]);
    assert!(!evidence.is_current());
}
