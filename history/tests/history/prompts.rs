//! What counts as a prompt from a person, what titles are made from, and how turns end.

use serde_json::{Value, json};
use threadline_history::{BriefOptions, Query};

use crate::home::*;

fn home_with(records: &[Value]) -> Home {
    let home = Home::new();
    let _ = if records[0]["type"] == "session_meta" { home.codex(1, records) } else { home.claude(1, records) };
    home
}

/// The prompts that are in effect are `expected`, and a listing, a transcript and a briefing count the same.
#[track_caller]
fn check_prompts(home: &Home, expected: &[&str]) {
    let history = home.history();
    let row = history.list(&Query::all()).unwrap().sessions.remove(0);
    let transcript = history.transcript(&row).unwrap();
    let in_effect = transcript.turns.iter().filter(|turn| !turn.discarded);
    assert_eq!(in_effect.filter_map(|turn| turn.prompt.as_deref()).collect::<Vec<_>>(), expected);
    let briefing = history.brief(&row, &BriefOptions::default()).unwrap();
    let counts = [row.turns, transcript.session.turns, Some(briefing.turns_kept + briefing.turns_dropped)];
    assert_eq!(counts, [Some(expected.len() as u32); 3]);
}

fn command(number: u32, name: &str, arguments: &str) -> Value {
    user(number, format!("<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"))
}

fn synthetic(number: u32, text: &str) -> Value {
    reply(number, text).with(json!({"message": {"model": "<synthetic>", "stop_reason": "stop_sequence"}}))
}

#[test]
fn a_recorded_goal_is_one_prompt() {
    for (case, prompt) in
        [("claude-goal", "/goal ZEBRAGOAL all tests pass"), ("codex-goal-only", "ZEBRAGOAL make all tests pass")]
    {
        let home = Home::new();
        home.recorded(case);
        check_prompts(&home, &[prompt]);
    }
}

#[test]
fn a_built_in_command_is_a_prompt_if_the_model_answers_it() {
    check_prompts(&home_with(&[command(1, "plan", "the port")]), &["/plan the port"]);
    check_prompts(&home_with(&[command(1, "novel", "this"), reply(2, "ok")]), &["/novel this"]);
    check_prompts(&home_with(&[command(1, "model", "opus"), user(2, "a"), reply(3, "ok")]), &["a"]);
    check_prompts(&home_with(&[user(1, "a"), command(2, "model", "opus"), reply(3, "ok")]), &["a"]);
    check_prompts(&home_with(&[user(1, "a"), reply(2, "ok"), command(3, "goal", "clear")]), &["a"]);
}

#[test]
fn text_from_hooks_and_other_agents_is_no_prompt() {
    let texts = [
        "<agent-notification><agent-id>a1</agent-id></agent-notification>",
        "Operation stopped by hook: commit first",
        "Stop hook feedback: run the tests",
        "Another agent wrote:\n<teammate-message teammate_id=\"a\">hello</teammate-message>",
        "This session is being continued from a previous conversation that ran out of context.",
    ];
    for text in texts {
        check_prompts(&home_with(&[user(1, "a"), user(2, text), reply(3, "ok")]), &["a"]);
    }
    let queue =
        |operation, content: &str| json!({"type": "queue-operation", "operation": operation, "content": content});
    for text in [texts[0], "/theme"] {
        check_prompts(&home_with(&[user(1, "a"), queue("enqueue", text), queue("remove", text)]), &["a"]);
    }
}

#[test]
fn a_notice_that_is_never_dequeued_hides_no_queued_prompt() {
    let notice = "<task-notification>done</task-notification>";
    let enqueue = |content| json!({"type": "queue-operation", "operation": "enqueue", "content": content});
    let remove = json!({"type": "queue-operation", "operation": "remove"});
    check_prompts(
        &home_with(&[user(1, "a"), enqueue(notice), user(2, notice), enqueue("b"), remove.clone()]),
        &["a", "b"],
    );
    check_prompts(&home_with(&[user(1, "a"), enqueue(notice), enqueue("b"), remove]), &["a", "b"]);
}

#[test]
fn a_goal_counts_when_a_person_sets_a_new_one() {
    let goal = |objective| event("thread_goal_updated", json!({"goal": {"objective": objective}}));
    let by_model = goal("c").with(json!({"payload": {"turnId": "t"}}));
    check_prompts(&home_with(&[meta(1, json!({})), goal("a"), goal("a"), goal("b"), by_model]), &["a", "b"]);
}

#[test]
fn a_prompt_with_no_text_is_what_it_names() {
    let skill = completed("UserMessage", json!({"content": [{"type": "skill", "name": "deploy"}]}));
    check_prompts(&home_with(&[meta(1, json!({})), skill]), &["$deploy"]);
}

#[test]
fn an_explicit_rewind_takes_back_what_follows_its_leaf() {
    let rewound = |leaf| json!({"type": "last-prompt", "leafUuid": leaf, "explicit": true, "rewound": true});
    let after = |more: &[Value]| home_with(&[&chat(&["a", "b", "c"]), more].concat());
    check_prompts(&after(&[rewound("r2")]), &["a"]);
    check_prompts(&after(&[rewound("r3"), rewound("r3")]), &["a", "b"]);
    check_prompts(&after(&[rewound("r2"), user(7, "d").with(json!({"parentUuid": "r2"}))]), &["a", "d"]);
    check_prompts(&after(&[rewound("lost")]), &["a", "b", "c"]);
    check_prompts(&after(&[rewound("r2").with(json!({"rewound": false}))]), &["a", "b", "c"]);
}

