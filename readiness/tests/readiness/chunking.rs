//! How output is split, and how often the host asks, change nothing.

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};
use threadline_core::Agent;
use threadline_readiness::Readiness;

use crate::{
    CODEX_IDLE, CODEX_TRUST, SETTLED,
    casts::{Cast, Event},
    draw,
};

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

fn piece_sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(prop_oneof![1..4usize, 1..200usize], 1..8)
}

fn feed_in_pieces(readiness: &mut Readiness, mut bytes: &[u8], at_ms: u64, sizes: &[usize]) {
    for &size in sizes.iter().cycle() {
        let Some(piece) = bytes.split_off(..size.min(bytes.len())).filter(|piece| !piece.is_empty()) else { break };
        readiness.feed(piece, at_ms);
    }
}

#[test]
fn recordings_give_the_same_statuses_in_any_pieces() {
    let casts = Cast::all();
    let outcome = runner(40).run(&(0..casts.len(), piece_sizes()), |(index, sizes)| {
        let (mut whole, mut split) = (casts[index].terminal(), casts[index].terminal());
        for (at, event) in &casts[index].events {
            if let Event::Output(bytes) = event {
                whole.feed(bytes, *at);
                feed_in_pieces(&mut split, bytes, *at, &sizes);
            }
            prop_assert_eq!(whole.status(*at), split.status(*at));
        }
        Ok(())
    });
    outcome.unwrap();
}

/// Pieces of sequences, whole screens and stray bytes.
fn noise() -> impl Strategy<Value = Vec<u8>> {
    const PARTS: &str = "\x1b \x1b[ \x1b]0; \x1bP \x07 \x18 \r \n \x08 ; 3 65535 ? m b H J L P @ r é ─ ❯ 界 ❤ \u{fe0f} \u{301} \
        \x1b[?2026h \x1b[?2026l \x1b[?1049h \x1b[?1049l \x1b[?25h \x1b[m \x1b7 \x1b8 \x1bM";
    let part = prop_oneof![
        12 => select(PARTS.split(' ').map(|part| part.as_bytes().to_vec()).collect::<Vec<_>>()),
        1 => select(vec![draw(CODEX_IDLE), draw(CODEX_TRUST), draw("===\n❯ \n===")]),
        4 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    prop::collection::vec(part, 0..40).prop_map(|parts| parts.concat())
}

#[test]
fn noise_gives_the_same_screen_in_any_pieces_at_any_size() {
    let steps = prop::collection::vec((noise(), prop_oneof![0..6u32, Just(40)], 1..8u32), 1..4);
    let outcome = runner(600).run(&(select(&Agent::ALL), steps, piece_sizes()), |(agent, steps, sizes)| {
        let (mut whole, mut split) = (Readiness::new(agent, 40, 6), Readiness::new(agent, 40, 6));
        for ((bytes, cols, rows), at) in steps.into_iter().zip((0..).step_by(150)) {
            whole.resize(cols, rows);
            split.resize(cols, rows);
            whole.feed(&bytes, at);
            feed_in_pieces(&mut split, &bytes, at, &sizes);
            prop_assert_eq!(whole.status(at + SETTLED), split.status(at + SETTLED));
            prop_assert_eq!(whole.exit_tail(), split.exit_tail());
        }
        Ok(())
    });
    outcome.unwrap();
}
