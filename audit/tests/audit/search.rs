//! Search sees decoded text, and only that.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use threadline_audit::SearchOptions;
use threadline_core::Code;

use crate::{audit, audit_of, each, home::*};

/// The hits for `text`, which is a regular expression if it is between slashes.
fn hits(home: &Home, text: &str) -> Value {
    let pattern = text.strip_prefix('/').and_then(|text| text.strip_suffix('/'));
    let options = SearchOptions { regex: pattern.is_some(), limit: None };
    json!(audit(home).search(pattern.unwrap_or(text), &options).unwrap().hits)
}

/// The record as a writer spells it that escapes all it may.
fn escaped(record: Value) -> Value {
    let unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() && !b"<>&'".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    record.to_string().replace('/', "\\/").encode_utf16().map(unit).collect::<String>().into()
}

#[test]
fn a_phrase_is_found_however_json_spells_it() {
    let text = "He said \"stop\" at C:\\tmp/a<b>\nthen Ünïcode 你好 🚀 a.c";
    let found = [
        "said \"stop\"",
        "C:\\tmp/a<b>",
        ">\nthen",
        "ünïcode",
        "你好 🚀",
        "he said",
        "He said",
        "/s..d|nothing/",
        "/^then/",
        "/\\Sn.code/",
    ];
    let missed = ["HE said", "\\\"stop", "nthen", "u00dc", "s..d", "/^said/"];
    for record in [user(1, text), escaped(user(1, text))] {
        let home = Home::new();
        home.claude(1, &[record]);
        found.iter().for_each(|text| home.check(text, hits(&home, text), json!([{"line": 1}])));
        missed.iter().for_each(|text| home.check(text, hits(&home, text), json!([])));
    }
}

#[test]
fn every_role_is_searched_newest_first() {
    let home = Home::new();
    let run = call(2, "Bash", json!({"command": "grep \"needle\""}));
    home.claude(
        1,
        &[user(1, "a needle"), run, call(3, "Read", json!({})), result(4, 3, "needle", false), reply(5, "needle")],
    );
    let arguments = json!({"cmd": "echo \"needle\""}).to_string();
    home.codex(
        2,
        &[meta(2, json!({})), item("function_call", json!({"name": "exec_command", "arguments": arguments}))],
    );
    home.check(
        "all",
        hits(&home, "needle"),
        each("role", &["tool-input", "reply", "tool-output", "tool-input", "prompt"]),
    );
    home.check("quoted", hits(&home, "\"needle\""), each("snippet", &["echo \"needle\"", "grep \"needle\""]));
    let few = audit(&home).search("needle", &SearchOptions { regex: false, limit: Some(1) }).unwrap();
    home.check("limit", json!(few), json!({"total": 5, "hits": [{"id": id(2), "agent": "codex"}]}));
}

#[test]
fn spilled_output_and_prompt_logs_are_searched() {
    let home = Home::new();
    home.claude(1, &chat(&["a"]));
    let path = home.write(home.project("$APP").join(id(1)).join("tool-results/big.txt"), "spilled");
    home.jsonl(".codex/history.jsonl", &[json!({"session_id": id(9), "ts": 1, "text": "logged"})]);
    home.check("spilled", hits(&home, "spilled"), json!([{"id": id(1), "path": path, "line": null}]));
    home.check("logged", hits(&home, "logged"), json!([{"id": id(9)}]));
}

