//! Typing a prompt, and the exit tail.

use serde_json::json;
use threadline_core::{Agent::Codex, Code};
use threadline_readiness::{HostSignal, Readiness};

use crate::{CODEX_IDLE, CODEX_TRUST, SETTLED, draw, label_at, showing};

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
        let mut readiness = showing(Codex, CODEX_IDLE);
        let steps = [0, 100, 300].map(|after| readiness.submit(text, SETTLED + after).unwrap());
        let paste = json!({"data": format!("\x1b[200~{pasted}\x1b[201~"), "againInMs": 300});
        assert_eq!(json!(steps), json!([paste, {"data": "", "againInMs": 200}, {"data": "\r", "againInMs": null}]));
    }
}

#[test]
fn empty_text_is_only_enter() {
    assert_eq!(showing(Codex, CODEX_IDLE).submit("", SETTLED).unwrap().data, "\r");
}

#[test]
fn after_enter_the_old_screen_is_busy_until_the_agent_reacts_or_time_is_up() {
    let entered = || {
        let mut readiness = showing(Codex, CODEX_IDLE);
        readiness.submit("", 1_000).unwrap();
        readiness.feed(&draw(CODEX_IDLE), 1_010);
        readiness
    };
    let mut silent = entered();
    assert_eq!([3_999, 4_000].map(|at| label_at(&silent, at)), ["busy", "ready"]);
    assert_eq!(silent.status(1_500).next_change_at, Some(4_000));
    assert_eq!(silent.submit("next", 1_500).unwrap_err().code(), Code::NotReady);

    let mut quick = entered();
    quick.feed(&draw(&format!("• Working (0s • esc to interrupt)\n\n{CODEX_IDLE}")), 1_200);
    quick.feed(&draw(CODEX_IDLE), 1_500);
    assert_eq!(label_at(&quick, 1_500 + SETTLED), "ready");
}

#[test]
fn enter_waits_for_a_live_composer_and_a_retry_never_pastes_again() {
    let shell = [draw("$ ‸"), b"\x1b[?2004l".to_vec()].concat();
    for output in [draw(CODEX_TRUST), draw("Something new‸"), shell, b"\x1b[?2026h".to_vec()] {
        let mut readiness = showing(Codex, CODEX_IDLE);
        readiness.submit("go", 1_000).unwrap();
        readiness.feed(&output, 1_200);
        assert_eq!(json!(readiness.submit("go", 1_300).unwrap()), json!({"data": "", "againInMs": 50}));
        assert_eq!(readiness.submit("go", 4_300).unwrap_err().code(), Code::NotReady);

        readiness.feed(&[b"\x1b[?2026l".to_vec(), draw(CODEX_IDLE)].concat(), 5_000);
        assert!(readiness.submit("other", 6_000).unwrap_err().to_string().contains("an earlier prompt"));
        assert_eq!(readiness.submit("go", 6_000).unwrap().data, "\r");
        assert!(readiness.submit("go", 9_000).unwrap().data.contains("go"));
    }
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