#[test]
fn a_title_leaves_out_fixed_wording() {
    let editor = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n";
    let files = "# Files mentioned by the user:\n\n## a.png: /a.png\n\n";
    let request = "## My request for Codex:\nRound it\n";
    let codex = |text: String| vec![meta(1, json!({})), asked(&text)];
    let cases = [
        (vec![user(1, "Implement the following plan:\n\n# Decimals\n1. Cart")], "Decimals"),
        (vec![user(1, "<task>\nPort it")], "Port it"),
        (vec![user(1, "<div> is off centre")], "<div> is off centre"),
        (codex(format!("{editor}{request}")), "Round it"),
        (codex(format!("{editor}{files}{request}")), "Round it"),
        ([codex("a".into()), vec![event("thread_name_updated", json!({"thread_name": "Mine"}))]].concat(), "Mine"),
    ];
    for (records, title) in cases {
        let home = home_with(&records);
        home.check(title, home.rows(), json!([{"title": title}]));
    }
    check_prompts(&home_with(&codex(format!("{editor}{files}{request}"))), &[format!("{files}{request}").trim()]);
}

#[test]
fn a_name_beside_the_transcript_is_its_title() {
    let home = Home::new();
    let path = home.claude(1, &chat(&["a"]));
    home.write(path.with_extension("").join("custom-title.json"), r#"{"customTitle": "Mine"}"#);
    home.check("title", home.rows(), json!([{"title": "Mine"}]));
}

#[test]
fn a_conversation_that_goes_on_in_another_is_listed_once() {
    let home = home_with(&[user(1, "a"), json!({"type": "continued-in", "continuedInSessionId": id(2)})]);
    home.check("no successor", home.rows(), json!([{"id": id(1)}]));
    home.claude(2, &chat(&["a", "b"]));
    home.check("successor", home.rows(), json!([{"id": id(2)}]));
}

#[test]
fn an_internal_job_is_not_listed() {
    let home = home_with(&[meta(1, json!({"source": {"internal": "memory_consolidation"}})), asked("merge")]);
    assert_eq!(home.rows(), json!([]));
}

#[test]
fn a_removed_worktree_belongs_to_its_repository() {
    let home = Home::new();
    let worktree = "$APP/.claude/worktrees/feature";
    home.claude_in(worktree, 1, &chat(&["a"]));
    home.check("removed", home.rows(), json!([{"cwd": "$APP", "continuation": "resume"}]));
    home.folder(worktree);
    assert_eq!(home.rows(), json!([]));

    let home = Home::new();
    home.recorded("claude-worktree");
    home.check("recorded", home.list(Query::all())["sessions"].take(), json!([{"cwd": "/home/dev/project"}]));
}

#[test]
fn a_turn_is_completed_only_with_evidence() {
    let limit = synthetic(2, "Usage limit reached").with(json!({"isApiErrorMessage": true}));
    let duration = json!({"type": "system", "subtype": "turn_duration", "uuid": "r9"});
    let codex = |ending| vec![meta(1, json!({})), asked("a"), ending];
    let cases = [
        (
            vec![user(1, "a"), limit.clone(), duration.clone()],
            json!({"completed": false, "error": "Usage limit reached"}),
        ),
        (vec![user(1, "a"), limit, reply(3, "ok")], json!({"completed": true, "error": null})),
        (vec![user(1, "a"), user(2, "[Request interrupted by user]"), duration], json!({"completed": false})),
        (vec![user(1, "a"), synthetic(2, "No response requested.")], json!({"completed": false, "reply": null})),
        (vec![user(1, "a"), reply(2, "ok"), call(3, "Bash", json!({}))], json!({"completed": false})),
        (vec![user(1, "a"), json!({"type": "progress", "data": {"hookEvent": "Stop"}})], json!({"completed": true})),
        (codex(item("message", json!({"phase": "final_answer"}))), json!({"completed": true})),
        (codex(event("turn_aborted", json!({}))), json!({"completed": false, "error": null})),
        (
            codex(event("task_complete", json!({"error": {"message": "no"}}))),
            json!({"completed": false, "error": "no"}),
        ),
    ];
    for (records, turn) in cases {
        let home = home_with(&records);
        home.check(&records, home.turns(1), json!([turn]));
    }
}

#[test]
fn recorded_turns_have_their_plan_and_their_failure() {
    let turns = |case, id| {
        let home = Home::new();
        home.recorded(case);
        home.history().transcript(id).unwrap().turns
    };
    assert!(turns("codex-plan-mode", "01a2e1e2-7a6c")[0].reply.as_ref().unwrap().contains("ZEBRAPLAN"));
    let failed = &turns("codex-failed-turn", "01a2e1e2-92d0")[0];
    assert!(!failed.completed && failed.error.is_some());
}

#[test]
fn drift_names_unknown_parts_and_the_version_that_wrote_them() {
    let home = Home::new();
    home.claude(1, &[user(1, "a"), reply(2, "x").with(json!({"message": {"content": [{"type": "hologram"}]}}))]);
    let novel = [event("novel", json!({})), item("novel", json!({})), completed("Novel", json!({}))];
    home.codex(2, &[&[meta(2, json!({"cli_version": "9.0.0"})), asked("a")], &novel[..]].concat());
    let history = home.history();
    let drift = history.drift(&history.list(&Query::all()).unwrap().sessions).unwrap();
    let found: Vec<_> = drift.iter().map(|it| (it.version.as_deref().unwrap(), json!(it.types))).collect();
    let codex = json!({"event_msg/novel": 1, "item_completed/Novel": 1, "response_item/novel": 1});
    assert_eq!(found, [("2.1.358", json!({"assistant/hologram": 1})), ("9.0.0", codex)]);
}
