//! Files as editors save them, and stores that hold what they should not.

use std::fs;

use serde_json::{Value, json};
use threadline_history::Query;

use crate::home::*;

fn respaced(text: &str) -> String {
    let spread = |line| format!("{:#}", serde_json::from_str::<Value>(line).unwrap()).replace('\n', " ");
    text.lines().map(|line| spread(line).replace("\": ", "\" :\t") + " \n").collect()
}

#[test]
fn files_read_the_same_however_an_editor_saves_them() {
    type Save = fn(&str) -> String;
    let editors: [(&str, Save); 6] = [
        ("CRLF", |text| text.replace('\n', "\r\n")),
        ("BOM", |text| format!("\u{feff}{text}")),
        ("blank lines", |text| format!("\n{}", text.replace('\n', "\n \r\n\n"))),
        ("no final newline", |text| text.trim_end().to_owned()),
        ("re-spaced", respaced),
        ("escaped", |text| text.replace('é', r"\u00e9").replace('/', r"\/")),
    ];
    for (editor, save) in editors {
        let home = Home::new();
        let paths = [
            home.claude(1, &[user(1, "café"), call(2, "Read", json!({})), result(3, 2, "x", false), user(4, "שלום")]),
            home.codex(2, &thread(2, &["café", "你好"])),
            home.jsonl(".codex/session_index.jsonl", &[json!({"id": id(2), "thread_name": "Café"})]),
            home.registry(&[row("tab", 1)]),
            home.jsonl(".sapiom/harness/events.ndjson", &[logged(1, 3, "prompt.submitted", json!({"prompt": "é"}))]),
        ];
        let read = || {
            json!([
                home.list(Query::all()),
                home.list(Query::all().scan_limit(0))["findings"],
                home.turns(1),
                home.turns(2)
            ])
        };
        let mut expected = read();
        if editor == "BOM" {
            // Codex itself refuses such a file.
            let row = &mut expected[0]["sessions"][0];
            (row["continuation"], row["reason"]) = (json!("continue"), json!("damaged"));
        }
        paths.iter().for_each(|path| fs::write(path, save(&fs::read_to_string(path).unwrap())).unwrap());
        assert_eq!(read(), expected, "{editor}");
    }
}

