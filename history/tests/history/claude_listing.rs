//! Which of Claude Code's files are listed, where, and with what title and count.

use serde_json::{Value, json};
use threadline_core::{Agent, Code};
use threadline_history::Query;

use crate::home::*;

#[test]
fn a_row_holds_what_the_transcript_says() {
    let home = Home::new();
    let path = home.claude(1, &[chat(&["one", "two"]), vec![reply(5, "x").with(json!({"gitBranch": "fix"}))]].concat());
    let row = json!({"id": id(1), "agent": "claude-code", "cwd": "$APP", "title": "one", "branch": "fix", "turns": 2,
        "createdAt": at(1), "lastActiveAt": at(5), "kind": "conversation", "sources": ["native"], "path": path,
        "continuation": "resume", "reason": null, "hostSessionId": null, "binding": null});
    home.check("row", home.rows(), json!([row]));
    for outside_git in ["HEAD", ""] {
        home.claude(1, &[user(1, "one").with(json!({"gitBranch": outside_git}))]);
        home.check(outside_git, home.rows(), json!([{"branch": null}]));
    }
}

#[test]
fn an_empty_home_is_no_finding_and_says_where_it_looked() {
    let home = Home::new();
    let sources = vec![json!({"exists": false, "rows": 0, "chosenBy": "argument"}); 4];
    home.check("empty", home.list(Query::all()), json!({"sessions": [], "findings": [], "sources": sources}));
}

#[test]
fn rows_are_newest_first_then_by_id_and_can_be_narrowed() {
    let home = Home::new();
    home.claude(2, &chat(&["a"]));
    home.claude(1, &chat(&["a"]));
    home.claude(3, &chat(&["a", "b"]));
    home.codex(4, &thread(4, &["a"]));
    let cases: [(Query, &[u32]); 3] =
        [(Query::all(), &[4, 3, 1, 2]), (Query::all().limit(2), &[4, 3]), (Query::all().agent(Agent::Codex), &[4])];
    for (query, numbers) in cases {
        let expected = numbers.iter().map(|number| json!({"id": id(*number)})).collect();
        home.check(numbers, home.list(query)["sessions"].take(), expected);
    }
    assert_eq!(home.history().session("00000003").unwrap().id, id(3));
    assert_eq!(home.history().session("0000").unwrap_err().code(), Code::AmbiguousId);
}

#[test]
fn titles_come_from_the_person_then_the_agent_then_the_first_prompt() {
    let generated = || json!({"type": "ai-title", "aiTitle": "Auto"});
    let image = json!({"type": "image", "source": {"type": "base64", "data": "A".repeat(200_000)}});
    let clear = || user(1, "<command-name>/clear</command-name>");
    let custom =
        "<command-message>ship</command-message><command-name>/ship</command-name><command-args>v2</command-args>";
    let cases: Vec<(Vec<Value>, Value)> = vec![
        (vec![user(1, "a"), named("Mine"), generated()], json!("Mine")),
        (vec![user(1, "a"), named("Old"), named("New")], json!("New")),
        (vec![user(1, "a"), generated(), named("Old"), named("")], json!("Auto")),
        (vec![user(1, "a"), reply(2, &"x".repeat(99_000)), named("Mid"), reply(3, &"y".repeat(99_000))], json!("Mid")),
        (vec![user(1, " fix\n\t the\u{2028}page ")], json!("fix the page")),
        (vec![user(1, "é".repeat(120))], json!("é".repeat(120))),
        (vec![user(1, "🚀".repeat(121))], json!("🚀".repeat(119) + "…")),
        (vec![user(1, json!([image, {"type": "text", "text": "this"}]))], json!("this")),
        (vec![user(1, json!([image]))], json!(null)),
        (vec![clear(), user(2, "real")], json!("real")),
        (vec![clear(), user(2, "real"), named("Mine")], json!("Mine")),
        (vec![user(1, custom)], json!("/ship v2")),
        (vec![user(1, "<system-reminder>be good</system-reminder>\nreal")], json!("real")),
        (vec![user(1, "cut HALF").to_string().replace("HALF", r"\ud83d").into()], json!("cut \u{fffd}")),
    ];
    for (index, (records, title)) in cases.into_iter().enumerate() {
        let home = Home::new();
        home.claude(1, &records);
        home.check(index, home.rows(), json!([{"title": title, "turns": 1}]));
    }
}

#[test]
fn a_summary_titles_the_conversation_that_holds_its_leaf() {
    let home = Home::new();
    let old = |text, uuid| user(1, text).with(json!({"version": "1.0.128", "uuid": uuid}));
    home.claude(1, &[old("first", "leaf")]);
    home.claude(2, &[json!({"type": "summary", "summary": "Summed up", "leafUuid": "leaf"}), old("second", "other")]);
    home.check("listed", home.rows(), json!([{"title": "Summed up"}, {"title": "second"}]));
    assert_eq!(home.history().session(&id(1)).unwrap().title.unwrap(), "Summed up");
}

