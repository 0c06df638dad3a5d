//! The commands that read: that each option reaches its crate, where the cases are tested, and what is printed.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::launch_scene::{ID, Scene, answer};

const CAST: &str = r#"{"version":2,"width":80,"height":24}
[0.5,"o","\u001b[?25l  Trust this folder?\r\n\r\n› 1. Yes\r\n  2. No"]
"#;
const FOR_PEOPLE: [&str; 13] = [
    "history",
    "history --all",
    "verify ID",
    "show ID --tools",
    "show ID --tools --format markdown",
    "brief ID",
    "search basket",
    "usage --by session",
    "usage --by model",
    "audit sessions",
    "audit prompts",
    "audit tool-calls --output",
    "audit prompts --format csv",
];

impl Scene {
    fn ask(&self, text: &str) {
        self.say(json!({"type": "user", "message": {"content": text}}));
    }

    /// Adds a response that says `text` and runs it as a command.
    fn respond(&self, text: &str) {
        let content =
            json!([{"type": "text", "text": text}, {"type": "tool_use", "name": "Bash", "input": {"command": text}}]);
        let message = json!({"id": "m", "model": text, "content": content, "usage": {"output_tokens": 7}});
        self.say(
            json!({"type": "assistant", "timestamp": "2026-08-20T12:00:00Z", "gitBranch": text, "message": message}),
        );
    }

    fn for_people(&self, arguments: &str) -> std::process::Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_threadline"));
        command.args(arguments.replace("ID", ID).split(' ')).stderr(Stdio::piped());
        command
    }

    /// The status, standard output and standard error without `--json`.
    fn print(&self, arguments: &str) -> (i32, String, String) {
        let output = self.for_people(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (output.status.code().unwrap(), out, err)
    }
}

#[test]
fn each_command_answers_with_one_document_and_its_status() {
    let scene = Scene::new();
    scene.respond("make");
    scene.write("shop/a.cast", CAST);
    let cases = [
        ("history", 0, "/sessions/0/turns", json!(1)),
        ("history --scan-limit 0", 0, "/sessions/0/turns", json!(null)),
        ("history --scan-limit 1MiB", 0, "/sessions/0/turns", json!(1)),
        ("history --all --scan-limit all --subagents", 0, "/sessions/0/id", json!(ID)),
        ("history --limit 0", 0, "/sessions", json!([])),
        ("history --agent codex", 0, "/sessions", json!([])),
        ("history /nowhere", 0, "/sessions", json!([])),
        ("verify 1111", 0, "/resumable", json!(true)),
        ("verify ID ..", 1, "/resumeIn", json!(scene.path("shop"))),
        ("verify ID --agent codex", 1, "/reason", json!("missing")),
        ("verify ../x", 1, "/reason", json!("invalid-id")),
        ("show ID", 0, "/turns/0/toolCalls/0/command", json!("make")),
        ("brief ID", 0, "/turnsKept", json!(1)),
        ("brief ID --max-tokens 1", 0, "/turnsDropped", json!(1)),
        ("keep ..", 0, "/saved", json!([])),
        ("keep --all", 0, "/saved", json!([ID])),
        ("keep", 0, "/unchanged", json!(1)),
        ("forget ID", 0, "/id", json!(ID)),
        ("usage --tz Pacific/Auckland", 0, "/rows/0/key", json!("2026-08-21")),
        ("usage --by session", 0, "/rows/0/key", json!(ID)),
        ("usage --since 2026-09-01", 0, "/total/output", json!(0)),
        ("usage --home a=.. --home b=..", 0, "/total/output", json!(7)),
        ("search basket", 0, "/hits/0/role", json!("prompt")),
        ("search b.sket", 1, "/hits", json!([])),
        ("search b.sket --regex --limit 0", 0, "/total", json!(1)),
        ("search basket ../bin", 1, "/hits", json!([])),
        ("audit sessions --home laptop=..", 0, "/rows/0/home", json!("laptop")),
        ("audit prompts", 0, "/rows/0/text", json!("Fix the basket")),
        ("audit tool-calls", 0, "/rows/0/command", json!("make")),
        ("audit files", 0, "/coverage/files", json!(1)),
        ("audit usage", 0, "/rows/0/output", json!(7)),
        ("audit secrets", 0, "/rows", json!([])),
        ("readiness a.cast --agent codex", 0, "/changes/1/reason", json!("trust")),
    ];
    for (arguments, status, pointer, expected) in cases {
        let (actual, answer) = scene.run(arguments);
        assert_eq!((actual, answer.pointer(pointer)), (status, Some(&expected)), "{arguments}: {answer}");
    }
}

#[test]
fn an_error_is_a_finding_for_programs_and_a_message_for_people() {
    let scene = Scene::new();
    let invalid =
        ["nonsense", "history --scan-limit much", "history . --all", "history --home a --home b", "audit cats"];
    let invalid = invalid.into_iter().chain(["usage --tz Mars", "usage --home nowhere", "search ( --regex"]);
    let missing = ["show 9", "brief 9", "forget ID", "readiness none.cast --agent codex"].map(|it| (it, "missing"));
    for (arguments, code) in invalid.map(|it| (it, "invalid-argument")).chain(missing) {
        scene.refuses(arguments, code);
        let (status, out, err) = scene.print(arguments);
        assert!(status == 2 && out.is_empty() && err.starts_with("error"), "{arguments}: {out}{err}");
    }
}