#[test]
fn encodings_keys_and_instructions_are_never_searched() {
    let (home, blob) = (Home::new(), format!("{0}needle{0}", noise(200)));
    let thinking = json!({"message": {"content": [{"type": "thinking", "signature": "needle"}]}});
    let records = [
        user(1, json!([{"type": "image", "source": {"data": "needle"}}])),
        reply(2, "").with(thinking),
        call(3, "Tool", json!({"needle": 1, "data": blob})),
        result(4, 3, &format!("{blob} <system-reminder>needle</system-reminder>"), false),
        user(5, "needle").with(json!({"isMeta": true})),
        user(6, "<system-reminder>needle</system-reminder>hello").with(json!({"gitBranch": "needle"})),
    ];
    home.claude(1, &records);
    let head = meta(2, json!({"base_instructions": {"text": "needle"}}));
    let reasoning = item("reasoning", json!({"encrypted_content": "needle"}));
    home.codex(
        2,
        &[head, message("developer", "needle"), message("user", "# AGENTS.md instructions needle"), reasoning],
    );
    assert_eq!(hits(&home, "needle"), json!([]));
}

#[test]
fn a_snippet_shows_no_part_of_a_credential() {
    for gap in [0, 30, 50, 59] {
        let (home, gap) = (Home::new(), "é".repeat(gap / 2));
        let by_key = call(2, "Tool", json!({"password": format!("needle{}", noise(12))}));
        home.claude(1, &[user(1, format!("{0} {gap}needle{gap} {0}", token())), by_key]);
        for text in ["needle", "ghp_", &token(), "/.+/"] {
            let found = hits(&home, text).to_string();
            assert!(found.contains("[masked]") && !found.contains("aB3") && !found.contains("K2m"), "{found}");
        }
        let revealed = audit_of(&[&home], json!({"reveal": true})).unwrap().search("ghp_", &SearchOptions::default());
        assert!(revealed.unwrap().hits[0].snippet.contains(&token()));
    }
}

#[test]
fn a_bad_pattern_is_an_error() {
    for pattern in ["", "(", "(a{1000}){1000}{1000}"] {
        let error = audit(&Home::new()).search(pattern, &SearchOptions { regex: true, limit: None }).unwrap_err();
        assert_eq!(error.code(), Code::InvalidArgument);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_prefilter_never_hides_a_match(
        parts in prop::array::uniform3(r#"[abnuAB0_.éÉß你🚀"'/\\<& \n\t-]{1,8}"#),
        form in 0..6usize,
        is_escaped: bool,
    ) {
        let (home, text, literal) = (Home::new(), format!("x{}x", parts.concat()), regex::escape(&parts[1]));
        let arguments = json!({"cmd": text}).to_string();
        let spell = |record| if is_escaped { escaped(record) } else { record };
        home.claude(1, &[spell(user(1, &*text))]);
        home.codex(2, &[meta(2, json!({})), spell(item("function_call", json!({"name": "shell", "arguments": arguments})))]);
        let forms = ["@", "zzz|@", "(?:zzz)?@", "(?i)@(?s:.)", "[^z]@+", "(?:@|qq){1,2}"];
        let pattern = forms[form].replace('@', &literal);
        prop_assert_eq!(hits(&home, &format!("/{pattern}/")).as_array().unwrap().len(), 2);
        prop_assert_eq!(hits(&home, &format!("/{}/", literal.to_lowercase())).as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_phrase_is_found_across_the_pieces_that_its_text_is_joined_from() {
    let home = Home::new();
    let command = "<command-name>/review</command-name>\n<command-args> the parser</command-args>";
    home.claude(1, &[user(1, command), reply(2, "ok")]);
    let arguments = json!({"command": ["git", "commit", "-m", "mend it"]});
    home.codex(2, &[thread(2, &["a"]), function("c1", "shell", arguments, "")].concat());
    for phrase in ["review the parser", "git commit -m 'mend it'"] {
        home.check(phrase, hits(&home, phrase), json!([{}]));
    }
}

#[test]
fn a_file_that_has_only_the_words_of_a_phrase_is_not_parsed() {
    let home = Home::new();
    home.claude(1, &[user(1, "a function is not here"), json!("damaged")]);
    let damaged_lines = |text| audit(&home).search(text, &SearchOptions::default()).unwrap().coverage.damaged_lines;
    assert_eq!((damaged_lines("not a function"), damaged_lines("is not here")), (0, 1));
}