#[test]
fn utf16_is_named() {
    let home = Home::new();
    let text = format!("\u{feff}{}", home.lines(&chat(&["a"])));
    home.write(home.claude(1, &[]), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert!(home.list(Query::all())["findings"].to_string().contains("UTF-16"));
}

#[test]
fn fields_of_the_wrong_shape_cost_only_themselves() {
    let deep: String = "[".repeat(5000) + &"]".repeat(5000);
    for odd in ["7", "-1e999", "18446744073709551615", "[]", "{}", "null", "true", r#""\ud83d""#, &deep] {
        let home = Home::new();
        let fields = json!({"timestamp": "ODD", "gitBranch": "ODD", "version": "ODD", "origin": "ODD"});
        let usage = json!({"message": {"id": "ODD", "usage": {"input_tokens": "ODD", "output_tokens": "ODD"}}});
        let records = [user(1, "a").with(fields), reply(2, "ok").with(usage), call(3, "Bash", json!("ODD"))];
        home.claude(1, &records.map(|record| record.to_string().replace("\"ODD\"", odd).into()));
        home.check(&odd[..1], home.turns(1), json!([{"prompt": "a", "reply": "ok"}]));
        assert!(home.brief(1).contains("> ok"));
    }
}

#[test]
fn a_wrecked_file_gives_few_findings() {
    let home = Home::new();
    home.claude(1, &[chat(&["a"]), vec![json!("oops"); 5000], vec!["{\"a\":".repeat(50_000).into()]].concat());
    let listing = home.history().list(&Query::all()).unwrap();
    assert_eq!((listing.sessions.len(), listing.findings.len()), (1, 20));
}

#[test]
fn a_long_wrecked_tail_gives_the_same_listing_through_windows() {
    let home = Home::new();
    let wreck = [json!("oops"), json!({"type": "novel"})].into_iter().cycle().take(10_000).collect();
    let last = reply(9, "ok").with(json!({"gitBranch": "last"}));
    home.claude(1, &[chat(&["a"]), vec![last, named("Mine")], wreck].concat());
    let mut whole = home.list(Query::all());
    assert_eq!(whole["findings"][19]["message"], "4981 more problems from here on");
    whole["sessions"][0]["turns"] = Value::Null;
    assert_eq!(home.list(Query::all().scan_limit(0)), whole);
}

#[test]
fn a_line_of_endless_records_is_recovered_only_in_part() {
    let home = Home::new();
    home.claude(1, &[chat(&["a"]), vec![r#"{"a":1}"#.repeat(60_000).into()]].concat());
    let finding = json!({"message": "the line is damaged; 50000 of its records were recovered"});
    home.check("list", home.list(Query::all()), json!({"sessions": [{"title": "a"}], "findings": [finding]}));
}

#[test]
fn an_endless_array_is_read_only_in_part() {
    let home = Home::new();
    home.claude(1, &[user(1, "a"), user(2, vec![json!({"type": "novel"}); 100_001]), user(3, "b")]);
    let finding = json!({"message": "the line holds more than 100000 items; the rest were skipped"});
    home.check("list", home.list(Query::all()), json!({"sessions": [{"turns": 2}], "findings": [finding]}));
}

#[test]
fn a_compressed_file_that_expands_without_end_is_given_up() {
    let home = Home::new();
    let pack = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    // A frame of 4 MiB, over and over: 4 GiB in all.
    let endless = pack(&vec![b'x'; 4 << 20]).repeat(1 << 10);
    home.write(rollout(1, "") + ".zst", [pack(home.lines(&thread(1, &["a"])).as_bytes()), endless].concat());
    let listing = home.history().list(&Query::all()).unwrap();
    home.check("row", json!(listing.sessions), json!([{"title": "a", "reason": "damaged"}]));
    assert!(codes(&listing.findings).contains(&"too-large"));
}

#[test]
fn a_cycle_of_bases_gives_each_turn_once() {
    let home = Home::new();
    let fork = |number, base, len, text| [vec![based(number, base, len)], said(&[text])].concat();
    let len = home.lines(&fork(1, 2, 999, "a")).len();
    home.codex(1, &fork(1, 2, len, "a"));
    home.codex(2, &fork(2, 1, len, "b"));
    let expected = json!({"turns": [{"prompt": "b"}, {"prompt": "a"}], "findings": [{"code": "base-missing"}]});
    home.check("cycle", json!(home.history().transcript(&id(1)).unwrap()), expected);
}

#[cfg(unix)]
#[test]
fn a_fifo_is_never_opened() {
    let home = Home::new();
    home.claude(1, &chat(&["a"]));
    let others = [".codex/session_index.jsonl", ".codex/state_5.sqlite", ".sapiom/harness/events.ndjson"];
    let others = others.map(|path| home.write(path, ""));
    for path in [home.claude(2, &[]), home.codex(3, &[]), home.registry(&[])].into_iter().chain(others) {
        fs::remove_file(&path).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
    }
    let listing = home.history().list(&Query::all()).unwrap();
    assert_eq!((listing.sessions.len(), codes(&listing.findings)), (1, vec!["not-a-file"; 5]));
}

#[cfg(unix)]
#[test]
fn loops_of_links_end_and_repeat_nothing() {
    use std::os::unix::fs::symlink;
    let home = Home::new();
    let (claude, codex) = (home.claude(1, &chat(&["a"])), home.codex(2, &thread(2, &["a"])));
    for number in 0..40 {
        symlink(".", home.path(&format!(".codex/sessions/loop{number}"))).unwrap();
    }
    symlink(".", home.path(".claude/projects/loop")).unwrap();
    symlink("knot", home.path("knot")).unwrap();
    symlink("knot.jsonl", claude.with_file_name("knot.jsonl")).unwrap();
    let expected = json!({"sessions": [{"path": codex}, {"path": claude}], "findings": [{"code": "unreadable"}]});
    home.check("all", home.list(Query::all().subagents(true)), expected);
    assert_eq!(home.rows_in("knot"), json!([]));
}

#[cfg(unix)]
#[test]
fn an_unreadable_folder_hides_nothing_else() {
    let home = Home::new();
    home.claude_in("$HOME/locked", 1, &chat(&["a"]));
    home.claude(2, &chat(&["a"]));
    home.codex(3, &thread(3, &["a"]));
    while_locked(&home.project("$HOME/locked"), || {
        let finding = json!({"code": "unreadable", "path": home.project("$HOME/locked")});
        home.check("list", home.list(Query::all()), json!({"sessions": [{}, {}], "findings": [finding]}));
        for (number, reason) in [(1, json!("unreadable")), (2, json!(null)), (3, json!(null))] {
            home.check(number, json!(home.history().verify(&id(number), None).unwrap()), json!({"reason": reason}));
        }
    });
}
