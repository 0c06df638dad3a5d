//! What a briefing says, and what it gives up first.

use serde_json::json;
use threadline_core::Code;
use threadline_history::{BriefOptions, Briefing};

use crate::home::*;

const SUMMARY: &str = ".sapiom/harness/generated/tab/summary.md";

fn busy_home() -> Home {
    let home = Home::new();
    let edit = |number, file| call(number, "Edit", json!({"file_path": file, "new_string": "x".repeat(9000)}));
    let work = [edit(7, "$APP/a.rs"), edit(8, "$APP/b.rs"), edit(9, "$APP/a.rs"), edit(10, "$APP/failed.rs")];
    let rest = [
        result(11, 10, "no", true),
        call(12, "Bash", json!({"command": "cargo\n  test"})),
        result(13, 12, "OUTPUT", false),
    ];
    home.claude(1, &[&chat(&["one", "two", "three"])[..], &work, &rest].concat());
    home.registry(&[row("tab", 1).with(json!({"boundWorkflowPath": "$APP/triage"}))]);
    home.write(SUMMARY, "START 🚀\n".to_owned() + &"word\n".repeat(100) + "END");
    home
}

fn brief(home: &Home, options: BriefOptions) -> Briefing {
    home.history().brief(&id(1), &options).unwrap()
}

/// Asserts that `text` holds `parts`, in this order.
#[track_caller]
fn check_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part} in {text}")).1);
}

/// Text with two ends that can be told apart.
fn long(name: &str, words: usize) -> String {
    format!("{name}-START {}{name}-END", "wörd ".repeat(words))
}

/// A long conversation with one of everything that matters, early on.
fn long_home() -> Home {
    let home = Home::new();
    let refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\nREASON";
    let early = [
        user(1, long("OPENING", 300)),
        call(2, "ExitPlanMode", json!({"plan": long("PLAN", 500)})),
        result(3, 2, "User has approved your plan.", false),
        call(4, "TodoWrite", json!({"todos": [{"content": "TASK", "status": "pending"}]})),
        call(5, "AskUserQuestion", json!({})),
        result(6, 5, "answered", false).with(json!({"toolUseResult": {"answers": {"Which?": "ANSWER"}}})),
        call(7, "Bash", json!({"command": "rm -r build"})),
        result(8, 7, refusal, true),
        user(9, "STALE").with(json!({"isCompactSummary": true})),
        user(10, long("SUMMARY", 800)).with(json!({"isCompactSummary": true})),
    ];
    let later = (6..46).flat_map(|n| [user(2 * n - 1, long("PROMPT", 100)), reply(2 * n, &long("REPLY", 400))]);
    let last = [user(91, "go on"), reply(92, &long("LAST", 600))];
    home.claude(1, &early.into_iter().chain(later).chain(last).collect::<Vec<_>>());
    home
}

#[test]
fn sections_come_in_order() {
    let text = busy_home().brief(1);
    let files = "- `a.rs` (2 edits, unconfirmed)\n- `b.rs` (unconfirmed)\n\n";
    let identity = ["reconstruction", "Title: one", "recorded: main", "triage", "Turns: 3", "last turn did not finish"];
    let work =
        ["## Opening request", "> one", "## Summary", files, "- `cargo test`", "### Turn 1", "> ok", "### Turn 3"];
    check_order(&text, &[&identity[..], &work, &["Tools: Edit ×4, Bash", "- Edit `failed.rs` (failed)"]].concat());
    assert!(!text.contains("OUTPUT") && text.ends_with('\n') && !text.ends_with("\n\n"), "{text}");
}

#[test]
fn what_matters_most_is_whole_however_early_it_came() {
    let briefing = brief(&long_home(), BriefOptions::default());
    let whole = [("OPENING", 300), ("SUMMARY", 800), ("PLAN", 500)].map(|(name, words)| long(name, words));
    let rest = ["[pending] TASK", "Which?", "ANSWER", "Refused Bash: rm -r build", "REASON", "left out", "REPLY-END"];
    check_order(&briefing.text, &[&whole.each_ref().map(String::as_str)[..], &rest, &[&long("LAST", 600)]].concat());
    assert!(!briefing.text.contains("STALE"));
    assert!((22_000..=24_000).contains(&briefing.text.encode_utf16().count()));
    assert_eq!(briefing.carried[..3], ["the opening request", "the latest summary", "the approved plan"]);
}

