//! Real agents' output, whole and as 4 KB tails.

use threadline_core::Agent::{ClaudeCode, Codex};
use threadline_readiness::{State, judge_tail};

use crate::{
    casts::{Cast, Event},
    label_at,
};

#[test]
fn every_marker_has_its_state() {
    for cast in Cast::all() {
        let mut readiness = cast.terminal();
        for (at, event) in &cast.events {
            match event {
                Event::Output(bytes) => readiness.feed(bytes, *at),
                Event::Marker(expected) => assert_eq!(&label_at(&readiness, *at), expected, "{} at {at}", cast.name),
            }
        }
    }
}

#[test]
fn nothing_is_ready_before_an_opening_dialog() {
    for cast in Cast::all() {
        let opening = cast.events.iter().find_map(|(at, event)| match event {
            Event::Marker(label) if label != "starting" => Some((*at, label)),
            _ => None,
        });
        let Some((opens_at, _)) = opening.filter(|(_, label)| label.starts_with("blocked")) else { continue };
        let changes = threadline_readiness::replay(cast.text.as_bytes(), cast.agent).unwrap().changes;
        let early = changes.iter().find(|change| change.state == State::Ready && change.at * 1000.0 < opens_at as f64);
        assert_eq!(early, None, "{}", cast.name);
    }
}

/// Each marker's label, with the state judged from the last `length` bytes before it.
fn tails(length: usize) -> Vec<(String, State)> {
    let mut judged = Vec::new();
    for cast in Cast::all() {
        let mut output = Vec::new();
        for (_, event) in cast.events {
            match event {
                Event::Output(bytes) => output.extend(bytes),
                Event::Marker(label) => {
                    judged.push((label, judge_tail(cast.agent, &output[output.len().saturating_sub(length)..]).state));
                }
            }
        }
    }
    judged
}

#[test]
fn a_tail_is_never_falsely_ready() {
    for length in [0, 700, 2_001, 4_096] {
        let wrong = tails(length).into_iter().find(|(label, state)| *state == State::Ready && label != "ready");
        assert_eq!(wrong, None, "a tail of {length} bytes");
    }
}

#[test]
fn most_tails_are_recognised() {
    let tails = tails(4_096);
    for state in [State::Ready, State::Blocked] {
        let marked: Vec<_> = tails.iter().filter(|(label, _)| label.starts_with(&state.to_string())).collect();
        let found = marked.iter().filter(|(_, judged)| *judged == state).count();
        assert!(found * 4 >= marked.len() * 3, "{found} of {} {state}", marked.len());
    }
}

#[test]
fn a_tail_of_plain_text_is_judged_by_its_wording() {
    let cases = [
        (ClaudeCode, "Choose the text style", State::Blocked),
        (ClaudeCode, "Select login method", State::Blocked),
        (ClaudeCode, "Compiling the parser", State::Unknown),
        (Codex, "Do you trust the contents of this directory?", State::Blocked),
        (Codex, "Ask Codex to do anything", State::Unknown),
    ];
    for (agent, tail, expected) in cases {
        assert_eq!(judge_tail(agent, tail.as_bytes()).state, expected, "{tail}");
    }
}
