//! `resume` and `continue`, when nothing crashes.

use std::{fs, process::Command};

use serde_json::json;

use crate::launch_scene::{CONTEXT, ID, Scene, answer, codes, until};

#[test]
fn resume_runs_the_agent_in_the_conversations_directory() {
    let scene = Scene::new();
    let mut command = scene.threadline("resume 1111 --print --prompt go -- --model m");
    let (status, ran) = answer(command.current_dir(&scene.home).env("CLAUDECODE", "1").spawn().unwrap());
    assert_eq!((status, &ran["outcome"], &ran["attempt"]), (0, &json!("completed"), &json!(1)));
    assert_eq!(scene.read("started"), format!("{}  -p --resume {ID} --model m -- go\n", scene.path("shop").display()));
    assert!(!scene.path("shop/.sapiom").exists());
}

#[test]
fn a_dry_run_writes_nothing() {
    let scene = Scene::new();
    scene.register();
    let before = scene.snapshot();
    assert_eq!(scene.succeeds("resume ID --dry-run")["args"], json!(["--resume", ID]));
    assert!(scene.succeeds("continue ID --dry-run")["briefing"].as_str().unwrap().contains("Fix the basket"));
    assert_eq!(scene.snapshot(), before);
}

#[test]
fn the_store_is_named_only_when_the_agent_would_look_elsewhere() {
    let scene = Scene::new();
    let env = |name: &str, value: &str| {
        let mut command = scene.threadline("resume ID --dry-run --home");
        answer(command.arg(&scene.home).env(name, value).spawn().unwrap()).1["env"].take()
    };
    assert_eq!(env("OTHER", ""), json!({"CLAUDECODE": null}));
    assert_eq!(env("CLAUDE_CONFIG_DIR", "/other"), json!({"CLAUDECODE": null, "CLAUDE_CONFIG_DIR": null}));
    assert_eq!(env("HOME", "/other")["CLAUDE_CONFIG_DIR"], json!(scene.path(".claude")));
}

#[test]
fn a_refusal_starts_nothing() {
    let scene = Scene::new();
    scene.refuses("resume", "invalid-argument");
    scene.refuses("resume 2222", "missing");
    scene.refuses("resume ID ..", "other-directory");
    scene.register();
    fs::create_dir_all(scene.path(CONTEXT)).unwrap();
    scene.refuses("resume ID", "is-a-directory");
    scene.write(".claude/sessions/1.json", json!({"sessionId": ID, "pid": std::process::id()}));
    scene.refuses("resume ID", "in-use");
    assert_eq!((scene.read("started").as_str(), &scene.doctor()["attempts"]), ("", &json!([])));
}

#[test]
fn a_conversation_of_studios_gets_its_context_file() {
    let scene = Scene::new();
    scene.register();
    assert_eq!(scene.succeeds("resume ID")["context"], "rewritten");
    assert_eq!(scene.succeeds("resume ID")["context"], "current");
    scene.succeeds("continue ID --agent codex");
    let context: serde_json::Value = scene.read(CONTEXT).parse().unwrap();
    assert_eq!([&context["session"]["harness"], &context["boundAgent"]["name"]], ["codex", "triage"]);
}

#[test]
fn a_briefing_reaches_either_agent_after_the_transcript_is_gone() {
    let scene = Scene::new();
    scene.succeeds("keep");
    scene.remove(&scene.transcript());
    scene.refuses("resume ID", "missing");
    let by_file = scene.succeeds("continue ID");
    assert!(scene.read("started").contains("Fix the basket") && !by_file["args"].to_string().contains("basket"));
    assert!(!fs::exists(by_file["args"][3].as_str().unwrap()).unwrap());

    scene.write(".codex/config.toml", "developer_instructions = 'Be brief.'");
    let setting = scene.succeeds("continue ID --agent codex")["args"][1].as_str().unwrap().to_owned();
    assert!(setting.starts_with(r#"developer_instructions="Be brief.\n\n"#) && setting.contains("Fix the basket"));
}

#[test]
fn a_key_runs_until_it_completes() {
    let scene = Scene::new();
    scene.write("fail", "");
    assert_eq!(scene.run("resume ID --prompt go --key job").0, 7);
    scene.remove("fail");
    scene.succeeds("resume ID --prompt go --key job");
    scene.refuses("resume ID --prompt go --key job", "already-completed");
    scene.remove("bin/claude");
    scene.refuses("resume ID --prompt go --key next", "spawn-failed");
    assert_eq!(scene.doctor()["attempts"], json!([]));
}

#[test]
fn a_host_that_is_told_to_stop_stops_its_agent_and_settles() {
    let scene = Scene::new();
    let host = scene.hold("resume ID");
    Command::new("sh").args(["-c", &format!("kill {}", host.id())]).status().unwrap();
    let (status, ran) = answer(host);
    assert_eq!((status, ran["outcome"].as_str()), (143, Some("cancelled")));
}

#[test]
fn sixteen_racing_hosts_start_one_agent() {
    let scene = Scene::new();
    scene.write("hold", "");
    let mut hosts: Vec<_> = (0..16).map(|_| scene.start("resume ID --prompt go")).collect();
    until(|| hosts.iter_mut().filter_map(|host| host.try_wait().unwrap()).count() == 15);
    until(|| scene.path("started").exists());
    let doctor = scene.doctor();
    assert_eq!((codes(&doctor).as_str(), doctor["attempts"][0]["state"].as_str()), ("in-use", Some("running")));
    scene.remove("hold");
    let owner = format!("process {} ", doctor["owners"][0]["pid"]);
    let refusals = hosts.into_iter().map(|host| answer(host).1["error"].take());
    let named = refusals.filter(|error| error["code"] == "in-use" && error["message"].to_string().contains(&owner));
    assert_eq!((named.count(), scene.read("started").lines().count()), (15, 1));
}