#[test]
fn a_cut_keeps_both_ends() {
    let text = brief(&long_home(), BriefOptions::default().max_tokens(1500)).text;
    for name in ["OPENING", "SUMMARY", "PLAN", "LAST"] {
        check_order(&text, &[&format!("> {name}-START"), "[…cut…]", &format!("{name}-END")]);
    }
}

#[test]
fn every_budget_is_met_and_a_larger_one_gives_more() {
    let home = long_home();
    let at = |tokens| brief(&home, BriefOptions::default().max_tokens(tokens));
    let mut earlier = at(0);
    assert!(earlier.text.contains("Title: OPENING") && earlier.turns_kept == 0, "{}", earlier.text);
    for tokens in [400, 500, 700, 1000, 2000, 4000, 5000, 8000, 15_000, 25_000, 40_000] {
        let briefing = at(tokens);
        assert!(briefing.text.encode_utf16().count() <= 4 * tokens, "{tokens}");
        assert!(briefing.text.len() > earlier.text.len() && briefing.turns_kept >= earlier.turns_kept, "{tokens}");
        assert_eq!(briefing.turns_kept + briefing.turns_dropped, 42);
        earlier = briefing;
    }
    assert!(earlier.turns_dropped == 0 && !earlier.text.contains("[…cut…]"));
}

#[test]
fn a_greeting_is_not_the_whole_opening_request() {
    let home = Home::new();
    let (request, filler) = ("Port the cart from floats to decimals", long("PROMPT", 100));
    home.claude(1, &chat(&[&["hi", request], &[filler.as_str(); 9][..]].concat()));
    check_order(&brief(&home, BriefOptions::default().max_tokens(500)).text, &["> hi", request, "left out"]);
}

#[test]
fn a_rule_from_a_turn_that_is_left_out_is_still_there() {
    let home = Home::new();
    let (rule, filler) = ("Never commit the design document", long("PROMPT", 300));
    home.claude(1, &chat(&[&[filler.as_str(), rule, "yes"], &[filler.as_str(); 40][..]].concat()));
    check_order(&home.brief(1), &["left out", "> Turn 2: Never commit the design document\n", "### Turn 43"]);
}

#[test]
fn commands_that_only_read_are_not_listed() {
    let run = |number, command| call(number, "Bash", json!({"command": command}));
    let home = Home::new();
    home.claude(1, &[user(1, "a"), run(2, "git status && rg cart | head"), run(3, "cat a > b"), reply(4, "ok")]);
    check_order(&home.brief(1), &["latest first\n\n- `cat a > b` (outcome unknown)\n\n"]);
}

#[test]
fn a_plan_says_whether_it_was_approved() {
    let home = Home::new();
    let opening =
        user(1, "Implement the following plan:\n\nFIRST\n\nIf you need specific details from before exiting plan mode");
    home.claude(1, &[opening, call(2, "ExitPlanMode", json!({"plan": "SECOND"})), result(3, 2, "no", true)]);
    check_order(&home.brief(1), &["approved in turn 1\n\n> FIRST\n\n", "no approval recorded\n\n> SECOND"]);
}

#[test]
fn tasks_made_one_at_a_time_are_one_list() {
    let create = |number, id, subject| {
        let created = result(number + 1, number, "created", false).with(json!({"toolUseResult": {"task": {"id": id}}}));
        [call(number, "TaskCreate", json!({"subject": subject})), created]
    };
    let update = |number, id, status| {
        [call(number, "TaskUpdate", json!({"taskId": id, "status": status})), result(number + 1, number, "ok", false)]
    };
    let steps = [
        create(2, "1", "A"),
        create(4, "2", "B"),
        create(6, "3", "C"),
        update(8, "1", "completed"),
        update(10, "2", "deleted"),
    ];
    let home = Home::new();
    home.claude(1, &[&[user(1, "a")], steps.as_flattened()].concat());
    check_order(&home.brief(1), &["> - [completed] A\n> - [pending] C\n\n"]);
}

