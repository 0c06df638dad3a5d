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

#[test]
fn sections_come_in_order() {
    let text = busy_home().brief(1);
    let parts = [
        "reconstruction",
        "Title: one",
        "Branch: main",
        "triage",
        "Turns: 3",
        "## Summary",
        "- `b.rs`\n- `a.rs` (2 edits)\n\n",
    ];
    let parts =
        parts.into_iter().chain(["- `cargo test`", "### Turn 1", "> one", "> ok", "### Turn 3", "Tools: Edit `a.rs`"]);
    parts.fold(&*text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part} in {text}")).1);
    assert!(!text.contains("OUTPUT") && text.ends_with('\n') && !text.ends_with("\n\n"), "{text}");
}

#[test]
fn every_budget_is_met_by_cutting_in_order() {
    let home = busy_home();
    let (history, parts) = (home.history(), ["### Turn 1", "### Turn 3", "## Commands", "## Files", "END", "START"]);
    let (floor, mut stages) = (brief(&home, BriefOptions::default().max_tokens(0)).text, Vec::new());
    assert!(floor.contains("Title: one") && floor.contains("the commands run, the files changed"), "{floor}");
    for tokens in (floor.len() / 4 + 1..700).step_by(3) {
        let briefing = history.brief(&id(1), &BriefOptions::default().max_tokens(tokens)).unwrap();
        assert!(briefing.text.encode_utf16().count() <= 4 * tokens, "{tokens}");
        assert_eq!(briefing.turns_kept + briefing.turns_dropped, 3);
        stages.push(parts.map(|part| briefing.text.contains(part)));
    }
    assert!(stages.iter().all(|kept| kept.is_sorted()) && stages.last() == Some(&[true; 6]), "{stages:?}");
}

#[test]
fn only_the_last_twelve_turns_are_quoted_and_each_is_clipped() {
    let home = Home::new();
    home.claude(1, &chat(&[&*"é".repeat(5000); 20]));
    let briefing = brief(&home, BriefOptions::default());
    assert_eq!((briefing.turns_kept, briefing.turns_dropped), (12, 8));
    assert!(briefing.text.contains(&format!("> {}…[truncated]", "é".repeat(1200))));
    assert!(!briefing.text.contains("## Summary"));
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
    assert!(home.brief(1).contains("- `moved.rs`\n- `old.rs` (deleted)\n- `new.rs`\n"), "{}", home.brief(1));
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
