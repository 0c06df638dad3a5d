//! What each table holds, and what it masks.

use serde_json::json;
use threadline_audit::{Row, ToolCallRow};

use crate::{audit, audit_of, each, home::*, rows};

#[test]
fn sessions() {
    let home = Home::new();
    let path = home.claude(1, &chat(&["one", "two"]));
    home.codex(2, &thread(2, &["three"]));
    let claude =
        json!({"home": "h0", "id": id(1), "title": "one", "turns": 2, "at": at(4), "cwd": "$APP", "path": path});
    home.check("rows", rows(audit(&home).sessions()), json!([{"agent": "codex"}, claude]));
}

#[test]
fn prompts_include_those_that_only_a_log_holds() {
    let home = Home::new();
    let path = home.claude(1, &[user(1, "one"), user(2, "task").with(json!({"isSidechain": true})), user(3, "one")]);
    home.codex(2, &thread(2, &["two"]));
    let typed = |text: &str, number: Option<u32>| json!({"display": text, "project": "$APP", "sessionId": number.map(id), "timestamp": 1000});
    let pasted =
        typed("see [Pasted text #1 +2 lines]", Some(8)).with(json!({"pastedContents": {"1": {"content": "this"}}}));
    home.jsonl(".claude/history.jsonl", &[typed("one", Some(1)), typed("one", None), typed("/model", Some(1)), pasted]);
    let log = [(2, "two"), (9, "lost")].map(|(number, text)| json!({"session_id": id(number), "ts": 1, "text": text}));
    home.jsonl(".codex/history.jsonl", &log);
    let logged = |text, number| json!({"text": text, "id": id(number), "source": "prompt-log", "at": "1970-01-01T00:00:01.000Z"});
    let first = json!({"text": "one", "source": "transcript", "at": at(1), "path": path, "line": 1});
    let expected = json!([first, {"line": 3}, {"text": "two"}, logged("see this", 8), logged("lost", 9)]);
    home.check("rows", rows(audit(&home).prompts()), expected);
}

#[test]
fn tool_calls_have_outcomes_and_include_subagents() {
    let home = Home::new();
    let bash = |number| call(number, "Bash", json!({"command": "make"}));
    let refusal = result(7, 6, "The user doesn't want to proceed with this tool use.", true);
    home.claude(
        1,
        &[user(1, "a"), bash(2), result(3, 2, "built", false), bash(4), result(5, 4, "no", true), bash(6), refusal],
    );
    let aside = bash(9).with(json!({"isSidechain": true, "sessionId": id(1)}));
    home.jsonl(home.project("$APP").join(id(1)).join("subagents/agent-a.jsonl"), &[aside]);
    let first =
        json!({"tool": "Bash", "command": "make", "directory": "$APP", "status": "ok", "output": null, "line": 2});
    let last = json!({"status": "unknown", "subagent": true, "id": id(1)});
    home.check(
        "rows",
        rows(audit(&home).tool_calls()),
        json!([first, {"status": "error"}, {"status": "refused"}, last]),
    );
    let row = audit(&home).tool_calls_with_output().next().unwrap().unwrap();
    assert_eq!((row.output.as_deref(), row.cells().count()), (Some("built"), ToolCallRow::COLUMNS.len()));
}

#[test]
fn a_wrappers_events_are_calls() {
    let home = Home::new();
    let script = |id| item("custom_tool_call", json!({"name": "exec", "call_id": id, "input": "run()"}));
    let ended = |id, output| item("custom_tool_call_output", json!({"call_id": id, "output": output}));
    let run = json!({"id": "a", "command": ["bash", "-lc", "make"], "cwd": "file:///my%20app", "status": "completed", "exit_code": 2});
    let records = [
        meta(1, json!({"history_mode": "paginated"})),
        script("w1"),
        completed("CommandExecution", run),
        completed("FileChange", json!({"id": "b", "status": "completed", "changes": {"/a.rs": {"type": "add"}}})),
        completed("McpToolCall", json!({"id": "c", "server": "docs", "tool": "find", "status": "declined"})),
        ended("w1", "Script completed"),
        script("w2"),
        ended("w2", "Script failed"),
    ];
    home.codex(1, &records);
    let expected = json!([
        {"tool": "exec", "status": "ok"},
        {"tool": "exec_command", "command": "make", "directory": "/my app", "status": "error"},
        {"tool": "apply_patch", "status": "ok"},
        {"tool": "mcp__docs__find", "status": "refused"},
        {"tool": "exec", "status": "error"},
    ]);
    home.check("calls", rows(audit(&home).tool_calls()), expected);
    home.check("files", rows(audit(&home).files()), json!([{"file": "/a.rs", "action": "write", "succeeded": true}]));
}

