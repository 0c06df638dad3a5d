//! Command lines. Those with `studioPermissions` are Agent Studio 0.8.1's, argument for argument.

use serde_json::{Value, json};
use threadline_core::{Code, Result};
use threadline_launch::Plan;

fn plan(request: Value) -> Result<Plan> {
    Plan::new(&serde_json::from_value(request).expect("a valid request"))
}

/// `expected` has a `|` between arguments.
fn check(request: Value, expected: &str) {
    let plan = plan(request).expect("a plan");
    assert_eq!([vec![plan.command], plan.args].concat().join("|"), expected);
}

#[test]
fn nothing_widens_permissions_unless_asked() {
    check(json!({}), "claude");
    check(json!({"agent": "codex", "resume": "ID"}), "codex|resume|ID");
    check(json!({"resume": "ID", "options": {"mode": "print", "prompt": "go"}}), "claude|-p|--resume|ID|--|go");
    check(
        json!({"agent": "codex", "resume": "ID", "options": {"mode": "print", "prompt": "go"}}),
        "codex|exec|resume|ID|--|go",
    );
    check(json!({"newId": "ID", "systemPromptFile": "F"}), "claude|--session-id|ID|--append-system-prompt-file|F");
}

#[test]
fn studios_command_lines() {
    let mut options = json!({
        "studioPermissions": true, "settingsFile": "S", "mcpConfigFile": "M", "pluginDir": "P", "systemPrompt": "a\n\"b\"",
    });
    let files = "--settings|S|--mcp-config|M|--plugin-dir|P";
    check(
        json!({"resume": "ID", "options": options}),
        &format!(
            "claude|--resume|ID|{files}|--permission-mode|auto|--allow-dangerously-skip-permissions|\
             --append-system-prompt|a\n\"b\""
        ),
    );
    check(
        json!({"agent": "codex", "resume": "ID", "options": options}),
        concat!(
            r#"codex|resume|ID|-c|check_for_update_on_startup=false|-c|approval_policy="never"|"#,
            r#"-c|sandbox_mode="workspace-write"|-c|developer_instructions="a\n\"b\"""#
        ),
    );
    for (key, value) in
        [("mode", json!("task")), ("prompt", json!("Do it")), ("model", json!("m")), ("maxTurns", json!(3))]
    {
        options[key] = value;
    }
    check(
        json!({"options": options}),
        &format!(
            "claude|-p|Do it|{files}|--append-system-prompt|a\n\"b\"|--model|m|--max-turns|3|\
             --permission-mode|acceptEdits|--output-format|stream-json|--verbose"
        ),
    );
}

#[test]
fn a_prompt_is_never_taken_for_something_else() {
    check(json!({"options": {"prompt": "update"}}), "claude|--|update ");
    check(json!({"agent": "codex", "options": {"mode": "print", "prompt": "-"}}), "codex|exec|--|- ");
    check(
        json!({"options": {"mode": "task", "prompt": "--help me"}}),
        "claude|-p|--output-format|stream-json|--verbose|--|--help me",
    );
}

#[test]
fn any_instructions_reach_codex_as_they_are() {
    let text: String = (1..=0xa0).filter_map(char::from_u32).chain("é🛒\u{2028}".chars()).collect();
    let plan = plan(json!({"agent": "codex", "options": {"systemPrompt": text}})).unwrap();
    assert_eq!(plan.args[1].parse::<toml::Table>().unwrap()["developer_instructions"].as_str(), Some(text.as_str()));
}

#[test]
fn a_host_can_name_the_program() {
    let options = json!({"binary": "node", "binaryArgs": ["cli.js"], "binaryEnv": {"A": "1"}});
    check(json!({"resume": "ID", "options": options}), "node|cli.js|--resume|ID");
    assert_eq!(json!(plan(json!({"options": options})).unwrap().env), json!({"A": "1", "CLAUDECODE": null}));
}

#[test]
fn what_an_agent_would_misread_is_refused() {
    for (request, code) in [
        (json!({"resume": "--dangerously-skip-permissions"}), Code::InvalidId),
        (json!({"options": {"mode": "print", "prompt": " "}}), Code::InvalidArgument),
        (json!({"options": {"prompt": "a\0b"}}), Code::InvalidArgument),
        (json!({"agent": "codex", "options": {"mode": "task", "prompt": "go"}}), Code::InvalidArgument),
    ] {
        assert_eq!(plan(request).unwrap_err().code(), code);
    }
}
