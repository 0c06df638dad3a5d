//! What homes and forks repeat is given once, and what only looks alike is not lost.

use serde_json::{Value, json};
use threadline_audit::GroupBy;

use crate::{audit, audit_of, each, home::*, rows};

#[test]
fn a_copied_home_adds_only_what_is_new() {
    let (old, new) = (Home::new(), Home::new());
    let records = [user(1, token()), call(2, "Write", json!({"file_path": "a"})), user(3, "later"), reply(4, "ok")];
    for (home, len) in [(&old, 2), (&new, 4)] {
        home.claude(1, &records[..len]);
        home.codex(2, &[thread(2, &["codex"]), vec![counted(100, 100)]].concat());
        home.jsonl(".codex/history.jsonl", &[json!({"session_id": id(9), "ts": 1, "text": "lost"})]);
    }
    let both = audit_of(&[&old, &new], json!({})).unwrap();
    let tables = [
        rows(both.sessions()),
        rows(both.prompts()),
        rows(both.tool_calls()),
        rows(both.files()),
        rows(both.secrets()),
    ];
    assert_eq!(tables.each_ref().map(|table| table.as_array().unwrap().len()), [2, 4, 1, 1, 1]);
    old.check("fuller", tables[0][1].clone(), json!({"home": "h1", "turns": 2}));
    let usage = both.usage(GroupBy::Day).unwrap();
    assert_eq!((usage.total.output, usage.coverage.copies), (120, 2));
}

#[test]
fn a_fork_may_say_again_what_its_parent_said() {
    let restamped =
        |records: Vec<Value>| records.into_iter().map(|it| it.with(json!({"timestamp": at(200)}))).collect();
    for is_paginated in [false, true] {
        let (home, parent) = (Home::new(), thread(1, &["go on", "go on"]));
        home.codex(1, &parent);
        let start = match is_paginated {
            true => vec![based(2, 1, home.lines(&parent).len())],
            false => [vec![meta(2, json!({"forked_from_id": id(1)}))], restamped(parent)].concat(),
        };
        home.codex(2, &[start, restamped(said(&["go on"]))].concat());
        home.check(is_paginated, rows(audit(&home).prompts()), each("id", &[&id(1), &id(1), &id(2)]));
    }
}

#[test]
fn a_fork_of_a_deleted_thread_keeps_what_it_copied() {
    let home = Home::new();
    home.codex(2, &[vec![meta(2, json!({"forked_from_id": id(1)}))], thread(1, &["a"]), said(&["b"])].concat());
    home.check("rows", rows(audit(&home).prompts()), each("text", &["a", "b"]));
}

#[test]
fn the_same_words_in_two_conversations_are_two_rows() {
    let home = Home::new();
    for number in [1, 2] {
        home.claude(number, &[user(1, "same").with(json!({"uuid": id(number)}))]);
        home.codex(number + 2, &thread(number + 2, &["same"]));
    }
    home.check("rows", rows(audit(&home).prompts()), each("text", &["same"; 4]));
}

#[test]
fn a_cycle_of_parents_ends() {
    let home = Home::new();
    home.codex(1, &[spawned(1, 2), counted(1, 1)]);
    home.codex(2, &[spawned(2, 1), counted(2, 2)]);
    assert_eq!(audit(&home).usage(GroupBy::Session).unwrap().total.output, 3);
}

#[test]
fn a_claude_fork_that_gives_its_copies_new_times_repeats_nothing() {
    let home = Home::new();
    let inherited = [user(1, "before"), call(2, "Bash", json!({"command": "ls"}))];
    home.claude(1, &inherited);
    home.claude(2, &inherited.map(|record| record.with(json!({"timestamp": at(30)}))));
    home.check("prompts", rows(audit(&home).prompts()), json!([{"id": id(1)}]));
    home.check("calls", rows(audit(&home).tool_calls()), json!([{"id": id(1)}]));
}
