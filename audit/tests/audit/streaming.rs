//! Coverage, order, and stopping early.

use serde_json::json;
use threadline_audit::{GroupBy, SearchOptions};
use threadline_core::{Code, Progress};

use crate::{audit, home::*};

#[test]
fn coverage_counts_all_that_went_unread() {
    let home = Home::new();
    let path = home.claude(1, &[chat(&["a"]), vec![json!("oops"); 30], vec![json!({"type": "novelty"}); 2]].concat());
    let folder = home.folder(&rollout(2, ""));
    let coverage = json!({"files": 1, "bytes": path.metadata().unwrap().len(), "damagedLines": 30,
        "unknownRecords": {"novelty": 2}, "unreadable": [folder]});
    let mut calls = audit(&home).tool_calls();
    assert_eq!((calls.by_ref().count(), calls.findings().len()), (0, 21));
    home.check("table", json!(calls.coverage()), coverage.clone());
    home.check("usage", json!(audit(&home).usage(GroupBy::Day).unwrap().coverage), coverage.clone());
    home.check("search", json!(audit(&home).search("ok", &SearchOptions::default()).unwrap().coverage), coverage);
}

#[cfg(unix)]
#[test]
fn an_unreadable_folder_is_named_and_hides_no_other() {
    let home = Home::new();
    home.claude(1, &chat(&["a"]));
    home.codex(2, &thread(2, &["b"]));
    while_locked(&home.project("$APP"), || {
        let mut prompts = audit(&home).prompts();
        assert_eq!(prompts.by_ref().count(), 1);
        assert_eq!(json!(prompts.coverage().unreadable), json!([home.project("$APP")]));
    });
}

/// More files than are ever read ahead.
fn large_home() -> Home {
    let home = Home::new();
    (1..=200)
        .for_each(|number| drop(home.claude(number, &[user(number, format!("{number} {}", "x ".repeat(30_000)))])));
    home
}

#[test]
fn rows_come_in_order_and_a_dropped_table_reads_no_further() {
    let (home, progress) = (large_home(), Progress::default());
    let audit = crate::audit_of(&[&home], json!({"reveal": true})).unwrap();
    let ids = audit.with_progress(progress.clone()).prompts().map(|row| row.unwrap().id.unwrap().to_string());
    assert!(ids.eq((1..=200).map(id)));
    let early = Progress::default();
    let mut table = audit.with_progress(early.clone()).prompts();
    assert_eq!(early.bytes_read(), 0);
    table.next().unwrap().unwrap();
    let files = table.coverage().files;
    drop(table);
    assert!(files <= 1 && early.bytes_read() < progress.bytes_read());
}

#[test]
fn cancellation_is_the_last_item() {
    let (home, progress) = (large_home(), Progress::default());
    let audit = audit(&home).with_progress(progress.clone());
    let mut table = audit.prompts();
    table.next().unwrap().unwrap();
    progress.cancel();
    let rest: Vec<_> = table.map(|row| row.map(drop).map_err(|error| error.code())).collect();
    assert_eq!(rest, [Err(Code::Cancelled)]);
    assert_eq!(audit.usage(GroupBy::Day).unwrap_err().code(), Code::Cancelled);
    assert_eq!(audit.search("x", &SearchOptions::default()).unwrap_err().code(), Code::Cancelled);
    assert_eq!(audit.sessions().next().unwrap().unwrap_err().code(), Code::Cancelled);
}
