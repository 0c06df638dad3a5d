//! Each response counts once.

use serde_json::{Value, json};
use threadline_audit::GroupBy;

use crate::{audit, home::*, rows};

#[track_caller]
fn check(home: &Home, by: GroupBy, outputs: &[(&str, u64)]) {
    let (report, total) = (json!(audit(home).usage(by).unwrap()), outputs.iter().map(|row| row.1).sum::<u64>());
    let groups: Value = outputs.iter().map(|(key, output)| json!({"key": key, "output": output})).collect();
    home.check(by, report, json!({"rows": groups, "total": {"output": total}}));
    assert_eq!(audit(home).responses().map(|row| row.unwrap().output).sum::<u64>(), total);
}

#[test]
fn both_agents_counts_mean_the_same() {
    let home = Home::new();
    home.claude(1, &chat(&["a"]));
    home.codex(2, &[meta(2, json!({})), line("turn_context", json!({"model": "gpt"})), counted(100, 100)]);
    let claude = json!({"model": "opus", "input": 1, "cacheRead": 2, "cacheWrite": 3, "output": 10, "line": 2});
    let codex = json!({"model": "gpt", "input": 600, "cacheRead": 400, "cacheWrite": 0, "output": 100});
    home.check("rows", rows(audit(&home).responses()), json!([claude, codex]));
    check(&home, GroupBy::Day, &[("2026-08-20", 110)]);
    check(&home, GroupBy::Model, &[("gpt", 100), ("opus", 10)]);
    check(&home, GroupBy::Project, &[("$APP", 110)]);
    check(&home, GroupBy::Session, &[(&id(2), 100), (&id(1), 10)]);
}

#[test]
fn a_streamed_reply_costs_its_largest_counts() {
    let home = Home::new();
    let part =
        |number, output| reply(number, "x").with(json!({"message": {"id": "m", "usage": {"output_tokens": output}}}));
    let synthetic = reply(5, "x").with(json!({"message": {"model": "<synthetic>"}}));
    home.claude(1, &[part(1, 9), part(2, 159), reply(3, "between"), part(4, 9), synthetic]);
    check(&home, GroupBy::Model, &[("opus", 169)]);
}

#[test]
fn codexs_running_totals_are_not_the_spend() {
    let record =
        |id, output| line("token_usage_record", json!({"response_id": id, "usage": {"output_tokens": output}}));
    let cases = [
        (vec![counted(100, 100), counted(100, 100), counted(300, 200)], 300),
        (vec![counted(100, 100), event("token_count", json!({"info": null})), counted(100, 7)], 100),
        (vec![counted(100, 100), counted(300, 200), counted(100, 100)], 400),
        (vec![record("a", 5), counted(5, 5), record("b", 6), counted(11, 6)], 11),
        (vec![counted(5, 5), event("task_started", json!({})), record("b", 6), counted(11, 6)], 11),
    ];
    for (records, output) in cases {
        let home = Home::new();
        home.codex(1, &[thread(1, &["a"]), records].concat());
        check(&home, GroupBy::Session, &[(&id(1), output)]);
    }
}

#[test]
fn a_fork_pays_for_its_own_and_a_parent_for_its_subagents() {
    let home = Home::new();
    let parent = vec![meta(1, json!({})), counted(100, 100), counted(300, 200)];
    home.codex(1, &parent);
    home.codex(2, &[vec![meta(2, json!({"forked_from_id": id(1)}))], parent.clone(), vec![counted(350, 50)]].concat());
    home.codex(3, &[vec![spawned(3, 1)], parent, vec![counted(350, 50)]].concat());
    home.codex(4, &[meta(4, json!({})), counted(100, 100)]);
    check(&home, GroupBy::Session, &[(&id(1), 350), (&id(4), 100), (&id(2), 50)]);
}

#[test]
fn claudes_forks_leave_the_copied_responses_with_their_parent() {
    for mark in [json!({}), json!({"forkedFrom": {"sessionId": id(2)}})] {
        let home = Home::new();
        home.claude(2, &chat(&["a", "b"]));
        home.claude(1, &chat(&["a", "b", "c"]).into_iter().map(|record| record.with(mark.clone())).collect::<Vec<_>>());
        check(&home, GroupBy::Session, &[(&id(2), 20), (&id(1), 10)]);
    }
}

#[test]
fn a_compressed_rollout_counts_once_with_or_without_its_plain_twin() {
    let home = Home::new();
    let plain = home.codex(1, &[meta(1, json!({})), counted(100, 100)]);
    home.write(rollout(1, "") + ".zst", zstd::encode_all(&*std::fs::read(&plain).unwrap(), 1).unwrap());
    check(&home, GroupBy::Session, &[(&id(1), 100)]);
    std::fs::remove_file(plain).unwrap();
    check(&home, GroupBy::Session, &[(&id(1), 100)]);
}

#[test]
fn absurd_counts_do_not_overflow() {
    let home = Home::new();
    home.claude(
        1,
        &[1, 2].map(|number| reply(number, "x").with(json!({"message": {"usage": {"output_tokens": u64::MAX}}}))),
    );
    assert_eq!(audit(&home).usage(GroupBy::Model).unwrap().total.output, u64::MAX);
}
