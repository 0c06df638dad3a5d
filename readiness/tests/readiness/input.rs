//! Typing a prompt, and the exit tail.

use serde_json::json;
use threadline_core::{Agent::Codex, Code};
use threadline_readiness::{HostSignal, Readiness};

use crate::{CODEX_IDLE, CODEX_TRUST, SETTLED, showing};

#[test]
fn a_prompt_is_one_paste_and_then_enter() {
    let cases = [
        ("héllo\t界", "héllo\t界"),
        ("a\r\nb\rc\n", "a\nb\nc\n"),
        ("a\x1b[201~\rb", "a\nb"),
        ("a\x1b[20\x1b[201~1~b", "a[201~b"),
        ("a\x03\x7f\0\u{9b}201~", "a201~"),
    ];
    for (text, pasted) in cases {
        let writes = showing(Codex, CODEX_IDLE).submit(text, SETTLED).unwrap();
        let paste = format!("\x1b[200~{pasted}\x1b[201~");
        assert_eq!(json!(writes), json!([{"delayMs": 0, "data": paste}, {"delayMs": 300, "data": "\r"}]));
    }
}

#[test]
fn empty_text_is_only_enter() {
    let writes = showing(Codex, CODEX_IDLE).submit("", SETTLED).unwrap();
    assert_eq!(json!(writes), json!([{"delayMs": 0, "data": "\r"}]));
}

#[test]
fn a_refusal_says_why() {
    let error = showing(Codex, CODEX_TRUST).submit("hello", SETTLED).unwrap_err();
    assert_eq!(error.code(), Code::NotReady);
    assert_eq!(error.to_string(), "the agent is not ready: its state is blocked (trust)");

    let error = showing(Codex, CODEX_IDLE).submit(&"x".repeat((1 << 20) + 1), SETTLED).unwrap_err();
    assert_eq!(error.code(), Code::TooLarge);
}

fn exit_tail(output: &str) -> Option<String> {
    let mut readiness = Readiness::new(Codex, 200, 4);
    readiness.feed(output.as_bytes(), 0);
    readiness.signal(HostSignal::Exit, 0);
    readiness.exit_tail()
}

#[test]
fn the_exit_tail_reads_as_the_terminal_did() {
    assert_eq!(exit_tail("\x1b[2J \r\n"), None);
    let output = "\x1b[31mError:\x1b[1Cno\x1b[1Ckey\r\n\n\n\n\n\nwait\rSet one\r\n\x1b[?2026hBye";
    assert_eq!(exit_tail(output).unwrap(), "Error: no key\n\nSet one\nBye");
    assert_eq!(exit_tail(&"é".repeat(9_000)).unwrap(), "é".repeat(4_096));
}
