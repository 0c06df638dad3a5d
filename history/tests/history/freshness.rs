//! A long-lived `History` reads little the second time, and is never stale.

use std::{fs, io::Write, path::Path, thread::sleep, time::Duration};

use serde_json::json;
use threadline_core::{Code, Progress};
use threadline_history::Query;

use crate::home::*;

fn append(path: &Path, text: &str) {
    fs::File::options().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

/// A file is cached only once it is older than the file system's clock tick.
fn wait_for_clock_tick() {
    sleep(Duration::from_millis(40));
}

#[test]
fn every_kind_of_change_is_seen() {
    check_every_change("one");
    // Only a long file is taken up again from a checkpoint.
    check_every_change(&"one ".repeat(100_000));
}

fn check_every_change(first_prompt: &str) {
    let home = Home::new();
    let (claude, codex) = (home.claude(1, &chat(&[first_prompt])), home.codex(2, &thread(2, &[first_prompt])));
    let next = home.lines(&[user(3, "two")]);
    let changes: [(&str, &dyn Fn()); 12] = [
        ("half a line", &|| append(&claude, &next[..40])),
        ("its rest", &|| append(&claude, next[40..].trim_end())),
        ("its newline and a name", &|| append(&claude, &format!("\n{}\n", named("Mine")))),
        ("a rewind", &|| append(&claude, &home.lines(&[user(4, "again").with(json!({"parentUuid": null}))]))),
        ("longer, in place", &|| drop(home.claude(1, &chat(&["a", "b", "c", "d"])))),
        ("same length and time", &|| {
            let modified = claude.metadata().unwrap().modified().unwrap();
            home.claude(1, &chat(&["z", "b", "c", "d"]));
            if cfg!(unix) {
                fs::File::open(&claude).unwrap().set_modified(modified).unwrap();
            }
        }),
        ("renamed over", &|| fs::rename(home.jsonl("new", &chat(&["y"])), &claude).unwrap()),
        ("a rollout grows", &|| append(&codex, &home.lines(&said(&["two"])))),
        ("a name", &|| drop(home.jsonl(".codex/session_index.jsonl", &[json!({"id": id(2), "thread_name": "N"})]))),
        ("a registry", &|| drop(home.registry(&[row("tab", 1)]))),
        ("deleted", &|| fs::remove_file(&claude).unwrap()),
        ("its directory deleted", &|| fs::remove_dir(home.path("$APP")).unwrap()),
    ];
    let history = home.history();
    for (change, make) in changes {
        wait_for_clock_tick();
        let before = history.list(&Query::all()).unwrap();
        make();
        let after = history.list(&Query::all()).unwrap();
        assert_eq!(after, home.history().list(&Query::all()).unwrap(), "{change}");
        assert_ne!(after, before, "{change}");
    }
}

#[test]
fn a_second_listing_reads_a_file_only_if_it_changed() {
    let (home, progress) = (Home::new(), Progress::default());
    let path = home.claude(1, &chat(&[&*"x".repeat(1000); 500]));
    let history = home.history().with_progress(progress.clone());
    let read = || {
        let before = progress.bytes_read();
        history.list(&Query::all()).unwrap();
        progress.bytes_read() - before
    };
    wait_for_clock_tick();
    assert!(read() > 500_000);
    assert_eq!(read(), 0);
    append(&path, &home.lines(&[user(1001, "more")]));
    assert!(read() < path.metadata().unwrap().len() + 20_000);
}

#[test]
fn an_edit_in_place_is_seen_in_a_file_that_also_grew() {
    let home = Home::new();
    let padding = "x".repeat(200_000);
    let prompts = [&*format!("the code is 4821 {padding}"), &padding];
    let paths = [home.claude(1, &chat(&prompts)), home.codex(2, &thread(2, &prompts))];
    let history = home.history();
    wait_for_clock_tick();
    history.list(&Query::all()).unwrap();
    for path in paths {
        let edited = fs::read_to_string(&path).unwrap().replace("code is 4821", "code is XXXX");
        fs::write(path, edited + "\n").unwrap();
    }
    let listing = history.list(&Query::all()).unwrap();
    assert_eq!(listing, home.history().list(&Query::all()).unwrap());
    assert!(listing.sessions.iter().all(|session| session.title.as_ref().unwrap().contains("XXXX")));
}

#[test]
fn a_glance_does_not_stand_in_for_a_count() {
    let home = Home::new();
    home.claude(1, &chat(&["one", "two"]));
    wait_for_clock_tick();
    let history = home.history();
    let turns = |limit| history.list(&Query::all().scan_limit(limit)).unwrap().sessions[0].turns;
    assert_eq!((turns(0), turns(u64::MAX)), (None, Some(2)));
}

#[test]
fn cancelling_is_an_error_and_is_not_remembered() {
    let (home, progress) = (Home::new(), Progress::default());
    home.claude(1, &chat(&["one"]));
    let history = home.history();
    progress.cancel();
    assert_eq!(history.with_progress(progress).list(&Query::all()).unwrap_err().code(), Code::Cancelled);
    assert_eq!(history.list(&Query::all()).unwrap().sessions.len(), 1);
}
