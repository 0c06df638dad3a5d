//! A launch in the hands of a host that lives on. Crashes and races are tested through the command.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use threadline_context_file::ContextOutcome;
use threadline_core::{Code, Result, Stores};
use threadline_history::History;
use threadline_launch::{ActivityQuery, AttemptOutcome, AttemptState, Launch, LaunchRequest, Launcher};

const ID: &str = "11111111-0000-4000-8000-000000000001";

/// A home that holds one conversation, and is its directory too.
fn scene() -> std::io::Result<(TempDir, Launcher)> {
    let home = tempfile::tempdir()?;
    let folder = home.path().join(".claude/projects/any");
    let line = json!({"type": "user", "uuid": "u", "cwd": home.path(), "message": {"role": "user", "content": "hi"}});
    fs::create_dir_all(&folder)?;
    fs::write(folder.join(format!("{ID}.jsonl")), format!("{line}\n"))?;
    let stores = Stores::in_home(home.path()).expect("an absolute path");
    Ok((home, Launcher::new(History::new(stores))))
}

fn request(fields: Value) -> LaunchRequest {
    serde_json::from_value(fields).expect("a valid request")
}

fn code(launch: Result<Launch>) -> Option<Code> {
    launch.err().map(|error| error.code())
}

#[test]
fn a_launch_holds_the_lease_until_it_is_settled_once() {
    let (_home, launcher) = scene().unwrap();
    let asked = request(json!({"id": ID, "label": "Studio"}));
    let mut launch = launcher.resume(&asked).unwrap();
    assert!(launcher.resume(&asked).unwrap_err().to_string().contains("open in Studio"));
    assert_eq!(code(launcher.continue_from(&asked)), Some(Code::InUse));
    launch.settle(AttemptOutcome::Cancelled).unwrap();
    assert_eq!(launch.settle(AttemptOutcome::Completed).unwrap_err().code(), Code::AlreadySettled);
    assert_eq!(launcher.resume(&asked).unwrap().details().attempt, Some(2));
}

#[test]
fn a_released_launch_is_not_running_although_its_host_is() {
    let (_home, launcher) = scene().unwrap();
    let state = || launcher.activity(&ActivityQuery::default()).attempts[0].state;
    let mut launch = launcher.resume(&request(json!({"id": ID}))).unwrap();
    launch.spawned(std::process::id()).unwrap();
    assert_eq!(state(), AttemptState::Running);
    launch.release();
    assert_eq!(state(), AttemptState::Orphaned);
}

#[test]
fn a_new_conversation_is_leased_and_its_attempt_bars_a_resume() {
    let (home, launcher) = scene().unwrap();
    let mut launch = launcher.start(&request(json!({"cwd": home.path(), "options": {"prompt": "go"}}))).unwrap();
    let new = launch.details().id.clone().unwrap();
    let transcript = |id: &str| home.path().join(format!(".claude/projects/any/{id}.jsonl"));
    fs::copy(transcript(ID), transcript(&new)).unwrap();
    let resume = || code(launcher.resume(&request(json!({"id": new, "options": {"prompt": "go"}}))));
    assert_eq!(resume(), Some(Code::InUse));
    launch.release();
    assert_eq!(resume(), Some(Code::OutcomeUnknown));
}

#[test]
fn an_abandoned_continuation_elsewhere_shows_where_it_bars_a_resume() {
    let ((home, launcher), elsewhere) = (scene().unwrap(), tempfile::tempdir().unwrap());
    drop(launcher.continue_from(&request(json!({"id": ID, "cwd": elsewhere.path()}))).unwrap());
    let here = ActivityQuery { cwd: Some(home.path().into()), ..ActivityQuery::default() };
    assert_eq!(launcher.activity(&here).findings[0].code, Code::OutcomeUnknown);
}

#[test]
fn the_context_file_agrees_with_the_launch() {
    let (home, launcher) = scene().unwrap();
    let asked = |id: Option<&str>, harness: &str, bound: Value| {
        let session = json!({"id": "tab", "cwd": home.path(), "harness": harness});
        request(json!({"id": id, "cwd": home.path(), "context": {"session": session, "boundAgent": bound}}))
    };
    let outcome = |launch: Result<Launch>| {
        let mut launch = launch.unwrap();
        launch.settle(AttemptOutcome::Completed).unwrap();
        launch.details().context.unwrap()
    };
    assert_eq!(outcome(launcher.start(&asked(None, "claude-code", json!(null)))), ContextOutcome::Rewritten);
    assert_eq!(outcome(launcher.resume(&asked(Some(ID), "claude-code", json!(null)))), ContextOutcome::Current);
    let rebound = asked(Some(ID), "claude-code", json!({"name": "a", "path": "/a"}));
    assert_eq!(outcome(launcher.resume(&rebound)), ContextOutcome::Rewritten);
    assert_eq!(code(launcher.resume(&asked(Some(ID), "codex", json!(null)))), Some(Code::InvalidArgument));
}

#[test]
fn a_system_prompt_that_a_resume_would_ignore_is_a_finding() {
    let (_home, launcher) = scene().unwrap();
    let codes = |options: Value| -> Vec<Code> {
        let launch = launcher.resume(&request(json!({"id": ID, "dryRun": true, "options": options}))).unwrap();
        launch.details().findings.iter().map(|finding| finding.code).collect()
    };
    assert_eq!(codes(json!({"systemPrompt": "Be brief"})), [Code::SystemPromptIgnored]);
    assert_eq!(codes(json!({"systemPrompt": "Be brief", "extraArgs": ["--system-prompt-snapshot", "off"]})), []);
}
