//! A conversation as turns.

use serde_json::{Value, json};
use threadline_history::{EventKind, Wanted};

use crate::home::*;

#[track_caller]
fn check(records: &[Value], turns: Value) {
    let home = Home::new();
    let _ = if records[0]["type"] == "session_meta" { home.codex(1, records) } else { home.claude(1, records) };
    home.check("turns", home.turns(1), turns);
}

fn prompts(texts: &[&str]) -> Value {
    texts
        .iter()
        .map(|text| json!({"prompt": text.trim_start_matches('~'), "discarded": text.starts_with('~')}))
        .collect()
}

fn below(parent: Value, number: u32, text: &str) -> Value {
    user(number, text).with(json!({"parentUuid": parent}))
}

#[test]
fn a_turn_joins_its_replies_and_counts_each_response_once() {
    let streamed = |number, text, output| {
        reply(number, text).with(json!({"message": {"id": "m", "usage": {"output_tokens": output}}}))
    };
    let usage = json!({"input": 1, "cacheRead": 2, "cacheWrite": 3, "output": 159});
    let turn = json!({"prompt": "a", "promptAt": at(1), "reply": "x\n\ny", "model": "opus", "usage": usage, "completed": true});
    check(&[user(1, "a"), streamed(2, "x", 9), streamed(3, "y", 159)], json!([turn]));
}

#[test]
fn compaction_loses_nothing_and_repeats_nothing() {
    let boundary = json!({"type": "system", "subtype": "compact_boundary", "uuid": "r3", "parentUuid": null});
    let summary = user(4, "So far").with(json!({"isCompactSummary": true}));
    check(&[user(1, "a"), reply(2, "ok"), boundary, summary, user(5, "b")], prompts(&["a", "b"]));
    let compacted = line("compacted", json!({"replacement_history": [message("user", "a")["payload"]]}));
    check(&[thread(1, &["a"]), vec![compacted], said(&["b"])].concat(), prompts(&["a", "b"]));
}

#[test]
fn a_rewind_discards_what_it_replaced() {
    let after = |more: Vec<Value>| [chat(&["a", "b", "c"]), more].concat();
    check(&after(vec![below(json!("r2"), 7, "d")]), prompts(&["a", "~b", "~c", "d"]));
    check(&after(vec![below(json!(null), 7, "d")]), prompts(&["~a", "~b", "~c", "d"]));
    check(&after(vec![below(json!("r4"), 7, "d"), below(json!("r4"), 8, "e")]), prompts(&["a", "b", "~c", "~d", "e"]));
    let rolled = |count: u64| {
        [thread(1, &["a", "b"]), vec![event("thread_rolled_back", json!({"num_turns": count}))], said(&["c"])]
    };
    check(&rolled(0).concat(), prompts(&["a", "b", "c"]));
    check(&rolled(1).concat(), prompts(&["a", "~b", "c"]));
    check(&rolled(99).concat(), prompts(&["~a", "~b", "c"]));
}

#[test]
fn a_missing_parent_drops_nothing() {
    check(&[user(1, "a"), reply(2, "ok"), below(json!("lost"), 3, "b")], prompts(&["a", "b"]));
}

#[test]
fn a_copied_fork_holds_its_parents_turns() {
    let fork = [vec![meta(1, json!({"forked_from_id": id(2)}))], thread(2, &["a"]), said(&["b"])];
    check(&fork.concat(), prompts(&["a", "b"]));
}

#[test]
fn a_subagent_in_the_same_file_is_left_out() {
    let aside = |record: Value| record.with(json!({"isSidechain": true}));
    check(&[user(1, "a"), aside(user(2, "task")), aside(reply(3, "aside")), reply(4, "ok")], json!([{"reply": "ok"}]));
}

#[test]
fn claudes_calls_are_joined_to_results_in_any_order() {
    let bash = |number, command| call(number, "Bash", json!({"command": command}));
    let records = [
        user(1, "a"),
        bash(2, "ls"),
        bash(3, "make"),
        bash(4, "sleep"),
        result(5, 3, "no", true),
        result(6, 2, "x", false),
    ];
    let calls = json!([{"command": "ls", "output": "x", "isError": false}, {"output": "no", "isError": true}, {"output": null}]);
    check(&records, json!([{"toolCalls": calls, "completed": false}]));
}

#[test]
fn codexs_calls_are_joined_in_each_spelling() {
    let cases = [
        (json!({"cmd": "make"}), json!("Process exited with code 2\nOutput:\nno"), json!({"isError": true})),
        (json!({"command": "make"}), json!("Exit code: 0\nOutput:\nExit code: 1"), json!({"isError": false})),
        (json!({"cmd": "make"}), json!([{"type": "input_text", "text": "x"}]), json!({"output": "x"})),
        (
            json!({"command": ["bash", "-lc", "make"]}),
            json!(r#"{"output":"no","metadata":{"exit_code":1}}"#),
            json!({"output": "no", "isError": true}),
        ),
    ];
    for (arguments, output, expected) in cases {
        let call = item("function_call", json!({"name": "shell", "call_id": "c", "arguments": arguments.to_string()}));
        let output = item("function_call_output", json!({"call_id": "c", "output": output}));
        let expected = expected.with(json!({"command": "make"}));
        check(&[meta(1, json!({})), asked("a"), call, output], json!([{"toolCalls": [expected]}]));
    }
}

#[test]
fn a_record_on_a_damaged_line_is_kept_and_the_damage_is_placed() {
    for garbage in [r#"{"type":"pr-link","prNu"#, "\0\0\0"] {
        let home = Home::new();
        let path = home.claude(1, &[user(1, "a"), format!("{garbage}{}", user(2, "b")).into()]);
        let finding = json!({"code": "damaged", "path": path, "offset": home.lines(&[user(1, "a")]).len()});
        let expected = json!({"session": {"turns": 2}, "turns": prompts(&["a", "b"]), "findings": [finding]});
        home.check(garbage, json!(home.history().transcript(&id(1)).unwrap()), expected);
    }
}

#[test]
fn a_lone_surrogate_costs_one_character() {
    let halved = |record: Value| Value::from(record.to_string().replace("HALF", r"\ud83d"));
    let turn = json!({"prompt": "a\u{fffd}", "reply": "b\u{fffd}", "usage": {"output": 10}});
    check(&[halved(user(1, "aHALF")), halved(reply(2, "bHALF"))], json!([turn]));
}

#[test]
fn the_stream_gives_what_is_wanted_and_what_is_unknown() {
    let home = Home::new();
    home.claude(1, &[user(1, "a"), reply(2, "ok"), json!({"type": "novelty"})]);
    let events: Vec<_> = home.history().events(&id(1), Wanted::PROMPTS).unwrap().map(|it| (it.line, it.kind)).collect();
    assert!(matches!(events[..], [(1, EventKind::Prompt(_)), (3, EventKind::Unknown(_))]), "{events:?}");
}

#[test]
fn a_record_that_is_written_twice_happened_once() {
    let turn = vec![user(1, "a"), call(2, "Bash", json!({})), result(3, 2, "x", false), reply(4, "ok")];
    let once = json!({"reply": "ok", "toolCalls": [{"output": "x"}], "usage": {"output": 20}});
    check(&[turn.clone(), turn].concat(), json!([once]));
}