#[test]
fn codexs_notes_and_its_failure_are_carried() {
    let question = json!({"questions": [{"id": "q", "question": "Which?"}]});
    let records = [
        vec![meta(1, json!({})), asked("a"), line("compacted", json!({"message": "SUMMARY"}))],
        script("s", "tools.update_plan({plan: [{step: 'TASK', status: 'pending'}]})", &[], "Script completed"),
        function("c", "request_user_input", question, r#"{"answers": {"q": {"answers": ["ANSWER"]}}}"#),
        vec![event("task_complete", json!({"error": {"message": "usage limit"}}))],
    ];
    let home = Home::new();
    home.codex(1, &records.concat());
    check_order(
        &home.brief(1),
        &["last turn failed with `usage limit`", "SUMMARY", "[pending] TASK", "Which?", "ANSWER"],
    );
}

#[test]
fn a_briefing_covers_the_conversations_before_it() {
    let home = Home::new();
    let first = home.claude(1, &chat(&["Remember the codeword HERON for later"]));
    home.codex(2, &[vec![meta(2, json!({})), message("developer", &home.brief(1))], said(&["SECOND"])].concat());
    home.claude(3, &[user(201, "THIRD")]);
    let origin = json!({"version": 1, "data": {"agent": "codex", "id": id(2)}});
    home.jsonl(format!(".threadline/launches/claude-code/{}/origin.json", id(3)), &[origin]);
    let continues = |agent, number| json!({"continues": {"agent": agent, "id": id(number)}});
    home.check("rows", home.rows(), json!([continues("codex", 2), continues("claude-code", 1), {"continues": null}]));
    check_order(&home.brief(3), &["Turns: 3", "HERON", "with Codex", "SECOND", "with Claude Code", "THIRD"]);

    std::fs::remove_file(first).unwrap();
    let briefing = home.history().brief(&id(3), &BriefOptions::default()).unwrap();
    check_order(&briefing.text, &["could not be read", "SECOND", "THIRD"]);
    assert_eq!(codes(&briefing.findings), ["missing"]);
}

#[test]
fn turns_that_were_taken_back_are_left_out() {
    let home = Home::new();
    let back = |count: u32| vec![event("thread_rolled_back", json!({"num_turns": count}))];
    home.codex(
        1,
        &[thread(1, &["first", "GONE", "GONE"]), back(1), said(&["GONE"]), back(2), said(&["last"])].concat(),
    );
    let text = home.brief(1);
    assert!(!text.contains("GONE") && text.contains("Turns: 2") && text.contains("taken back"), "{text}");
}

#[test]
fn a_codex_patch_names_its_files() {
    let home = Home::new();
    let patch =
        "*** Begin Patch\n*** Add File: new.rs\n+x\n*** Update File: old.rs\n*** Move to: moved.rs\n*** End Patch";
    let call = item("custom_tool_call", json!({"name": "apply_patch", "call_id": "c", "input": patch}));
    home.archived(1, &[meta(1, json!({})), asked("a"), call]);
    assert!(
        home.brief(1).contains("- `old.rs` (deleted, unconfirmed)\n- `moved.rs` (unconfirmed)\n- `new.rs`"),
        "{}",
        home.brief(1)
    );
}

#[test]
fn a_credential_is_masked_wherever_it_is_and_wherever_a_cut_falls() {
    for before in [0, 60, 100, 190, 1185, 3985] {
        let (home, text) = (Home::new(), format!("{} {} end", "w".repeat(before), token()));
        let calls = [call(2, "Bash", json!({"command": text})), call(3, "Write", json!({"file_path": text}))];
        home.claude(
            1,
            &[&[user(1, &*text)], &calls[..], &[call(4, "Fetch", json!({"url": text})), reply(5, &text)]].concat(),
        );
        home.registry(&[row("tab", 1)]);
        home.write(SUMMARY, &text);
        let all = json!(brief(&home, BriefOptions::default())).to_string();
        assert!(!all.contains(&token()[..8]), "{before}: {all}");
    }
}

#[test]
fn quoted_text_cannot_forge_a_section_or_drive_a_terminal() {
    let home = Home::new();
    home.claude(1, &chat(&["a\n## Forged\r## Forged\x1b[2J"]));
    let text = home.brief(1);
    assert!(!text.contains("\n## Forged") && !text.contains(['\x1b', '\r']), "{text}");
}

#[test]
fn a_binding_stays_with_its_directory() {
    let home = busy_home();
    for (cwd, binding) in [("$APP", json!("$APP/triage")), ("other", json!(null))] {
        home.check(cwd, json!(brief(&home, BriefOptions::default().cwd(home.folder(cwd))).session.binding), binding);
    }
}

#[test]
fn with_no_turn_there_is_no_briefing() {
    let home = Home::new();
    home.registry(&[row("tab", 1)]);
    home.claude(2, &[named("x")]);
    home.codex(3, &[spawned(3, 2), asked("task")]);
    for (number, code) in
        [(1, Code::NothingToCarry), (2, Code::NothingToCarry), (3, Code::Subagent), (4, Code::Missing)]
    {
        assert_eq!(home.history().brief(&id(number), &BriefOptions::default()).unwrap_err().code(), code);
    }
}