#[test]
fn only_what_a_person_sent_is_a_turn() {
    let queue = |operation| json!({"type": "queue-operation", "operation": operation, "content": "also"});
    let attached = || json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "also"}});
    let mut cases = vec![
        (vec![user(3, "x").with(json!({"isMeta": true}))], 0),
        (vec![user(3, "x").with(json!({"isCompactSummary": true}))], 0),
        (vec![user(3, "x").with(json!({"isSidechain": true}))], 0),
        (vec![user(3, "x").with(json!({"origin": {"kind": "coordinator"}}))], 0),
        (vec![user(3, "x").with(json!({"origin": {"kind": "human"}}))], 1),
        (vec![result(3, 2, "x", false)], 0),
        (vec![user(3, "one")], 1),
        (vec![user(3, "x"), user(3, "x")], 1),
        (vec![user(3, r#"is {"type":"tool_result"} right?"#)], 1),
        (vec![queue("enqueue"), queue("remove")], 1),
        (vec![queue("enqueue"), queue("remove"), attached()], 1),
        (vec![queue("enqueue"), attached(), queue("remove")], 1),
        (vec![queue("enqueue"), queue("dequeue"), user(3, "also")], 1),
        (vec![queue("enqueue"), queue("popAll")], 0),
    ];
    let untyped = ["<local-command-stdout>", "<bash-input>ls</bash-input>", "<bash-stdout>", "<task-notification>"];
    let untyped = untyped.into_iter().chain(["[Request interrupted by user]", "/compact", " "]);
    cases.extend(untyped.map(|text| (vec![user(3, text)], 0)));
    for (records, more) in cases {
        let home = Home::new();
        home.claude(1, &[chat(&["one"]), records.clone()].concat());
        home.check(&records, home.rows(), json!([{"turns": 1 + more}]));
    }
}

#[test]
fn a_file_without_a_prompt_is_not_listed() {
    let home = Home::new();
    home.claude(1, &[]);
    home.claude(2, &[named("Only a name")]);
    home.claude(3, &[user(1, "<command-name>/model</command-name>")]);
    assert_eq!(home.rows(), json!([]));
}

#[test]
fn directories_that_share_a_folder_stay_apart() {
    let (home, long) = (Home::new(), "x".repeat(210));
    let names = ["a-b", "a/b", "a_b", "a b", "新聞", "暫存", "🚀", &format!("{long}1"), &format!("{long}2")];
    let cwds = names.map(|name| format!("$HOME/{name}"));
    (1..).zip(&cwds).for_each(|(number, cwd)| drop(home.claude_in(cwd, number, &chat(&["a"]))));
    for (number, cwd) in (1..).zip(&cwds) {
        home.check(cwd, home.rows_in(cwd), json!([{"id": id(number)}]));
    }
}

#[test]
fn spellings_of_one_directory_are_the_same() {
    for (recorded, asked) in [("caf\u{e9}", "cafe\u{301}"), ("cafe\u{301}", "caf\u{e9}"), ("app", "app/../app/")] {
        let home = Home::new();
        home.folder(recorded);
        home.claude_in(&format!("$HOME/{recorded}"), 1, &chat(&["a"]));
        home.check(asked, home.rows_in(asked), json!([{"continuation": "resume"}]));
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_its_target_list_each_others_conversations() {
    let home = Home::new();
    std::os::unix::fs::symlink(home.path("$APP"), home.path("link")).unwrap();
    home.claude(1, &chat(&["a"]));
    home.claude_in("$HOME/link", 2, &chat(&["b"]));
    for cwd in ["$APP", "link"] {
        home.check(cwd, home.rows_in(cwd), json!([{"id": id(1)}, {"id": id(2)}]));
    }
}

#[test]
fn a_move_changes_the_directory_and_the_shells_cd_does_not() {
    let home = Home::new();
    home.claude(1, &[user(1, "a"), user(2, "b").with(json!({"cwd": "$APP/sub"}))]);
    let moved =
        [user(1, "a"), json!({"type": "relocated", "relocatedCwd": "$HOME/new"}), reply(2, &"x".repeat(99_000))];
    home.jsonl(home.project("$HOME/new").join(format!("{}.jsonl", id(2))), &moved);
    for limit in [0, u64::MAX] {
        let rows = |cwd| home.list(Query::in_dir(home.path(cwd)).scan_limit(limit))["sessions"].take();
        home.check(limit, rows("$APP"), json!([{"id": id(1)}]));
        home.check(limit, rows("$APP/sub"), json!([]));
        home.check(limit, rows("new"), json!([{"id": id(2), "cwd": "$HOME/new"}]));
    }
}

#[test]
fn a_file_that_names_no_directory_or_time_takes_its_folders_and_its_own() {
    let home = Home::new();
    let path = home.claude(1, &[json!({"type": "user", "message": {"content": "a"}})]);
    std::fs::File::options().append(true).open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    home.check("bare", home.rows(), json!([{"cwd": "$APP", "lastActiveAt": "1970-01-01T00:00:00.000Z"}]));
}

#[test]
fn subagents_of_every_layout_are_listed_only_on_request() {
    let home = Home::new();
    let task = [user(1, "look").with(json!({"isSidechain": true, "sessionId": id(1)}))];
    home.claude(1, &chat(&["a"]));
    home.claude(2, &task);
    home.jsonl(home.project("$APP").join("agent-old.jsonl"), &task);
    home.jsonl(home.project("$APP").join(id(1)).join("subagents/agent-new.jsonl"), &task);
    home.check("default", home.rows(), json!([{"id": id(1)}]));
    let sub = |id: &str| json!({"id": id, "kind": "subagent", "title": "look", "continuation": "none"});
    let expected = json!([{"kind": "conversation"}, sub(&id(2)), sub("agent-new"), sub("agent-old")]);
    home.check("asked", home.list(Query::in_dir(home.path("$APP")).subagents(true))["sessions"].take(), expected);
}

#[test]
fn the_rows_within_a_limit_have_exact_turns() {
    let home = Home::new();
    home.claude(1, &chat(&["old"]));
    home.claude(2, &chat(&["one", "two", "three"]));
    home.check("rows", home.list(Query::all().limit(1))["sessions"].clone(), json!([{"id": id(2), "turns": 3}]));
}
