//! Reading asciicast.

use std::io::{self, BufReader, Read};

use serde_json::json;
use threadline_core::{Agent::Codex, Code};
use threadline_readiness::replay;

use crate::{CODEX_IDLE, CODEX_TRUST, draw, label};

const HEADER: &str = r#"{"version": 2, "width": 40, "height": 16}"#;

fn cast() -> String {
    let output = |at: f64, picture| json!([at, "o", String::from_utf8(draw(picture)).unwrap()]);
    let events = [
        output(0.5, CODEX_TRUST),
        json!([0.75, "r", "40x2"]),
        json!([1, "r", "40x16"]),
        json!([1, "i", "\r"]),
        output(1.25, CODEX_IDLE),
    ];
    format!("{HEADER}\n{}\n", events.map(|event| event.to_string()).join("\n"))
}

#[test]
fn changes_come_from_output_resizes_and_timers() {
    let changes = replay(cast().as_bytes(), Codex).unwrap().changes;
    let changes: Vec<_> =
        changes.iter().map(|change| format!("{} {}", change.at, label(change.state, change.reason))).collect();
    assert_eq!(
        changes,
        ["0 starting", "0.5 blocked:trust", "0.75 blocked:other", "1 blocked:trust", "1.25 starting", "1.45 ready"]
    );
}

#[test]
fn how_the_file_was_saved_changes_nothing() {
    let cast = cast();
    let expected = replay(cast.as_bytes(), Codex).unwrap();
    let blank_lines = format!("\n{}", cast.replace('\n', "\n \n\n"));
    for saved in [cast.replace('\n', "\r\n"), format!("\u{feff}{cast}"), blank_lines, cast.trim_end().to_owned()] {
        assert_eq!(replay(saved.as_bytes(), Codex).unwrap(), expected, "{saved:?}");
    }
}

#[test]
fn a_damaged_line_is_named() {
    let cases = [
        (String::new(), "line 1: expected an asciicast header: the recording is empty"),
        ("hello".to_owned(), "line 1: expected an asciicast header"),
        (r#"{"version": 4}"#.to_owned(), "this is version 4"),
        (format!("{HEADER}\n\n[1, \"o\", \"cut"), "line 3: expected an event"),
        (format!("{HEADER}\n[-1, \"o\", \"\"]"), "the time is negative"),
        (format!("{HEADER}\n[1, \"r\", \"wide\"]"), "the size is not COLSxROWS"),
    ];
    for (cast, expected) in cases {
        let error = replay(cast.as_bytes(), Codex).unwrap_err();
        assert_eq!(error.code(), Code::Damaged);
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn an_endless_line_is_refused() {
    let error = replay(BufReader::new(b"\n".chain(io::repeat(b'x'))), Codex).unwrap_err().finding();
    assert_eq!((error.code, error.offset), (Code::TooLarge, Some(1)));
}

#[test]
fn version_3_gives_intervals() {
    let mut lines = vec![r#"{"version": 3, "term": {"cols": 40, "rows": 16}}"#.to_owned(), "# a comment".to_owned()];
    let mut previous = 0.0;
    for line in cast().lines().skip(1) {
        let (at, kind, data): (f64, String, String) = serde_json::from_str(line).unwrap();
        lines.push(json!([at - previous, kind, data]).to_string());
        previous = at;
    }
    assert_eq!(replay(lines.join("\n").as_bytes(), Codex).unwrap(), replay(cast().as_bytes(), Codex).unwrap());
}

#[test]
fn later_evidence_for_the_same_state_is_listed() {
    let output = |at: f64, picture| json!([at, "o", String::from_utf8(draw(picture)).unwrap()]);
    let cast = format!("{HEADER}\n{}\n{}", output(1.0, "$ codex‸"), output(2.0, CODEX_IDLE));
    let changes = replay(cast.as_bytes(), Codex).unwrap().changes;
    let later: Vec<_> = changes[0].later.iter().map(|later| (later.at, later.evidence.rule.as_str())).collect();
    assert_eq!(later, [(1.0, "no-composer"), (2.0, "settling")]);
}