#[test]
fn files_tell_an_attempt_from_a_change() {
    let home = Home::new();
    let touch = |number, tool| call(number, tool, json!({"file_path": "a.rs"}));
    home.claude(
        1,
        &[touch(1, "Write"), result(2, 1, "", false), touch(3, "Edit"), result(4, 3, "", true), touch(5, "Read")],
    );
    let expected =
        json!([{"file": "$APP/a.rs", "action": "write", "succeeded": true}, {"action": "edit", "succeeded": false}]);
    home.check("rows", rows(audit(&home).files()), expected);
}

fn leaky_home() -> Home {
    let (home, twice) = (Home::new(), format!("{0} {0}", token()));
    let calls = [call(2, "Bash", json!({"command": twice})), call(3, "Write", json!({"file_path": twice}))];
    home.claude(1, &[&[user(1, &*twice)], &calls[..], &[result(4, 3, &twice, false), reply(5, &twice)]].concat());
    home.write(home.project("$APP").join(id(1)).join("tool-results/big.txt"), &twice);
    home.jsonl(".codex/history.jsonl", &[json!({"session_id": id(9), "ts": 1, "text": twice})]);
    home
}

#[test]
fn secrets_are_found_in_each_place_under_one_fingerprint() {
    let home = leaky_home();
    let found = rows(audit(&home).secrets());
    let roles = ["prompt", "tool-input", "tool-input", "tool-output", "reply", "tool-output", "prompt"];
    home.check("roles", found.clone(), each("role", &roles));
    let same = json!({"kind": "github-token", "value": "ghp_…[masked]", "fingerprint": found[0]["fingerprint"]});
    assert!(found[5]["path"].as_str().unwrap().ends_with("big.txt"));
    home.check("values", found, json!(vec![same; 7]));
}

#[test]
fn no_table_shows_a_credential_unless_asked() {
    let home = leaky_home();
    for reveal in [false, true] {
        let audit = audit_of(&[&home], json!({"reveal": reveal})).unwrap();
        let answers =
            [rows(audit.prompts()), rows(audit.tool_calls_with_output()), rows(audit.files()), rows(audit.secrets())];
        let titled = json!([rows(audit.sessions()), audit.usage(threadline_audit::GroupBy::Session).unwrap()]);
        assert!(!titled.to_string().contains(&noise(8)), "{titled}");
        answers.iter().for_each(|answer| assert_eq!(answer.to_string().contains(&noise(8)), reveal, "{answer}"));
    }
}

#[test]
fn a_credential_that_only_a_wrapper_script_holds_is_found() {
    let home = Home::new();
    let script =
        item("custom_tool_call", json!({"name": "exec", "call_id": "w", "input": format!("use('{}')", token())}));
    let run = completed("CommandExecution", json!({"id": "a", "command": ["ls"], "status": "completed"}));
    let ended = item("custom_tool_call_output", json!({"call_id": "w", "output": token()}));
    home.codex(1, &[meta(1, json!({})), script, run, ended]);
    home.check("rows", rows(audit(&home).secrets()), each("role", &["tool-input", "tool-output"]));
}

#[test]
fn a_secret_outside_prompts_replies_and_tools_is_found_once() {
    let home = Home::new();
    let edited = |number| result(number, 1, "done", false).with(json!({"toolUseResult": {"originalFile": token()}}));
    let signed = reply(4, "ok").with(json!({"signature": format!("{}-sk-{}", noise(64), noise(64))}));
    home.claude(1, &[call(1, "Edit", json!({})), edited(2), edited(3), signed]);
    home.jsonl(".claude/history.jsonl", &[json!({"display": format!("!export GH={}", token())})]);
    home.check(
        "rows",
        rows(audit(&home).secrets()),
        json!([{"role": "other", "line": 2}, {"role": "other", "line": 1}]),
    );
    home.check("prompts", rows(audit(&home).prompts()), json!([]));
}

#[test]
fn a_persons_own_command_is_one_call_whichever_way_codex_records_it() {
    let told = "<user_shell_command>\n<command>\nmake\n</command>\n<result>\nExit code: 2\nOutput:\n</result>";
    let ran = completed("CommandExecution", json!({"command": ["make"], "source": "user_shell", "exit_code": 2}));
    for records in [vec![message("user", told)], vec![ran, message("user", told)]] {
        let home = Home::new();
        home.codex(1, &[thread(1, &["one"]), records].concat());
        let expected = json!([{"tool": "user-shell", "command": "make", "status": "error"}]);
        home.check("calls", rows(audit(&home).tool_calls()), expected);
    }
}
