//! A host is killed at each step of a launch. The doctor describes what is left, and the remedy clears it.

use std::{
    env, fs,
    process::{Child, Command},
    time::SystemTime,
};

use serde_json::{Value, json};
use threadline::{
    History, Stores,
    launch::{AgentOptions, LaunchRequest, Launcher},
};
use threadline_core::Lock;

use crate::launch_scene::{CONTEXT, ID, Scene, answer, codes, until};

const RESOLVE: &str = "resolve ID --attempt 1 --outcome failed --reason checked --confirm-stopped";

fn launch_log(file: &str) -> String {
    format!(".threadline/launches/claude-code/{ID}/{file}")
}

fn kill(mut host: Child) {
    host.kill().unwrap();
    host.wait().unwrap();
}

fn state(scene: &Scene) -> Value {
    scene.doctor()["attempts"][0]["state"].clone()
}

/// Kills a host once it has recorded its agent, which lives on.
fn orphan(scene: &Scene, arguments: &str) {
    scene.write("hold", "");
    let host = scene.start(arguments);
    until(|| scene.doctor()["attempts"][0]["agentPid"].is_number());
    kill(host);
}

fn end_agent(scene: &Scene) {
    scene.remove("hold");
    until(|| state(scene) == "unknown");
}

#[test]
#[ignore = "the child process of the next test"]
fn a_host_that_stops_short_of_spawning() {
    let home = env::var_os("SCENE").expect("SCENE is set by the test that starts this one");
    let options = AgentOptions { prompt: Some("go".into()), ..AgentOptions::default() };
    let request = LaunchRequest { id: Some(ID.into()), options, ..LaunchRequest::default() };
    let _launch = Launcher::new(History::new(Stores::in_home(home).unwrap())).resume(&request).unwrap();
    until(|| false);
}

#[test]
fn killed_before_it_recorded_an_agent() {
    let scene = Scene::new();
    let mut host = scene.command(env::current_exe().unwrap());
    let host = host.args(["--ignored", "a_host_that_stops_short"]).env("SCENE", &scene.home).spawn().unwrap();
    until(|| state(&scene) == "running");
    scene.refuses(RESOLVE, "in-use");
    kill(host);
    assert_eq!((state(&scene), codes(&scene.doctor())), (json!("unknown"), "outcome-unknown".into()));
    // Nothing proves that no agent was started, so even a plain resume waits for a person.
    scene.refuses("resume ID", "outcome-unknown");
    assert_eq!(scene.doctor()["healthy"], false);
    scene.succeeds(RESOLVE);
    scene.succeeds("resume ID --prompt go");
}

#[test]
fn killed_with_the_lease_while_preparing_the_context_file() {
    let scene = Scene::new();
    scene.register();
    scene.succeeds("resume ID");
    scene.write(CONTEXT, "{");
    let lock = fs::read_dir(scene.path(".threadline/locks")).unwrap().next().unwrap().unwrap().path();
    let held = Lock::try_acquire(&lock).unwrap();
    let host = scene.start("resume ID --prompt go");
    until(|| scene.doctor()["owners"][0]["pid"] == host.id());
    kill(host);
    drop(held);
    assert_eq!((codes(&scene.doctor()).as_str(), scene.read(CONTEXT).as_str()), ("context-outdated", "{"));
    assert_eq!(codes(&scene.succeeds("resume ID --prompt go")), "context-rebuilt");
}

