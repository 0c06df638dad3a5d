//! Output and sizes that no agent should produce.

use threadline_core::Agent::Codex;
use threadline_readiness::Readiness;

use crate::{CODEX_IDLE, SETTLED, draw, label_at, showing};

#[test]
fn any_size_works() {
    for (cols, rows) in [(0, 0), (10_000, 24), (80, 10_000), (u32::MAX, u32::MAX)] {
        let mut readiness = Readiness::new(Codex, cols, rows);
        readiness.feed(&draw(CODEX_IDLE), 0);
        assert_eq!(label_at(&readiness, SETTLED), "ready", "{cols}x{rows}");
        readiness.resize(1, 1);
        readiness.feed("\x1b[2J\x1b[H界".as_bytes(), SETTLED);
        assert_eq!(label_at(&readiness, SETTLED), "unknown", "{cols}x{rows}");
    }
}

#[test]
fn the_screen_recovers_from_an_endless_sequence() {
    for opening in ["\x1b]0;", "\x1bP", "\x1b[", "\x1b[?", "\x1b\n]"] {
        let mut readiness = Readiness::new(Codex, 40, 16);
        readiness.feed(&[opening.as_bytes(), &[b'1'; 200_000], &draw(CODEX_IDLE)].concat(), 0);
        assert_eq!(label_at(&readiness, SETTLED), "ready", "{opening:?}");
    }
}

#[test]
fn an_endless_frame_is_unknown() {
    let mut readiness = showing(Codex, CODEX_IDLE);
    readiness.feed(&[&b"\x1b[?2026h"[..], &vec![0; 2 << 20]].concat(), SETTLED);
    assert_eq!(readiness.status(SETTLED).evidence.rule, "unfinished-frame");
}

#[test]
fn a_huge_repeat_count_is_capped() {
    assert_eq!(showing(Codex, "x\x1b[65535b").exit_tail().unwrap(), "x".repeat(1_000));
}

#[test]
fn an_emoji_may_end_a_row() {
    let mut readiness = Readiness::new(Codex, 2, 3);
    readiness.feed("❤\x1b[5b\u{fe0f}❤\x1b[2F❯ \x1b[9S\u{301}ok".as_bytes(), 0);
    assert!(readiness.exit_tail().unwrap().ends_with("ok"));
}
