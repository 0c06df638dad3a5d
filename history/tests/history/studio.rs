//! The union of the agents' stores with Agent Studio's registry, event log and archive.

use serde_json::{Value, json};
use threadline_history::{Query, RegistryRow};

use crate::home::*;

const LOG: &str = ".sapiom/harness/events.ndjson";

fn turn(second: u32, number: u32, prompt: &str) -> Vec<Value> {
    vec![
        logged(second, number, "session.start", json!({"cwd": "$APP"})),
        logged(second, number, "prompt.submitted", json!({"prompt": prompt})),
        logged(second + 1, number, "turn.completed", json!({"assistantText": "ok"})),
    ]
}

fn archive(home: &Home, count: u32, turns: &[(u32, &str)]) {
    let turn = |(second, prompt): &(u32, &str)| json!({"prompt": prompt, "promptAt": at(*second), "toolCalls": []});
    let record = json!({"harnessSessionId": "tab", "mergedSessionIds": ["tab"], "agentSessionId": id(1), "cwd": "$APP",
        "harness": "claude-code", "archivedAt": at(99), "turnCount": count, "turns": turns.iter().map(turn).collect::<Value>()});
    home.jsonl(".sapiom/harness/records/tab.json", &[record]);
}

#[test]
fn a_registry_row_and_a_transcript_make_one_row() {
    let home = Home::new();
    home.claude(1, &chat(&["one"]));
    home.registry(&[row("old", 1), row("tab", 1).with(json!({"boundWorkflowPath": "$APP/triage"}))]);
    let merged = json!({"title": "one", "branch": "main", "hostSessionId": "tab", "binding": "$APP/triage",
        "sources": ["native", "registry"], "continuation": "resume"});
    home.check("merged", home.rows(), json!([merged]));
    assert_eq!(home.history().session("tab").unwrap().id, id(1));
}

#[test]
fn a_registry_row_alone_is_listed_if_it_names_a_conversation() {
    let nothing =
        json!({"title": null, "turns": null, "lastActiveAt": at(50), "continuation": "none", "reason": "missing"});
    let cases = [
        (json!({}), json!([nothing])),
        (json!({"title": "Adopted"}), json!([{"title": "Adopted"}])),
        (json!({"title": id(1)}), json!([{"title": null}])),
        (json!({"agentSessionId": null}), json!([])),
        (json!({"harness": "another"}), json!([])),
        (json!({"cwd": "$HOME/other"}), json!([])),
        (json!({"boundWorkflowPath": "$APP-2/triage"}), json!([{"binding": null}])),
        (json!({"boundWorkflowPath": "$APP/../triage"}), json!([{"binding": null}])),
    ];
    for (fields, expected) in cases {
        let home = Home::new();
        home.registry(&[row("tab", 1).with(fields.clone())]);
        home.check(fields, home.rows(), expected);
    }
}

#[test]
fn the_transcript_decides_the_directory() {
    let home = Home::new();
    home.claude_in("$HOME/new", 1, &chat(&["one"]));
    home.registry(&[row("tab", 1).with(json!({"boundWorkflowPath": "$APP/triage"}))]);
    home.check("old", home.rows(), json!([]));
    home.check("new", home.rows_in("new"), json!([{"hostSessionId": "tab", "binding": null}]));
}

#[test]
fn live_rows_replace_the_file() {
    let home = Home::new();
    home.registry(&[row("stale", 1)]);
    let live: RegistryRow = serde_json::from_str(&home.lines(&[row("live", 2)])).unwrap();
    let listing = home.history().with_registry(vec![live]).list(&Query::all()).unwrap();
    home.check("live", json!(listing.sessions), json!([{"id": id(2), "hostSessionId": "live"}]));
}

#[test]
fn a_broken_source_hides_no_other() {
    let home = Home::new();
    home.claude(1, &chat(&["one"]));
    home.write(".sapiom/harness/records/x.json", "{");
    home.registry(&[json!(7), row("tab", 2)]);
    let damaged = json!([{"code": "damaged"}, {"code": "damaged"}]);
    home.check("a row", home.list(Query::all()), json!({"sessions": [{}, {}], "findings": damaged}));
    home.write(".sapiom/harness/sessions.json", "[{");
    home.check("the file", home.list(Query::all()), json!({"sessions": [{"id": id(1)}], "findings": damaged}));
}

#[test]
fn the_log_keeps_a_tabs_conversations_apart_and_skips_the_interfaces_lines() {
    let home = Home::new();
    let noted = logged(3, 1, "prompt.submitted", json!({"surface": "ui"})).with(json!({"agentSessionId": null}));
    home.jsonl(LOG, &[turn(1, 1, "one"), vec![noted], turn(5, 2, "after clear")].concat());
    let row = |title| json!({"title": title, "turns": 1, "sources": ["record"], "continuation": "continue"});
    home.check("rows", home.rows(), json!([row("after clear"), row("one")]));
    home.check("turns", home.turns(1), json!([{"prompt": "one", "reply": "ok", "completed": true}]));
}

#[test]
fn the_archive_supplies_what_the_log_has_lost() {
    let home = Home::new();
    archive(&home, 5, &[(1, "one"), (5, "two")]);
    home.check("alone", home.rows(), json!([{"title": "one", "turns": 5}]));
    home.jsonl(LOG, &[turn(5, 1, "two"), turn(9, 1, "three")].concat());
    home.check("rows", home.rows(), json!([{"title": "one", "turns": 6}]));
    home.check("turns", home.turns(1), json!([{"prompt": "one"}, {"prompt": "two"}, {"prompt": "three"}]));
    assert!(home.brief(1).contains("3 earlier turns are left out"));
}

#[test]
fn a_capped_input_still_names_its_file() {
    let home = Home::new();
    let capped =
        json!({"toolName": "Write", "toolInput": "{\"file_path\":\"big.rs\",\"content\":\"a\\…[truncated 9 chars]"});
    home.jsonl(LOG, &[turn(1, 1, "one"), vec![logged(3, 1, "tool.call", capped)]].concat());
    home.check("call", home.turns(1), json!([{"toolCalls": [{"files": [{"path": "big.rs"}]}]}]));
}