#[test]
fn killed_while_its_agent_works_on_a_prompt() {
    let scene = Scene::new();
    orphan(&scene, "resume ID --prompt deploy");
    assert_eq!((scene.run("doctor").0, state(&scene)), (1, json!("orphaned")));
    scene.refuses("resume ID", "orphaned");
    scene.refuses(RESOLVE, "orphaned");

    scene.say(json!({"type": "user", "message": {"role": "user", "content": "deploy"}}));
    let call = json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make deploy"}});
    scene.say(json!({"type": "assistant", "message": {"role": "assistant", "content": [call]}}));
    end_agent(&scene);
    let gained =
        json!({"prompts": 1, "lastPrompt": "deploy", "toolCalls": 1, "unansweredCalls": 1, "turnEnded": false});
    assert_eq!(scene.doctor()["attempts"][0]["gained"], gained);
    scene.refuses("resume ID --prompt deploy", "outcome-unknown");
    scene.refuses("continue ID --prompt deploy", "outcome-unknown");
    assert_eq!(codes(&scene.succeeds("resume ID")), "outcome-unknown");

    let (status, shown) = scene.run(RESOLVE.trim_end_matches(" --confirm-stopped"));
    assert_eq!((status, &shown["state"], &shown["gained"]), (1, &json!("unknown"), &gained));
    assert_eq!(scene.succeeds(RESOLVE)["gained"], gained);
    scene.refuses(&RESOLVE.replace("failed", "completed"), "already-settled");
    assert_eq!(codes(&scene.succeeds("resume ID --prompt deploy")), "");
}

#[test]
fn a_continuation_guards_the_conversation_that_it_began() {
    let scene = Scene::new();
    scene.write("hold", "");
    let host = scene.start("continue ID --prompt deploy");
    until(|| scene.doctor()["attempts"][0]["agentPid"].is_number());
    let stored: Value = scene.read(&launch_log("attempts.json")).parse().unwrap();
    let new = stored["data"][0]["target"]["id"].as_str().unwrap();
    scene.write(&scene.transcript().replace(ID, new), scene.read(&scene.transcript()));
    let resume = format!("resume {new} --prompt deploy");
    scene.refuses(&resume, "in-use");
    kill(host);
    scene.refuses(&resume, "orphaned");
    end_agent(&scene);
    scene.refuses(&resume, "outcome-unknown");
    scene.succeeds(RESOLVE);
    scene.succeeds(&resume);
}

#[test]
fn a_closed_laptop_needs_no_ritual() {
    let scene = Scene::new();
    orphan(&scene, "resume ID");
    end_agent(&scene);
    assert_eq!(codes(&scene.succeeds("resume ID --prompt go")), "outcome-unknown");
    assert_eq!(codes(&scene.doctor()), "");
}

#[test]
fn a_reused_pid_is_neither_the_owner_nor_its_agent() {
    let scene = Scene::new();
    orphan(&scene, "resume ID");
    end_agent(&scene);
    for (file, process) in [("owner.json", "/data/process"), ("attempts.json", "/data/0/agentProcess")] {
        let mut stored: Value = scene.read(&launch_log(file)).parse().unwrap();
        // Process 1 is alive, and began before any test.
        stored.pointer_mut(process).unwrap()["pid"] = json!(1);
        scene.write(&launch_log(file), stored);
    }
    assert_eq!((state(&scene), &scene.doctor()["owners"]), (json!("unknown"), &json!([])));
    scene.succeeds("resume ID");
}

