//! However much of a file is read, and in however many goes, the row agrees with a whole-file read.

use std::{fs, io::Write};

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use threadline_history::Query;

use crate::{codex_listing::compress, home::*};

/// What each record is, and how much padding it has: around the sizes at which reads change.
fn steps() -> impl Strategy<Value = Vec<(u8, usize)>> {
    vec((0..9u8, prop_oneof![6 => 0..40usize, 2 => 7_800..8_400usize, 1 => 60_000..140_000usize]), 0..16)
}

fn claude(steps: &[(u8, usize)]) -> Vec<Value> {
    let record = |(number, (kind, len)): (u32, &(u8, usize))| {
        let text = format!("{number} {}", "é".repeat(len / 2));
        match kind {
            0 | 1 => user(number, text),
            2 => reply(number, &text).with(json!({"gitBranch": format!("b{number}")})),
            3 => result(number, 1, &text, false),
            4 => user(number, text).with(json!({"isMeta": true})),
            5 => user(number, text).with(json!({"parentUuid": "r1"})),
            6 => json!({"type": "file-history-snapshot", "snapshot": text}),
            7 => format!("{{\"cut\":\"{text}").into(),
            _ => named(&format!("name {number}")),
        }
    };
    let mut records: Vec<_> = (1..).zip(steps).map(record).collect();
    // Claude Code repeats its titles near the end of the file, which is where a window looks.
    records.extend(records.iter().rfind(|record| record["type"] == "custom-title").cloned());
    records
}

fn codex(steps: &[(u8, usize)]) -> Vec<Value> {
    let record = |(number, (kind, len)): (u32, &(u8, usize))| {
        let text = format!("{number} {}", "é".repeat(len / 2));
        let record = match kind {
            0 | 1 => asked(&text),
            2 => completed("UserMessage", json!({"content": [{"type": "text", "text": text}]})),
            3 | 4 => message("user", &text),
            5 => line("turn_context", json!({"cwd": format!("$HOME/{number}")})),
            6 => event("thread_rolled_back", json!({"num_turns": 1})),
            7 => return format!("{{\"cut\":\"{text}").into(),
            _ => event("agent_message", json!({"message": text})),
        };
        record.with(json!({"timestamp": at(number)}))
    };
    [meta(2, json!({}))].into_iter().chain((3..).zip(steps).map(record)).collect()
}

fn rows(home: &Home, limit: u64) -> Vec<Value> {
    serde_json::from_value(home.list(Query::all().scan_limit(limit))["sessions"].take()).unwrap()
}

#[test]
fn the_last_name_between_the_windows_is_found() {
    let filler = vec![json!({"type": "file-history-snapshot", "snapshot": "x".repeat(100_000)}); 12];
    let renamed = |name| event("thread_name_updated", json!({"thread_name": name}));
    // A current version is searched throughout only once one of its ends shows a name.
    for (claude_version, codex_version, before) in [("2.0.77", "0.120.0", &filler[..]), ("2.1.358", "0.177.4", &[])] {
        let home = Home::new();
        let start = user(1, "hi").with(json!({"version": claude_version}));
        let names = [&[named("First")], &filler[..], &[named("Last")], &filler].concat();
        home.claude(1, &[&[start], before, &names, &[reply(2, "ok")]].concat());
        let start = [meta(2, json!({"cli_version": codex_version})), asked("hi")];
        let names = [&[renamed("First")], &filler[..], &[renamed("Last")], &filler].concat();
        home.codex(2, &[&start, before, &names, &[asked("more")]].concat());
        let row = json!({"title": "Last", "turns": null});
        home.check(claude_version, json!(rows(&home, 1 << 20)), json!([row, row]));
        home.check("windows only", json!(rows(&home, 0)), json!([{"title": "hi"}, {"title": "hi"}]));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_scan_limit_gives_the_same_rows(steps in steps(), limit in 0..200_000u64, is_compressed: bool) {
        let home = Home::new();
        home.claude(1, &claude(&steps));
        let plain = home.codex(2, &codex(&steps));
        if is_compressed {
            compress(&plain);
            fs::remove_file(plain).unwrap();
        }
        let whole = rows(&home, u64::MAX);
        for mut seen in [rows(&home, 0), rows(&home, limit)] {
            for (row, exact) in seen.iter_mut().zip(&whole).filter(|(row, _)| row["turns"].is_null()) {
                row["turns"] = exact["turns"].clone();
            }
            prop_assert_eq!(&seen, &whole);
        }
        for row in whole {
            let turns = home.history().transcript(row["id"].as_str().unwrap()).unwrap().turns;
            prop_assert_eq!(&row["turns"], turns.iter().filter(|turn| turn.prompt.is_some() && !turn.discarded).count());
        }
    }

    #[test]
    fn a_file_read_as_it_grows_gives_the_same_listing(steps in steps(), pieces in 1..6usize, is_codex: bool) {
        let home = Home::new();
        let (path, records) = if is_codex { (home.codex(2, &[]), codex(&steps)) } else { (home.claude(1, &[]), claude(&steps)) };
        let (history, content, mut file) = (home.history(), home.lines(&records), fs::File::create(path).unwrap());
        for piece in content.as_bytes().chunks(content.len() / pieces + 1) {
            file.write_all(piece).unwrap();
            prop_assert_eq!(json!(history.list(&Query::all()).unwrap()), home.list(Query::all()));
        }
    }
}
