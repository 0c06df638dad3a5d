//! Settling, frames, start-up and the host's signals.

use serde_json::json;
use threadline_core::Agent::{ClaudeCode, Codex};
use threadline_readiness::{HostSignal, Readiness};

use crate::{CODEX_DRAFT, CODEX_IDLE, CODEX_TRUST, SETTLED, draw, label_at, showing};

#[test]
fn a_composer_settles_when_the_status_says() {
    let readiness = showing(Codex, CODEX_IDLE);
    assert_eq!(readiness.status(0).next_change_at, Some(200));
    assert_eq!(label_at(&readiness, 199), "starting");
    assert_eq!(
        json!(readiness.status(200)),
        json!({"state": "ready", "reason": null, "evidence": {"rule": "composer", "line": "›"}, "draft": false, "nextChangeAt": null})
    );
}

#[test]
fn constant_repainting_does_not_hold_ready_back() {
    for start in [0, 1, 50, 99] {
        let mut readiness = Readiness::new(Codex, 40, 16);
        (start..start + SETTLED).for_each(|at| readiness.feed(&draw(CODEX_IDLE), at));
        assert_eq!(label_at(&readiness, start + SETTLED), "ready");
    }
}

#[test]
fn a_dialog_blocks_at_once_and_is_forgotten_once_answered() {
    let mut readiness = showing(Codex, CODEX_IDLE);
    readiness.feed(&draw(CODEX_TRUST), 1_000);
    assert_eq!(label_at(&readiness, 1_000), "blocked:trust");
    readiness.feed(&draw(CODEX_IDLE), 2_000);
    assert_eq!(label_at(&readiness, 2_000), "busy");
    assert_eq!(label_at(&readiness, 2_000 + SETTLED), "ready");
}

#[test]
fn a_half_drawn_frame_decides_nothing() {
    let mut readiness = showing(Codex, CODEX_TRUST);
    readiness.feed(&[b"\x1b[?25;2026h", &draw(CODEX_IDLE)[..]].concat(), 1_000);
    assert_eq!(label_at(&readiness, 1_999), "blocked:trust");
    assert_eq!(readiness.status(1_999).next_change_at, Some(2_000));
    assert_eq!(label_at(&readiness, 2_000), "unknown");
    readiness.feed(b"\x1b[?2026l", 3_000);
    assert_eq!(label_at(&readiness, 3_000 + SETTLED), "ready");
}

#[test]
fn an_unrecognised_screen_stops_being_start_up() {
    let readiness = showing(Codex, "$ ‸");
    assert_eq!(readiness.status(0).next_change_at, Some(30_000));
    assert_eq!([label_at(&readiness, 29_999), label_at(&readiness, 30_000)], ["starting", "unknown"]);
}

#[test]
fn session_start_stands_in_for_the_model_line_and_nothing_else() {
    let loading = format!("  >_ OpenAI Codex\n  Resuming session…\n\n{CODEX_DRAFT}");
    let cases = [(CODEX_DRAFT, "ready"), (CODEX_TRUST, "blocked:trust"), (&loading, "starting"), ("$ ‸", "unknown")];
    for (picture, expected) in cases {
        let mut readiness = showing(Codex, picture);
        readiness.signal(HostSignal::SessionStart, 1_000);
        assert_eq!(label_at(&readiness, 1_000 + SETTLED), expected, "{picture}");
    }
}

#[test]
fn an_exited_agent_stays_unknown() {
    let mut readiness = showing(Codex, CODEX_IDLE);
    readiness.signal(HostSignal::Exit, 1_000);
    readiness.feed(&draw(CODEX_IDLE), 2_000);
    assert_eq!(label_at(&readiness, 9_000), "unknown");
}

#[test]
fn a_clock_may_run_backwards_or_end() {
    let mut readiness = Readiness::new(Codex, 40, 16);
    readiness.feed(b" ", 5_000);
    readiness.feed(&draw(CODEX_IDLE), 0);
    assert_eq!(readiness.status(0).next_change_at, Some(5_200));
    readiness.feed(b"\x1b[?2026h", u64::MAX);
    assert_eq!(readiness.status(u64::MAX).next_change_at, None);
}

/// A Codex terminal that was ready, and has been working since 1,000.
fn working_codex(title: &str) -> Readiness {
    let mut readiness = showing(Codex, CODEX_IDLE);
    readiness.feed(&draw(&format!("{title}• Working (0s • esc to interrupt)\n\n{CODEX_IDLE}")), 1_000);
    readiness
}

#[test]
fn a_growing_conversation_is_busy_until_it_stands_still() {
    let mut readiness = working_codex("");
    readiness.feed(&draw(&format!("• One.\n\n{CODEX_IDLE}")), 2_000);
    assert_eq!(label_at(&readiness, 2_999), "busy");
    readiness.feed(&draw(&format!("• One.\n  Two.\n\n{CODEX_IDLE}")), 3_000);
    assert_eq!(readiness.status(3_000).next_change_at, Some(4_500));
    assert_eq!(label_at(&readiness, 4_500), "ready");
    readiness.feed(&draw("• One.\n  Two.\n\n› a draft‸\n\n  gpt-5 · ~"), 5_000);
    assert_eq!(label_at(&readiness, 5_000), "ready");
}

#[test]
fn a_turn_that_is_seen_to_end_settles_at_once() {
    let cases =
        [("", "• One.\n\n  Worked for 1s"), ("", "■ Interrupted"), ("\x1b]0;⠋ app\x07", "\x1b]0;app\x07• One.")];
    for (title, end) in cases {
        let mut readiness = working_codex(title);
        readiness.feed(&draw(&format!("{end}\n\n{CODEX_IDLE}")), 2_000);
        assert_eq!(label_at(&readiness, 2_000 + SETTLED), "ready", "{end}");
    }
}

#[test]
fn a_draft_that_hides_the_interrupt_hint_does_not_end_the_turn() {
    let mut readiness = showing(ClaudeCode, "● One.\n\n===\n❯ ‸\n===\n  esc to interrupt");
    readiness.feed(&draw("● One.\n\n===\n❯ ‸\n==="), 1_000);
    readiness.feed(&draw("● One.\n\n===\n❯ draft‸\n==="), 1_100);
    assert_eq!([label_at(&readiness, 10_999), label_at(&readiness, 11_000)], ["busy", "ready"]);
}

#[test]
fn a_draft_that_is_typed_at_rest_stays_ready() {
    let mut readiness = showing(ClaudeCode, "● One.\n\n===\n❯ ‸\n===\n  ? for shortcuts");
    readiness.feed(&draw("● One.\n\n===\n❯ draft‸\n==="), 1_000);
    assert_eq!(label_at(&readiness, 1_000), "ready");
}
