//! The crate through its public interface.

mod bad_input;
mod casts;
mod chunking;
mod input;
mod recordings;
mod replay;
mod screens;
mod timers;

use threadline_core::Agent;
use threadline_readiness::{BlockedReason, Readiness, State};

/// Long enough for any composer to settle.
const SETTLED: u64 = 300;

const CODEX_IDLE: &str = "› ‸\n\n  gpt-5.5 default · ~/app";
const CODEX_DRAFT: &str = "› ‸\n\n  ? for shortcuts";
const CODEX_TRUST: &str = "  Trust this folder?\n\n› 1. Yes\n  2. No";

/// The bytes that draw a picture on a clear 40-column screen. `‸` marks a visible cursor, and `===` a whole rule.
fn draw(picture: &str) -> Vec<u8> {
    let picture = picture.replace("===", &"─".repeat(40)).replace('\n', "\r\n");
    let cursor = if picture.contains('‸') { "\x1b8\x1b[?25h" } else { "" };
    format!("\x1b[?2004h\x1b[?25l\x1b[2J\x1b[H{}{cursor}", picture.replace('‸', "\x1b7")).into_bytes()
}

/// A terminal on which the picture was drawn at time 0.
fn showing(agent: Agent, picture: &str) -> Readiness {
    let mut readiness = Readiness::new(agent, 40, 16);
    readiness.feed(&draw(picture), 0);
    readiness
}

/// A state as the recordings' markers spell it.
fn label(state: State, reason: Option<BlockedReason>) -> String {
    reason.map_or(state.to_string(), |reason| format!("{state}:{reason}"))
}

fn label_at(readiness: &Readiness, at_ms: u64) -> String {
    let status = readiness.status(at_ms);
    label(status.state, status.reason)
}
