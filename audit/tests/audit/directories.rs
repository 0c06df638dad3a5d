//! The directory of an audit: it exists, or a conversation names it.

use serde_json::json;
use threadline_core::Code;

use crate::{audit_of, each, home::*, rows};

#[test]
fn a_directory_that_is_gone_is_accepted_if_any_source_of_any_home_names_it() {
    let (empty, home) = (Home::new(), Home::new());
    home.claude_in("$HOME/gone/deep", 1, &[user(1, "hi")]);
    home.codex(2, &[meta(2, json!({"cwd": "$HOME/unprompted"})), counted(1, 1)]);
    home.registry(&[row("tab", 3).with(json!({"cwd": "$HOME/registered"}))]);
    home.jsonl(".claude/history.jsonl", &[json!({"display": "hi", "project": "$HOME/logged", "timestamp": 1})]);
    for name in ["app", "gone", "gone/deep", "unprompted", "registered", "logged"] {
        assert!(audit_of(&[&empty, &home], json!({"cwd": home.path(name), "agent": "codex"})).is_ok(), "{name}");
    }
}

#[test]
fn any_other_directory_is_an_error() {
    let home = Home::new();
    home.claude_in("$HOME/gone", 1, &[user(1, "hi")]);
    home.write("file", "");
    let cases = [
        ("$HOME/gon", "Check the path"),
        ("$HOME/gone/below", "Check the path"),
        ("$HOME/file", "Check the path"),
        ("", "Check the path"),
        ("00000001", "threadline show 00000001"),
    ];
    for (cwd, remedy) in cases {
        let finding = audit_of(&[&home], json!({"cwd": cwd})).unwrap_err().finding();
        assert_eq!(finding.code, Code::InvalidArgument, "{cwd}");
        assert!(finding.remedy.contains(remedy), "{cwd}: {}", finding.remedy);
    }
}

#[test]
fn a_windows_directory_includes_those_under_it() {
    let home = Home::new();
    home.codex(1, &[meta(1, json!({"cwd": r"q:\w\app\src"})), asked("below")]);
    home.codex(2, &[meta(2, json!({"cwd": r"Q:\w\app2"})), asked("beside")]);
    let audit = audit_of(&[&home], json!({"cwd": "Q:/w/app"})).unwrap();
    home.check("", rows(audit.prompts()), each("text", &["below"]));
}