#[test]
fn a_launch_log_that_cannot_be_understood_is_left_alone() {
    let scene = Scene::new();
    for (content, code) in [(r#"{"version":3}"#, "newer-format"), (r#"{"version":1,"da"#, "damaged")] {
        scene.write(&launch_log("attempts.json"), content);
        scene.refuses("resume ID", code);
        assert_eq!(
            (codes(&scene.doctor()).as_str(), scene.read(&launch_log("attempts.json")).as_str()),
            (code, content)
        );
        assert_eq!((scene.run("doctor").0, codes(&scene.succeeds("doctor ../bin")).as_str()), (1, ""));
    }
}

#[test]
fn a_crashed_hosts_briefing_goes_once_its_agent_has() {
    let profile = format!(".codex/threadline-claude-code-{ID}.config.toml");
    for (agent, file) in [("codex", profile), ("claude-code", launch_log("briefing.md"))] {
        for sweeper in ["repair", "resume 2222"] {
            let scene = Scene::new();
            scene.write(&scene.transcript().replace("1111", "2222"), scene.read(&scene.transcript()));
            orphan(&scene, &format!("continue ID --agent {agent}"));
            assert_eq!(scene.succeeds("repair ../bin")["steps"], json!([]));
            end_agent(&scene);
            assert_eq!(
                scene.succeeds("repair --dry-run")["steps"],
                json!([{"action": "sweep", "path": scene.path(&file)}])
            );
            scene.succeeds(sweeper);
            assert!(!scene.path(&file).exists(), "{sweeper} left {file}");
        }
    }
}

#[test]
fn thousands_of_keys_in_version_1_leave_a_small_launch_log_and_none_runs_again() {
    let scene = Scene::new();
    scene.succeeds("resume ID --key job-1");
    let stored = || scene.read(&launch_log("attempts.json")).parse::<Value>().unwrap();
    assert_eq!(stored()["version"], 1);
    let first = stored()["data"][0].take();
    let attempt = |number: u32| {
        let mut attempt = first.clone();
        attempt["number"] = json!(number);
        attempt["key"] = json!(format!("job-{number}"));
        match number {
            2 => attempt["outcome"] = json!("failed"),
            3 => attempt["outcome"] = json!(null),
            _ => {}
        }
        attempt
    };
    let old = json!({"version": 1, "data": (1..=3000).map(attempt).collect::<Vec<_>>()});
    // The second round is what a crash leaves between saving the keys and dropping their attempts.
    for _ in 0..2 {
        scene.write(&launch_log("attempts.json"), &old);
        assert_eq!(scene.succeeds("resume ID --key next")["attempt"], 3001);
        assert_eq!((&stored()["version"], stored()["data"].as_array().unwrap().len()), (&json!(2), 101));
    }
    for key in ["job-1", "job-1500", "job-2901", "job-2902", "job-3000", "next"] {
        scene.refuses(&format!("resume ID --key {key}"), "already-completed");
        scene.refuses(&format!("continue ID --key {key} --dry-run"), "already-completed");
    }
    scene.refuses("resume ID --key job-3", "outcome-unknown");
    scene.succeeds("resume ID --key job-2");
}

#[test]
fn an_old_launch_log_goes_unless_it_has_a_key_or_an_origin() {
    let scene = Scene::new();
    let sweep = |folder: &str| {
        fs::File::open(scene.path(folder)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        scene.succeeds("repair");
        scene.path(folder).exists()
    };
    let new = scene.succeeds("continue ID")["id"].take();
    assert_eq!(scene.succeeds("repair")["steps"], json!([]));
    assert!(sweep(&launch_log("").replace(ID, new.as_str().unwrap())));
    assert!(!sweep(&launch_log("")));
    scene.succeeds("resume ID --key job");
    assert!(sweep(&launch_log("")));
    scene.refuses("resume ID --key job", "already-completed");
}

#[test]
fn a_signal_cancels_the_attempt_though_the_agent_exits_cleanly() {
    for signal in ["INT", "HUP"] {
        let scene = Scene::new();
        let host = scene.hold("resume ID --print --prompt deploy --key k");
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", host.id())]).status().unwrap();
        scene.remove("hold");
        assert_eq!(answer(host).1["outcome"], "cancelled");
        assert_eq!(scene.succeeds("resume ID --print --prompt deploy --key k")["outcome"], "completed");
    }
}

#[test]
fn a_turn_that_the_transcript_shows_unfinished_is_not_completed() {
    let user = |text: &str| json!({"type": "user", "message": {"content": text}});
    let reply = json!({"type": "assistant", "message": {"content": "done", "stop_reason": "end_turn"}});
    let limit = json!({"type": "assistant", "isApiErrorMessage": true, "message": {"model": "<synthetic>"}});
    let interrupted = user("[Request interrupted by user]");
    let cases = [
        (vec![], "cancelled"),
        (vec![interrupted.clone()], "cancelled"),
        (vec![limit], "failed"),
        (vec![reply, user("more"), interrupted], "completed"),
    ];
    for (records, outcome) in cases {
        let scene = Scene::new();
        let host = scene.hold("resume ID --prompt deploy");
        scene.say(user("deploy"));
        records.into_iter().for_each(|record| scene.say(record));
        scene.remove("hold");
        assert_eq!(answer(host).1["outcome"], outcome);
    }
}
