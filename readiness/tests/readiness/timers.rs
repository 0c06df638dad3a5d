//! Settling, frames, start-up and the host's signals.

use serde_json::json;
use threadline_core::Agent::Codex;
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
