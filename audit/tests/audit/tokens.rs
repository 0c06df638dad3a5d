//! Whose tokens they are, and that each response counts once.

use serde_json::{Value, json};
use threadline_audit::GroupBy;

use crate::{audit, each, home::*, rows};

/// The output tokens of each group.
fn output_by(home: &Home, by: GroupBy) -> Value {
    audit(home).usage(by).unwrap().rows.into_iter().map(|row| (row.key, row.tokens.output)).collect()
}

fn subagent(home: &Home, records: &[Value]) {
    let own = |record: &Value| record.clone().with(json!({"isSidechain": true, "sessionId": id(1)}));
    let path = home.project("$APP").join(id(1)).join("subagents/agent-a1.jsonl");
    home.jsonl(path, &records.iter().map(own).collect::<Vec<_>>());
}

#[test]
fn a_recorded_advisor_counts_under_its_own_model() {
    let home = Home::new();
    home.recorded("claude-advisor");
    assert_eq!(output_by(&home, GroupBy::Model), json!({"claude-opus-4-6": 2000, "claude-sonnet-5-6": 30}));
}

#[test]
fn reviews_and_guardians_count_toward_their_parent() {
    let home = Home::new();
    home.recorded("codex-review");
    assert_eq!(output_by(&home, GroupBy::Session), json!({"01a2e1e1-9cad-7ce1-9f09-c06e3cfcb7cd": 30}));

    let home = Home::new();
    home.codex(1, &[meta(1, json!({})), counted(100, 100)]);
    home.codex(
        2,
        &[meta(2, json!({"session_id": id(1), "source": {"subagent": {"other": "guardian"}}})), counted(3, 3)],
    );
    assert_eq!(output_by(&home, GroupBy::Session), json!({id(1): 103}));
}

#[test]
fn an_old_review_counts_once_with_or_without_its_own_file() {
    let review = [event("entered_review_mode", json!({})), counted(7, 7), event("exited_review_mode", json!({}))];
    let home = Home::new();
    home.codex(1, &[&[meta(1, json!({})), counted(100, 100)], &review[..], &[counted(100, 100)]].concat());
    assert_eq!(output_by(&home, GroupBy::Session), json!({id(1): 107}));
    home.codex(2, &[meta(2, json!({"source": {"subagent": "review"}})), counted(7, 7)]);
    assert_eq!(output_by(&home, GroupBy::Session), json!({id(1): 107}));
}

#[test]
fn a_subagent_counts_once_from_its_own_file_or_from_progress_records() {
    let work = [call(11, "Bash", json!({"command": "make"})), result(12, 11, "no", true), reply(13, "done")];
    let home = Home::new();
    home.claude(1, &[user(1, "a"), progress(2, work[0].clone()), progress(3, work[0].clone())]);
    assert_eq!(output_by(&home, GroupBy::Session), json!({id(1): 10}));
    home.check("echo", rows(audit(&home).tool_calls()), json!([{"subagent": true, "status": "unknown"}]));
    subagent(&home, &work);
    assert_eq!(output_by(&home, GroupBy::Session), json!({id(1): 20}));
    home.check("own file", rows(audit(&home).tool_calls()), each("status", &["error"]));
}

#[test]
fn a_relay_that_repeats_one_id_loses_no_response() {
    let relayed = |record: Value| record.with(json!({"message": {"id": "same"}}));
    let turn = |from| {
        let parallel = [
            call(from + 1, "Read", json!({})),
            result(from + 2, from + 1, "x", false),
            call(from + 3, "Read", json!({})),
        ];
        [&[user(from, "a")], &parallel[..], &[result(from + 4, from + 3, "x", false), reply(from + 5, "ok")]].concat()
    };
    let records = |from| [turn(from), turn(from + 6)].concat().into_iter().map(relayed).collect::<Vec<_>>();
    let home = Home::new();
    home.claude(1, &records(1));
    home.claude(2, &records(101));
    home.claude(3, &records(101));
    assert_eq!(output_by(&home, GroupBy::Session), json!({id(1): 40, id(2): 40}));
}

#[test]
fn a_copy_that_lost_its_request_id_counts_once() {
    let home = Home::new();
    home.claude(1, &[user(1, "a"), reply(2, "ok").with(json!({"requestId": "q"}))]);
    home.claude(2, &chat(&["a", "b"]));
    assert_eq!(output_by(&home, GroupBy::Session), json!({id(1): 10, id(2): 10}));
}

#[test]
fn forks_of_a_deleted_parent_share_what_they_copied() {
    let home = Home::new();
    for (number, own) in [(2, 5), (3, 6)] {
        home.codex(
            number,
            &[meta(number, json!({"forked_from_id": id(1)})), counted(100, 100), counted(100 + own, own)],
        );
    }
    assert_eq!(output_by(&home, GroupBy::Session), json!({id(2): 105, id(3): 6}));
}

#[test]
fn an_unmarked_fork_is_the_one_whose_own_records_begin_later() {
    let turns = |numbers: &[u32]| -> Vec<Value> {
        numbers.iter().flat_map(|number| [user(*number, "a"), reply(number + 1, "ok")]).collect()
    };
    for (parent, fork) in [(1, 2), (2, 1)] {
        let home = Home::new();
        home.claude(parent, &turns(&[1, 3, 21, 23]));
        home.claude(fork, &turns(&[1, 11]));
        assert_eq!(output_by(&home, GroupBy::Session), json!({id(parent): 40, id(fork): 10}));
    }
}

#[test]
fn spellings_of_one_directory_are_one_project() {
    let home = Home::new();
    for (number, cwd) in [(1, r"C:\w\app"), (2, r"c:\w\app")] {
        home.codex(number, &[meta(number, json!({"cwd": cwd})), counted(5, 5)]);
    }
    assert_eq!(output_by(&home, GroupBy::Project), json!({r"C:\w\app": 10}));
}
