//! For every set of wanted events, reading with that set equals reading everything and filtering.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};
use threadline_core::Agent;
use threadline_history::{Event, EventKind, Wanted, plumbing::StoreFiles};

use crate::home::*;

/// The event as a reader that wants only `wanted` should give it.
fn filtered(mut event: Event, wanted: Wanted) -> Option<Event> {
    let needs = match &mut event.kind {
        EventKind::Damage(_) | EventKind::Unknown(_) => Wanted::empty(),
        EventKind::Prompt(_) | EventKind::Rewound(_) => Wanted::PROMPTS,
        EventKind::Reply(_) | EventKind::TurnEnded | EventKind::TurnFailed(_) | EventKind::TurnInterrupted => {
            Wanted::REPLIES
        }
        EventKind::ToolCall(_) | EventKind::ToolEnded { .. } => Wanted::TOOLS,
        EventKind::ToolResult(result) => {
            result.output.take_if(|_| !wanted.contains(Wanted::OUTPUT));
            Wanted::TOOLS
        }
        EventKind::Note(_) => Wanted::NOTES,
        EventKind::Usage(_) => Wanted::USAGE,
        EventKind::Title(_) => Wanted::TITLES,
        EventKind::Record(_) => Wanted::RECORDS,
        EventKind::Line(_) => Wanted::LINES,
        _ => Wanted::CONTEXT,
    };
    wanted.contains(needs).then_some(event)
}

/// Every distinct union of the named sets.
fn every_set() -> Vec<Wanted> {
    let mut sets = vec![Wanted::empty()];
    for flag in <Wanted as bitflags::Flags>::FLAGS {
        sets.extend(sets.clone().into_iter().map(|set| set | *flag.value()));
    }
    sets.sort_by_key(Wanted::bits);
    sets.dedup();
    sets
}

fn check_every_set(home: &Home) {
    let history = home.history();
    for file in Agent::ALL.into_iter().flat_map(|agent| StoreFiles(&history).transcripts(agent, &mut Vec::new())) {
        let everything: Vec<Event> = StoreFiles(&history).events(&file, Wanted::all()).collect();
        for wanted in every_set() {
            let expected: Vec<_> = everything.iter().filter_map(|event| filtered(event.clone(), wanted)).collect();
            assert_eq!(StoreFiles(&history).events(&file, wanted).collect::<Vec<_>>(), expected, "{wanted:?}");
        }
    }
}

fn claude_records() -> Vec<Value> {
    let notice = "<task-notification><task-id>j</task-id><status>failed</status></task-notification>";
    let queue = |operation, text| json!({"type": "queue-operation", "operation": operation, "content": text});
    vec![
        user(1, "a"),
        user(11, "b").with(json!({"parentUuid": null, "gitBranch": "other"})),
        reply(2, "ok"),
        reply(12, "limit").with(json!({"isApiErrorMessage": true, "message": {"model": "<synthetic>"}})),
        reply(13, "").with(json!({"message": {"id": "m2", "content": [{"type": "novel"}]}})),
        call(3, "Bash", json!({"command": "make"})),
        result(4, 3, "started", false).with(json!({"toolUseResult": {"backgroundTaskId": "j"}})),
        user(5, notice),
        user(6, "<command-name>/novel</command-name><command-args>x</command-args>"),
        user(7, "<bash-input>ls</bash-input>"),
        user(8, "<bash-stdout>x</bash-stdout>"),
        user(9, "[Request interrupted by user]"),
        progress(10, call(20, "Read", json!({}))),
        queue("enqueue", "c"),
        queue("enqueue", notice),
        queue("remove", "c"),
        json!({"type": "last-prompt", "leafUuid": "r2", "explicit": true, "rewound": true}),
        named("name"),
        user(15, "Implement the following plan: x"),
        user(16, "so far").with(json!({"isCompactSummary": true})),
        call(17, "ExitPlanMode", json!({"plan": "y"})),
        result(18, 17, "approved", false),
        json!({"type": "novel"}),
        format!(r#"{{"type":"assistant","cut{}"#, user(14, "d")).into(),
    ]
}

fn codex_records() -> Vec<Value> {
    let ran = json!({"id": "exec-1", "command": ["sh", "-c", "ls"], "exit_code": 0});
    let singles = vec![
        asked("a"),
        event("agent_message", json!({"message": "ok"})),
        event("task_started", json!({})),
        event("task_complete", json!({})),
        event("thread_rolled_back", json!({"num_turns": 1})),
        event("thread_goal_updated", json!({"goal": {"objective": "b"}})),
        event("entered_review_mode", json!({})),
        event("exited_review_mode", json!({})),
        event("exec_command_end", json!({"call_id": "c", "exit_code": 1})),
        event("novel", json!({})),
        completed("UserMessage", json!({"content": [{"type": "novel"}]})),
        line("turn_context", json!({"cwd": "/elsewhere", "model": "other"})),
        line("token_usage_record", json!({"response_id": "r", "usage": {"output_tokens": 1}})),
        counted(5, 5),
        counted(9, 4),
        "{\"type\":\"event_msg\",\"cut".into(),
    ];
    let source = "tools.exec_command({cmd: 'ls'}); tools.exec_command({cmd: 'pwd'})";
    let calls = function("c", "exec_command", json!({"cmd": "make"}), "Process running with session ID 5");
    [singles, calls, script("s", source, &[completed("CommandExecution", ran)], "Script completed")].concat()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn generated_transcripts(
        claude in prop::collection::vec(select(claude_records()), 20..40),
        codex in prop::collection::vec(select(codex_records()), 20..40),
    ) {
        let home = Home::new();
        home.claude(1, &claude);
        home.codex(2, &[vec![meta(2, json!({}))], codex].concat());
        check_every_set(&home);
    }
}

#[test]
fn recorded_transcripts() {
    let home = Home::new();
    home.recorded("claude-advisor");
    home.recorded("codex-review");
    check_every_set(&home);
}