#[test]
fn a_keep_that_fails_says_so_in_its_status() {
    let scene = Scene::new();
    scene.write(&format!(".threadline/records/claude-code/{ID}.jsonl"), r#"{"version":99}"#);
    assert_eq!(scene.print("keep").0, 1);
}

#[test]
fn variables_move_a_store_unless_a_home_is_named() {
    let scene = Scene::new();
    for (arguments, rows) in [("history", 0), ("history --home ..", 1)] {
        let (_, listing) =
            answer(scene.threadline(arguments).env("CLAUDE_CONFIG_DIR", scene.path("none")).spawn().unwrap());
        assert_eq!(listing["sessions"].as_array().unwrap().len(), rows);
    }
}

#[test]
fn people_are_told_what_to_do_next() {
    let scene = Scene::new();
    let cases = [
        ("history", "resume"),
        ("history ..", ".claude"),
        ("verify ID ..", "Resume it in"),
        ("search basket", "threadline resume 1111"),
        ("search nothing", "--all"),
        ("completions bash", "--scan-limit"),
        ("completions zsh", "--scan-limit"),
        ("completions fish", "scan-limit"),
    ];
    for (arguments, hint) in cases {
        assert!(scene.print(arguments).1.contains(hint), "{arguments}");
    }
}

#[test]
fn the_demo_serves_every_reading_command_and_leaves_nothing() {
    let scene = Scene::new();
    scene.write("tmp/here", "");
    let tables = ["sessions", "prompts", "tool-calls", "files", "usage"].map(|table| format!("audit {table}"));
    let others = ["history", "verify 3f2a", "show 3f2a", "brief 01a4", "search discount", "usage"];
    for arguments in tables.iter().map(String::as_str).chain(others) {
        let output = scene.for_people(arguments).arg("--demo").env("TMPDIR", scene.path("tmp")).output().unwrap();
        let out = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success() && !out.is_empty() && !out.contains("Fix the basket"), "{arguments}: {out}");
    }
    assert_eq!(scene.path("tmp").read_dir().unwrap().count(), 1);
}

#[test]
fn nothing_printed_to_a_pipe_is_coloured_or_can_drive_a_terminal() {
    let (scene, text) = (Scene::new(), "basket \x1b[2J\x1b]0;x\x07\r\u{9b}1m\u{202e}");
    scene.say(json!({"type": "custom-title", "customTitle": text}));
    scene.ask(text);
    scene.respond(text);
    for arguments in FOR_PEOPLE {
        let (status, out, err) = scene.print(arguments);
        let acts = |character: char| (character.is_control() && character != '\n') || character == '\u{202e}';
        assert!(status == 0 && out.contains("basket") && !(out.clone() + &err).contains(acts), "{arguments}: {out:?}");
    }
    assert!(scene.for_people("history").env("CLICOLOR_FORCE", "1").output().unwrap().stdout.contains(&0x1b));
}

#[test]
fn csv_cannot_execute() {
    let scene = Scene::new();
    let texts = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1", "＝1"];
    texts.iter().for_each(|text| scene.ask(text));
    scene.ask("a,\"b\"\n=c");
    let (_, csv, _) = scene.print("audit prompts --format csv");
    assert!(csv.starts_with("home,agent,id,") && csv.contains(",\"a,\"\"b\"\"\n=c\","), "{csv}");
    texts.iter().for_each(|text| assert!(csv.contains(&format!(",'{text},")), "{text:?} in {csv}"));
    let (_, lines, coverage) = scene.print("audit prompts --format jsonl");
    let second: Value = serde_json::from_str(lines.lines().nth(1).unwrap()).unwrap();
    assert!(second["text"] == "=1+1" && coverage.starts_with("Read 1 file"), "{lines}{coverage}");
}

#[test]
fn only_show_and_reveal_print_a_credential() {
    let (scene, secret) = (Scene::new(), "aB3dE6gH9".repeat(4));
    scene.ask(&format!("use ghp_{secret}"));
    for arguments in ["brief ID", "search use", "audit prompts", "audit secrets --format csv"] {
        assert!(!scene.print(arguments).1.contains(&secret[..6]), "{arguments}");
    }
    for arguments in ["show ID", "search use --reveal", "audit secrets --format csv --reveal"] {
        assert!(scene.print(arguments).1.contains(&secret), "{arguments}");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_does_not_turn_no_into_yes() {
    let scene = Scene::new();
    scene.ask(&"long ".repeat(50_000));
    let noes = [("verify ID ..", 1), ("--json verify ID ..", 1), ("search nothing", 1)];
    for (arguments, status) in FOR_PEOPLE.into_iter().chain(["--json audit prompts"]).map(|it| (it, 0)).chain(noes) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = scene.for_people(arguments).stdout(writer).output().unwrap();
        let err = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(status) && (err.is_empty() || err.starts_with("Read ")),
            "{arguments}: {err}"
        );
    }
}

#[test]
fn a_store_of_many_files_needs_few_descriptors() {
    let scene = Scene::new();
    for number in 0..600 {
        let record = json!({"type": "user", "uuid": number.to_string(), "cwd": "/a", "message": {"content": "more"}});
        scene.write(&format!(".claude/projects/-{}/{number:08}{}.jsonl", number % 300, &ID[8..]), record);
    }
    for (arguments, rows) in [("history /a", "sessions"), ("audit prompts /a", "rows"), ("search more /a", "hits")] {
        let mut limited = scene.command("/bin/sh");
        limited.args(["-c", r#"ulimit -n 256 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_threadline"), "--json"]);
        let (_, answer) = answer(limited.args(arguments.split(' ')).spawn().unwrap());
        assert_eq!((answer[rows].as_array().unwrap().len(), &answer["findings"]), (600, &json!([])), "{arguments}");
    }
}
