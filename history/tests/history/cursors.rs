//! Reading a conversation in several calls, each from the cursor that the one before gave.

use std::fs;

use threadline_core::Code;
use threadline_history::{Cursor, Event, EventKind, Query, Wanted};

use crate::home::{Home, based, chat, id, rollout, said, thread};

/// The prompts after `cursor`, with `(reset)` for a reset, and the next cursor. The cursor goes through its text.
fn prompts_after(home: &Home, cursor: Cursor) -> (Vec<String>, Cursor) {
    let mut events = home.history().events_after(&id(1), Wanted::PROMPTS, cursor).unwrap();
    let describe = |event: Event| match event.kind {
        EventKind::Prompt(prompt) => prompt.text,
        EventKind::Reset => "(reset)".to_owned(),
        other => format!("{other:?}"),
    };
    let prompts = events.by_ref().map(describe).collect();
    (prompts, events.cursor().unwrap().to_string().parse().unwrap())
}

#[test]
fn a_cursor_after_any_event_gives_exactly_the_rest() {
    for case in ["claude-advisor", "claude-goal", "codex-code-mode-tools", "codex-review"] {
        let home = Home::new();
        home.recorded(case);
        let history = home.history();
        let session = &history.list(&Query::all()).unwrap().sessions[0];
        let read = |cursor| history.events_after(session, Wanted::all(), cursor).unwrap();
        let all: Vec<Event> = read(Cursor::default()).collect();
        assert!(all.len() > 10, "{case}");
        let mut events = read(Cursor::default());
        for given in 1..=all.len() {
            events.next();
            assert_eq!(read(events.cursor().unwrap()).collect::<Vec<_>>(), all[given..], "{case} after {given}");
        }
    }
}

#[test]
fn an_unfinished_line_is_withheld_until_its_newline() {
    let home = Home::new();
    let path = home.claude(1, &chat(&["one", "two"])[..3]);
    let whole = fs::read(&path).unwrap();
    for missing in [1, 20] {
        fs::write(&path, &whole[..whole.len() - missing]).unwrap();
        let (prompts, cursor) = prompts_after(&home, Cursor::default());
        assert_eq!(prompts, ["one"]);
        fs::write(&path, &whole).unwrap();
        assert_eq!(prompts_after(&home, cursor).0, ["two"]);
    }
}

#[test]
fn a_replaced_transcript_starts_again_after_a_reset() {
    for replacement in [&["uno"][..], &["uno", "dos"], &["uno", "dos", "tres"]] {
        let home = Home::new();
        home.claude(1, &chat(&["one", "two"]));
        let (_, cursor) = prompts_after(&home, Cursor::default());
        home.claude(1, &chat(replacement));
        let (prompts, cursor) = prompts_after(&home, cursor);
        assert_eq!(prompts, [&["(reset)"], replacement].concat());
        assert_eq!(prompts_after(&home, cursor).0, [""; 0]);
    }
}

#[test]
fn a_cursor_outlives_compression_and_a_new_file_that_builds_on_the_old() {
    let home = Home::new();
    let path = home.codex(1, &thread(1, &["one"]));
    let (_, cursor) = prompts_after(&home, Cursor::default());
    let bytes = fs::read(&path).unwrap();
    fs::write(path.with_extension("jsonl.zst"), zstd::encode_all(&bytes[..], 0).unwrap()).unwrap();
    fs::remove_file(path).unwrap();
    assert_eq!(prompts_after(&home, cursor), (Vec::new(), cursor));

    home.jsonl(rollout(1, &format!("_{}", id(2))), &[vec![based(1, 1, bytes.len())], said(&["two"])].concat());
    assert_eq!(prompts_after(&home, cursor).0, ["two"]);
}

#[test]
fn other_text_is_not_a_cursor() {
    for text in ["", "start", "c1-1-0", "c2-1-0-00", "c1-x-0-00"] {
        assert_eq!(text.parse::<Cursor>().unwrap_err().code(), Code::InvalidArgument, "{text}");
    }
}
