//! Windows directories, the folder of Codex's database, and a writer lock that cannot be tested.

use std::fs;

use serde_json::json;
use threadline_core::{Agent, Code};
use threadline_history::Query;

use crate::{codex_listing::database, home::*};

#[test]
fn every_spelling_of_a_windows_directory_lists_all_its_conversations() {
    let home = Home::new();
    let claude = |number: u32, folder: &str, cwd: &str| {
        let prompt = user(number, "hi").with(json!({"cwd": cwd}));
        home.jsonl(format!(".claude/projects/{folder}/{}.jsonl", id(number)), &[prompt]);
    };
    claude(1, "Q--w-app", r"Q:\w\app");
    claude(2, "q--w-app", r"q:\w\app");
    claude(3, "----Q--w-app", r"\\?\Q:\w\app");
    claude(4, "Q--w-app", r"Q:\w-app");
    home.codex(5, &[meta(5, json!({"cwd": "Q:/w/app/"})), asked("hi")]);
    for directory in [r"Q:\w\app", r"q:\w\app\", "Q:/w/app", r"\\?\Q:\w\app"] {
        let expected = [5, 3, 2, 1].map(|number| json!({"id": id(number)}));
        home.check(directory, home.list(Query::in_dir(directory)), json!({"sessions": expected}));
    }
}

#[test]
fn a_file_that_names_no_directory_is_found_by_its_folder_in_either_case() {
    let home = Home::new();
    home.jsonl(format!(".claude/projects/q--w-app/{}.jsonl", id(1)), &[user(1, "hi").with(json!({"cwd": null}))]);
    home.check("", home.list(Query::in_dir(r"Q:\w\app")), json!({"sessions": [{"cwd": r"Q:\w\app"}]}));
}

#[test]
fn a_prefix_in_the_database_is_not_shown() {
    let home = Home::new();
    let rollout = home.codex(1, &[meta(1, json!({"cwd": r"Q:\w\old"})), asked("hi")]);
    database(&home, 1, &rollout, "$APP").execute("UPDATE threads SET cwd = ?", [r"\\?\Q:\w\app"]).unwrap();
    home.check("", home.list(Query::in_dir(r"q:\w\app")), json!({"sessions": [{"cwd": r"Q:\w\app"}]}));
}

#[test]
fn the_configuration_moves_the_database() {
    let cases = [
        ("sqlite_home = \"$HOME/db\"", "db"),
        ("sqlite_home = 'db'", ".codex/db"),
        ("sqlite_home = '../db'", "db"),
        ("'sqlite_home' = '~/db' # on a local disk", "db"),
        ("# sqlite_home = 'db'", ".codex"),
        ("[tools]\nsqlite_home = 'db'", ".codex"),
        ("sqlite_home = 7", ".codex"),
        ("sqlite_home = [", ".codex"),
    ];
    for (config, folder) in cases {
        let home = Home::new();
        home.codex(1, &thread(1, &["hi"]));
        home.write(".codex/config.toml", home.expand(config));
        drop(database(&home, 1, &home.path("moved.jsonl"), "$APP"));
        fs::rename(home.path(".codex/state_5.sqlite"), home.folder(folder).join("state_5.sqlite")).unwrap();
        assert_eq!(home.stores().codex_database_dir.path, home.path(folder), "{config}");
        assert_eq!(
            home.history().verify(&id(1), None).unwrap().reason,
            Some(threadline_history::Reason::Missing),
            "{config}"
        );
    }
}

#[test]
fn a_writer_lock_that_cannot_be_tested_is_unreadable() {
    let home = Home::new();
    home.codex(1, &thread(1, &["hi"]));
    let lock = home.folder(&format!(".codex/thread-writer-locks/{}.lock", id(1)));
    let verification = json!(home.history().verify(&id(1), None).unwrap());
    let findings = json!([{"code": "unreadable", "path": lock}]);
    home.check("", verification, json!({"resumable": false, "reason": "unreadable", "findings": findings}));
    assert_eq!(home.history().owner(Agent::Codex, &id(1)).unwrap_err().code(), Code::Unreadable);
}
