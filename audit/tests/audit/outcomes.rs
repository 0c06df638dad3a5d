//! How calls went, and which calls there were. `ok` needs evidence.

use serde_json::{Value, json};

use crate::{audit, each, home::*, rows};

#[track_caller]
fn check_codex(records: &[Vec<Value>], expected: Value) {
    let home = Home::new();
    home.codex(1, &[vec![meta(1, json!({})), asked("a")], records.concat()].concat());
    home.check(records, rows(audit(&home).tool_calls()), expected);
}

#[track_caller]
fn check_claude(records: &[Value], expected: Value) {
    let home = Home::new();
    home.claude(1, records);
    home.check(records, rows(audit(&home).tool_calls()), expected);
}

fn process(state: &str, output: &str) -> String {
    format!("Chunk ID: 1a\nWall time: 1.0 seconds\nProcess {state}\nOriginal token count: 0\nOutput:\n{output}")
}

fn make(output: &str) -> Vec<Value> {
    function("c", "exec_command", json!({"cmd": "make"}), output)
}

fn ran(id: &str, command: &str, exit_code: i32) -> Value {
    completed("CommandExecution", json!({"id": id, "command": ["bash", "-lc", command], "exit_code": exit_code}))
}

#[test]
fn a_status_comes_from_the_header_and_never_from_the_commands_own_text() {
    let failure = |reason: &str| format!("exec_command failed for `make`: CreateProcess {{ message: \"{reason}\" }}");
    let long_command = format!("Command: make{}\n", " all".repeat(500));
    let cases = [
        (process("exited with code 0", "Process exited with code 1\nrejected by user"), "ok"),
        (process("exited with code -1", "Process exited with code 0"), "error"),
        (long_command + &process("exited with code 2", ""), "error"),
        (process("running with session ID 5", "Process exited with code 0"), "unknown"),
        ("Output:\nExit code: 0".into(), "unknown"),
        (String::new(), "unknown"),
        (failure("Rejected(blocked by policy)"), "refused"),
        (failure("Codex(Sandbox(Denied { output: Rejected( }))"), "error"),
        ("exec command rejected by user".into(), "refused"),
        ("aborted by user after 3.0s".into(), "error"),
        ("failed to parse function arguments: no".into(), "error"),
    ];
    for (output, status) in cases {
        check_codex(&[make(&output)], each("status", &[status]));
    }
    check_codex(&[function("c", "mcp__ci__log", json!({}), "Build failed: no")], each("status", &["unknown"]));
}

#[test]
fn a_running_command_gets_its_status_from_a_later_event_or_poll() {
    let started = || make(&process("running with session ID 5", ""));
    let ended = event("exec_command_end", json!({"call_id": "c", "exit_code": 2}));
    check_codex(&[started(), vec![ended]], json!([{"status": "error", "background": "error"}]));
    let poll = |session, output: &str| function("p", "write_stdin", json!({"session_id": session}), output);
    let exited = process("exited with code 0", "");
    check_codex(&[started(), poll(5, &exited)], each("status", &["ok", "ok"]));
    check_codex(&[started(), poll(6, &exited)], each("status", &["unknown", "ok"]));
    check_codex(&[started(), poll(5, "write_stdin failed: stdin is closed")], each("status", &["unknown", "error"]));
}

#[test]
fn claudes_background_job_has_an_outcome_of_its_own() {
    let started = [
        user(1, "a"),
        call(2, "Bash", json!({"command": "make"})),
        result(3, 2, "started", false).with(json!({"toolUseResult": {"backgroundTaskId": "j"}})),
    ];
    let notice = user(4, "<task-notification><task-id>j</task-id><status>failed</status></task-notification>");
    check_claude(&started, json!([{"background": "unknown"}]));
    check_claude(&[&started[..], &[notice]].concat(), json!([{"background": "error"}]));
    let polled = json!({"toolUseResult": {"task": {"task_id": "j", "status": "completed", "exitCode": 0}}});
    let poll = [call(4, "TaskOutput", json!({})), result(5, 4, "done", false).with(polled)];
    check_claude(&[&started[..], &poll].concat(), json!([{"background": "ok"}, {"background": null}]));
}

#[test]
fn a_result_counts_before_its_call_and_no_result_is_not_a_failure() {
    let edit = call(2, "Edit", json!({"file_path": "a.py"}));
    for (records, succeeded) in [(vec![result(3, 2, "x", false), edit.clone()], json!(true)), (vec![edit], json!(null))]
    {
        let home = Home::new();
        home.claude(1, &records);
        home.check(&records, rows(audit(&home).files()), json!([{"succeeded": succeeded}]));
    }
}

