//! Time ranges, time zones, directories and agents.

use serde_json::json;
use threadline_audit::{Audit, AuditOptions, GroupBy};
use threadline_core::{Code, Stores};

use crate::{audit_of, each, home::*, rows};

#[test]
fn filters_narrow_the_rows() {
    let home = Home::new();
    home.claude(1, &chat(&["one", "two"]));
    home.claude_in("$APP/sub", 2, &[user(5, "below")]);
    home.claude_in("$APP-2", 3, &[user(6, "beside")]);
    home.codex(9, &thread(9, &["codex"]));
    let cases: [(_, &[&str]); 8] = [
        (json!({"since": at(3), "until": at(6)}), &["two", "below"]),
        (json!({"until": "2026-08-20T14:00:02+02:00"}), &["one"]),
        (json!({"until": "2026-08-20T21:00:02", "tz": "Asia/Tokyo"}), &["one"]),
        (json!({"since": "2026-08-21"}), &[]),
        (json!({"since": "2026-08-21", "tz": "Pacific/Kiritimati", "agent": "codex"}), &["codex"]),
        (json!({"until": "200y"}), &[]),
        (json!({"cwd": "$APP", "agent": "claude-code"}), &["one", "two", "below"]),
        (json!({"cwd": "$APP/sub"}), &["below"]),
    ];
    for (options, texts) in cases {
        home.check(&options, rows(audit_of(&[&home], options.clone()).unwrap().prompts()), each("text", texts));
    }
}

#[test]
fn a_day_is_a_day_in_the_stated_zone() {
    let home = Home::new();
    home.claude(1, &chat(&["a"]));
    for (zone, day) in [("UTC", "2026-08-20"), ("Pacific/Auckland", "2026-08-21")] {
        let report = audit_of(&[&home], json!({"tz": zone})).unwrap().usage(GroupBy::Day).unwrap();
        home.check(zone, json!(report), json!({"timeZone": zone, "rows": [{"key": day}]}));
    }
}

#[test]
fn a_filter_does_not_turn_a_copy_into_an_original() {
    let home = Home::new();
    home.codex(1, &[meta(1, json!({})), counted(100, 100)]);
    let late = |total, last| counted(total, last).with(json!({"timestamp": at(200)}));
    home.codex(2, &[meta(2, json!({"forked_from_id": id(1), "cwd": "$HOME/new"})), late(100, 100), late(150, 50)]);
    for options in [json!({"since": at(150)}), json!({"cwd": "$HOME/new"})] {
        assert_eq!(audit_of(&[&home], options).unwrap().usage(GroupBy::Day).unwrap().total.output, 50);
    }
}

#[test]
fn a_mistake_does_not_pass_for_a_clean_audit() {
    let home = Home::new();
    for options in [json!({"since": "soon"}), json!({"until": "99999999y"}), json!({"tz": "Mars/Base"})] {
        assert_eq!(audit_of(&[&home], options).unwrap_err().code(), Code::InvalidArgument);
    }
    let mistyped = threadline_audit::Home::new("x", Stores::in_home(home.path("nowhere")).unwrap());
    assert_eq!(Audit::new([mistyped], &AuditOptions::default()).unwrap_err().code(), Code::InvalidArgument);
}

#[test]
fn a_file_that_ends_before_the_range_is_not_read_whatever_its_mtime() {
    let home = Home::new();
    home.claude(1, &chat(&["old"]));
    let later = user(3, "new").with(json!({"timestamp": "2026-08-22T00:00:00Z"}));
    // Its last record is older than the one before it.
    let path = home.claude(2, &[user(1, "first"), later, reply(4, "late")]);
    std::fs::File::options().append(true).open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut prompts = audit_of(&[&home], json!({"since": "2026-08-21"})).unwrap().prompts();
    let texts: Vec<String> = prompts.by_ref().map(|row| row.unwrap().text).collect();
    assert_eq!((texts, prompts.coverage().files), (vec!["new".to_owned()], 1));
}
