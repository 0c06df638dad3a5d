//! Kept records: what they hold, and that a later `keep` never loses it.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use threadline_core::Code;
use threadline_history::{Kept, Query};

use crate::home::*;

/// Users have records in this format, so the file must never be changed.
const VERSION_1: &str = include_str!("../fixtures/kept-v1.jsonl");

fn record(home: &Home) -> PathBuf {
    home.path(&format!(".threadline/records/claude-code/{}.jsonl", id(1)))
}

fn keep(home: &Home) -> Kept {
    home.history().keep(&Query::all()).unwrap()
}

#[test]
fn a_record_outlives_its_transcript_until_it_is_forgotten() {
    let home = Home::new();
    let path = home.claude(1, &chat(&["one", "two"]));
    assert_eq!(keep(&home).saved, [id(1)]);
    home.check("again", json!(keep(&home)), json!({"saved": [], "unchanged": 1}));
    assert!(home.history().is_kept(&home.history().session(&id(1)).unwrap()));
    fs::remove_file(path).unwrap();
    let row = json!({"title": "one", "turns": 2, "branch": "main", "sources": ["record"], "continuation": "continue"});
    home.check("row", home.rows(), json!([row]));
    assert!(home.brief(1).contains("> two"));
    home.history().forget(&id(1)).unwrap();
    assert_eq!(home.rows(), json!([]));
}

#[test]
fn forgetting_leaves_the_transcript() {
    let home = Home::new();
    let path = home.claude(1, &chat(&["one"]));
    keep(&home);
    home.history().forget("00000001").unwrap();
    assert!(path.exists() && !record(&home).exists());
    assert_eq!(home.history().forget(&id(1)).unwrap_err().code(), Code::Missing);
}

#[test]
fn a_later_keep_loses_no_turn() {
    let all = chat(&["one", "two", "three", "four"]);
    let cases: [(&str, Vec<Value>, usize); 6] = [
        ("grown", all.clone(), 4),
        ("emptied", vec![], 3),
        ("end lost", all[..2].to_vec(), 3),
        ("start lost", all[4..].to_vec(), 4),
        ("middle lost", [&all[..2], &[json!("\0\0")], &all[4..]].concat(), 4),
        ("reply lost", [&all[..1], &all[2..]].concat(), 4),
    ];
    for (case, later, count) in cases {
        let home = Home::new();
        home.claude(1, &all[..6]);
        keep(&home);
        let path = home.claude(1, &later);
        keep(&home);
        fs::remove_file(path).unwrap();
        let turns = ["one", "two", "three", "four"].map(|prompt| json!({"prompt": prompt, "reply": "ok"}));
        home.check(case, home.turns(1), json!(turns[..count]));
    }
}

#[test]
fn a_record_stands_in_only_for_a_transcript_that_has_lost_turns() {
    let (home, long) = (Home::new(), "word ".repeat(1000));
    let padding = vec![item("reasoning", json!({"encrypted_content": "A".repeat(Query::DEFAULT_SCAN_LIMIT as usize)}))];
    let base = home.archived(1, &[thread(1, &[&long]), padding].concat());
    home.codex(2, &[vec![based(2, 1, home.lines(&thread(1, &[&long])).len())], said(&["own"])].concat());
    keep(&home);
    assert!(home.turns(1)[0]["prompt"] == long, "a large archived thread was shown from its clipped record");
    fs::remove_file(base).unwrap();
    home.check("fork", home.turns(2), json!([{}, {"prompt": "own"}]));
}

#[test]
fn a_record_is_private_and_holds_no_credential_or_output() {
    let home = Home::new();
    let run = call(2, "Bash", json!({"command": format!("login {}", token())}));
    home.claude(1, &[user(1, token()), run, result(3, 2, "OUTPUT", false), reply(4, &token())]);
    keep(&home);
    let content = fs::read_to_string(record(&home)).unwrap();
    assert!(!content.contains(&noise(8)) && !content.contains("OUTPUT") && content.contains("login"), "{content}");
    #[cfg(unix)]
    for path in record(&home).ancestors().take(4) {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
    }
}

/// Two turns, each with a message on the way to a call, and then a last one.
fn working_turns() -> Vec<Value> {
    let turn = |from: u32, prompt: &str| {
        let on_the_way = reply(from + 1, "looking").with(json!({"message": {"stop_reason": "tool_use"}}));
        let run = call(from + 2, "Bash", json!({"command": prompt}));
        [
            user(from, prompt),
            on_the_way,
            run,
            result(from + 3, from + 2, "x", false),
            reply(from + 4, &format!("{prompt} done")),
        ]
    };
    [turn(1, "one"), turn(6, "two")].concat()
}

#[test]
fn losing_any_lines_makes_no_kept_turn_worse() {
    let all = working_turns();
    let turn = |prompt: &str| {
        let calls = json!([{"command": prompt, "status": "ok"}]);
        json!({"prompt": prompt, "reply": format!("{prompt} done"), "completed": true, "toolCalls": calls, "usage": {"output": 30}})
    };
    for (start, end) in (0..all.len()).flat_map(|start| (start + 1..=10).map(move |end| (start, end))) {
        let home = Home::new();
        home.claude(1, &all);
        keep(&home);
        let path = home.claude(1, &[&all[..start], &all[end..]].concat());
        keep(&home);
        fs::remove_file(path).unwrap();
        home.check((start, end), home.turns(1), json!([turn("one"), turn("two")]));
    }
}