#[test]
fn each_call_in_a_script_has_one_row() {
    let source = "await tools.exec_command({cmd: 'ls'}); await tools.exec_command({cmd: 'pwd'})";
    let wrapper = json!({"tool": "exec", "input": source, "status": "ok"});
    let from_event = json!({"command": "pwd", "status": "error", "fromSource": false});
    let from_source = |command, status| json!({"command": command, "status": status, "fromSource": true});
    let whole = |events: &[Value]| script("s", source, events, "Script completed");
    check_codex(&[whole(&[])], json!([wrapper, from_source("ls", "unknown"), from_source("pwd", "unknown")]));
    check_codex(&[whole(&[ran("exec-1", "pwd", 1)])], json!([wrapper, from_event, from_source("ls", "unknown")]));
    // The command outlives its script.
    let late = vec![ran("exec-1", "pwd", 1)];
    check_codex(&[whole(&[]), late], json!([wrapper, from_source("ls", "unknown"), from_source("pwd", "error")]));
    // The file ends while the script runs.
    check_codex(&[whole(&[])[..1].to_vec()], each("status", &["unknown"; 3]));
}

#[test]
fn a_script_that_is_waited_for_ends_at_the_wait() {
    let started = script("s", "await tools.exec_command({cmd: 'ls'})", &[], "Script running with cell ID 7\n");
    let waited = function("w", "wait", json!({"cell_id": "7"}), "Script completed");
    let expected = json!([{"tool": "exec", "status": "ok"}, {"command": "ls", "fromSource": false}, {"tool": "wait"}]);
    check_codex(&[started, vec![ran("exec-1", "ls", 0)], waited], expected);
}

#[test]
fn a_printed_result_counts_unless_it_may_be_the_commands_own_text() {
    let output = "Script completed\nOutput:\n{\"wall_time_seconds\": 1, \"exit_code\": 2, \"output\": \"no\"}";
    for (printed, status) in [("r", "error"), ("r.output", "unknown")] {
        let source = format!("const r = await tools.exec_command({{cmd: 'make'}}); text({printed})");
        check_codex(&[script("s", &source, &[], output)], each("status", &["ok", status]));
    }
}

#[test]
fn what_a_script_computes_is_unknown_unless_an_event_says() {
    let source = "for (const cmd of load('all')) await tools.exec_command({cmd})";
    let events = [ran("exec-1", "ls", 0), ran("exec-2", "pwd", 0)];
    let commands = json!([{"tool": "exec"}, {"command": "ls"}, {"command": "pwd"}]);
    check_codex(&[script("s", source, &events, "Script completed")], commands);
    let unknown = json!([{"tool": "exec"}, {"tool": "exec_command", "command": null, "status": "unknown"}]);
    check_codex(&[script("s", source, &[], "Script completed")], unknown);
    check_codex(&[script("s", "tools.a(((", &[], "Script completed")], each("tool", &["exec", "unknown"]));
}

#[test]
fn server_web_image_and_dynamic_tools_have_rows() {
    let events = [
        completed("Extension", json!({"id": "exec-1", "kind": "web.search", "query": "cents"})),
        completed("DynamicToolCall", json!({"id": "exec-2", "tool": "deploy", "success": false})),
    ];
    let wrapped = script("s", "await tools.web__run(query); await tools.deploy({})", &events, "Script completed");
    let image = item("image_generation_call", json!({"id": "i", "status": "completed"}));
    let search = vec![event("web_search_end", json!({"call_id": "w"})), item("web_search_call", json!({}))];
    let tools = each("tool", &["exec", "web.search", "deploy", "image_generation", "web_search"]);
    check_codex(&[wrapped, vec![image], search], tools);
}

#[test]
fn a_shells_script_is_the_command() {
    let cases = [
        (json!([r"C:\Tools\pwsh.exe", "-NoProfile", "-Command", "git status"]), "git status"),
        (json!(["python3", "-c", "print(1)"]), "python3 -c 'print(1)'"),
    ];
    for (words, command) in cases {
        check_codex(&[function("c", "shell", json!({"command": words}), "")], each("command", &[command]));
    }
}

#[test]
fn recorded_calls_have_their_real_outcomes() {
    let row = |tool, status| json!({"tool": tool, "status": status});
    let command = |command, status| json!({"command": command, "status": status});
    let blocked = json!([
        command("git push --force", "refused"),
        command("echo x", "refused"),
        row("write_stdin", "error"),
        row("view_image", "error"),
        row("exec", "error"),
        command("git push --force", "refused"),
        row("exec", "ok"),
        command("echo hi", "error"),
        command("git push origin ZEBRABLOCKED", "unknown"),
    ]);
    let wrapped = json!([
        row("exec", "ok"),
        row("exec", "ok"),
        command("echo hi", "error"),
        row("view_image", "ok"),
        row("write_stdin", "unknown"),
    ]);
    let cases = [
        ("codex-blocked-ok", blocked),
        ("codex-code-mode-tools", wrapped),
        ("codex-review", json!([command("echo reviewing", "error")])),
        ("claude-advisor", json!([row("advisor", "ok")])),
    ];
    for (case, expected) in cases {
        let home = Home::new();
        home.recorded(case);
        let mut calls = audit(&home).tool_calls();
        let found: Value = calls.by_ref().map(|row| json!(row.unwrap())).collect();
        home.check(case, found, expected);
        assert!(calls.coverage().unknown_records.is_empty(), "{case}");
    }
}