#[test]
fn a_briefing_has_the_kept_turns_and_those_of_a_recreated_transcript() {
    let home = Home::new();
    home.claude(1, &working_turns());
    keep(&home);
    home.claude(1, &[user(50, "anew")]);
    let text = home.brief(1);
    assert!(text.contains("> two done") && text.contains("> anew") && text.contains("Turns: 3"), "{text}");
}

#[test]
fn a_record_gives_the_same_briefing_as_its_transcript() {
    let home = Home::new();
    let notes = [
        call(11, "ExitPlanMode", json!({"plan": "PLAN"})),
        call(12, "TodoWrite", json!({"todos": [{"content": "TASK", "status": "pending"}]})),
        user(13, "SUMMARY").with(json!({"isCompactSummary": true})),
        reply(14, "limit").with(json!({"isApiErrorMessage": true, "message": {"model": "<synthetic>"}})),
    ];
    let path = home.claude(1, &[&working_turns()[..], &notes].concat());
    let before = home.brief(1);
    keep(&home);
    fs::remove_file(path).unwrap();
    assert_eq!(
        home.brief(1).replace("- The source is a compact record, not the agent's own transcript.\n", ""),
        before
    );
}

#[test]
fn a_damaged_record_is_mended_while_the_transcript_is_there_and_reported_after() {
    let damages: [fn(&str) -> String; 5] = [
        |content| content[..content.len() - 20].into(),
        |content| content.lines().take(2).map(|line| format!("{line}\n")).collect(),
        |content| content.replace("two done", "two gone"),
        |content| content[1..].into(),
        |_| String::new(),
    ];
    for damage in damages {
        let home = Home::new();
        let path = home.claude(1, &working_turns());
        keep(&home);
        let intact = fs::read_to_string(record(&home)).unwrap();
        home.write(record(&home), damage(&intact));
        home.check(damage(&intact), json!(keep(&home)), json!({"saved": [id(1)], "findings": []}));
        assert_eq!(fs::read_to_string(record(&home)).unwrap(), intact);

        fs::remove_file(path).unwrap();
        home.write(record(&home), damage(&intact));
        home.check(
            damage(&intact),
            json!(keep(&home)),
            json!({"findings": [{"code": "damaged", "severity": "error"}]}),
        );
        assert_eq!(fs::read_to_string(record(&home)).unwrap(), damage(&intact));
    }
}

#[test]
fn a_record_of_a_newer_version_is_never_replaced() {
    let home = Home::new();
    home.claude(1, &chat(&["one"]));
    home.claude(2, &chat(&["two"]));
    home.write(record(&home), r#"{"version":3}"#);
    let kept = keep(&home);
    assert_eq!((codes(&kept.findings), kept.saved), (vec!["newer-format"], vec![id(2)]));
    assert_eq!(fs::read_to_string(record(&home)).unwrap(), r#"{"version":3}"#);
}

#[test]
fn a_record_of_version_1_loses_nothing_when_it_is_brought_up_to_date() {
    let home = Home::new();
    home.write(record(&home), VERSION_1);
    let mut turns = home.turns(1);
    let path = home.claude(1, &[user(50, "anew")]);
    keep(&home);
    fs::remove_file(path).unwrap();
    turns.as_array_mut().unwrap().push(json!({"prompt": "anew"}));
    home.check("turns", home.turns(1), turns);
    assert!(fs::read_to_string(record(&home)).unwrap().starts_with(r#"{"version":2,"#));
}

#[test]
fn a_record_of_version_1_always_opens() {
    let home = Home::new();
    home.write(record(&home), VERSION_1);
    let calls = json!([{"files": [{"path": "/home/dev/shop/cart.js", "action": "edit"}]}, {"command": "npm test", "isError": true}]);
    let turns = json!([{"prompt": "Fix the basket", "reply": "Done.", "toolCalls": calls}, {"discarded": true}, {"prompt": "Ship it"}]);
    let session = json!({"title": "Fix the basket", "cwd": "/home/dev/shop", "turns": 2, "lastActiveAt": at(9)});
    let transcript = json!(home.history().transcript(&id(1)).unwrap());
    home.check("v1", transcript, json!({"session": session, "turns": turns, "findings": []}));
}

#[test]
fn a_record_that_cannot_be_read_can_be_forgotten() {
    let home = Home::new();
    home.write(record(&home), "{");
    home.history().forget(&id(1)).unwrap();
    assert!(!record(&home).exists());
}

#[test]
fn the_hosts_copy_of_a_kept_turn_is_not_a_second_turn() {
    let home = Home::new();
    let path = home.claude(1, &chat(&["one", "again"]));
    keep(&home);
    fs::remove_file(path).unwrap();
    let log = [(2, "one"), (4, "again"), (900, "again")];
    let log = log.map(|(second, text)| logged(second, 1, "prompt.submitted", json!({"prompt": text})));
    let log = home.jsonl(".sapiom/harness/events.ndjson", &log);
    keep(&home);
    fs::remove_file(log).unwrap();
    home.check(
        "turns",
        home.turns(1),
        json!([{"prompt": "one", "reply": "ok"}, {"reply": "ok"}, {"promptAt": at(900)}]),
    );
}
