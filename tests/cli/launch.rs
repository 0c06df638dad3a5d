//! `resume` and `continue`, when nothing crashes.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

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
    scene.refuses("continue ID", "is-a-directory");
    assert!(!scene.snapshot().iter().any(|(path, _)| path.ends_with("briefing.md")));
    scene.write(".claude/sessions/1.json", json!({"sessionId": ID, "pid": std::process::id()}));
    scene.refuses("resume ID", "in-use");
    scene.refuses("continue ID", "in-use");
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
    let by_profile = scene.succeeds("continue ID --agent codex");
    assert_eq!(by_profile["args"], json!(["--profile", format!("threadline-claude-code-{ID}")]));
    assert!(scene.read("profile").contains("Be brief.\n\n") && scene.read("profile").contains("Fix the basket"));
    assert!(!scene.path(&profile()).exists());
}

fn profile() -> String {
    format!(".codex/threadline-claude-code-{ID}.config.toml")
}

#[test]
fn codexs_profile_is_private_and_repeats_the_persons_own() {
    let scene = Scene::new();
    scene.write(".codex/config.toml", "developer_instructions = 'Base.'");
    scene.write(".codex/work.config.toml", "developer_instructions = 'Work.'\n[tui]\ntheme = 'dark'");
    for (flags, own) in [
        ("-p work", "Work."),
        ("-pwork", "Work."),
        ("--profile=work -c developer_instructions='Flag.'", "Flag."),
        ("--profile work --config=developer_instructions=Bare.", "Bare."),
    ] {
        let ran = scene.succeeds(&format!("continue ID --agent codex -- {flags} -c a=b"));
        assert_eq!(ran["args"].as_array().unwrap()[2..], ["-c", "a=b"], "{flags}");
        let written = scene.read("profile");
        assert!(written.contains(&format!("{own}\n\n")) && written.contains("[tui]\ntheme = \"dark\""), "{written}");
    }
    scene.remove("started");
    let host = scene.hold("continue ID --agent codex");
    assert_eq!(scene.path(&profile()).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(scene.succeeds("repair ../bin")["steps"], json!([]));
    scene.remove("hold");
    assert_eq!(answer(host).0, 0);
}

#[test]
fn a_continuation_says_what_it_carries_and_is_briefed_again_after_the_clean_up() {
    let scene = Scene::new();
    let mut command = scene.command(env!("CARGO_BIN_EXE_threadline"));
    let said = command.args(["continue", ID, "--dry-run"]).stderr(Stdio::piped()).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains(&format!("Carrying to Claude Code from {ID}: ")));

    let new = scene.succeeds("continue ID")["id"].as_str().unwrap().to_owned();
    scene.write(
        &scene.transcript().replace(ID, &new),
        scene.read(&scene.transcript()).replace("Fix the basket", "Go on"),
    );
    scene.remove(&scene.transcript());
    scene.remove("started");
    scene.write("shop/mine.md", "Be brief.");
    let resumed = scene.succeeds(&format!("resume {new} -- --append-system-prompt-file mine.md"));
    assert!(scene.read("started").contains("Be brief.\n\n") && scene.read("started").contains("Fix the basket"));
    assert_eq!(resumed["args"].as_array().unwrap().len(), 4);

    scene.succeeds("forget ID");
    let resumed = scene.succeeds(&format!("resume {new}"));
    assert_eq!((&resumed["args"], codes(&resumed).as_str()), (&json!(["--resume", new]), "missing"));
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
fn an_agent_that_exits_cleanly_when_told_to_stop_does_not_use_up_its_key() {
    let scene = Scene::new();
    scene.program("claude", r#"trap 'exit 0' TERM; : > ~/started; while [ -e ~/hold ]; do /bin/sleep 0.02; done"#);
    let host = scene.hold("resume ID --key job");
    Command::new("sh").args(["-c", &format!("kill {}", host.id())]).status().unwrap();
    assert_eq!(answer(host).1["outcome"], "cancelled");
    scene.remove("hold");
    assert_eq!(scene.succeeds("resume ID --key job")["outcome"], "completed");
}

#[test]
fn a_dry_run_meets_a_link_and_says_what_it_does_not_write() {
    let scene = Scene::new();
    let mut command = scene.command(env!("CARGO_BIN_EXE_threadline"));
    let said = command.args(["continue", ID, "--dry-run"]).stderr(Stdio::piped()).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("does not write the briefing's file"));
    scene.register();
    std::os::unix::fs::symlink(&scene.home, scene.path("shop/.sapiom")).unwrap();
    scene.refuses("resume ID --dry-run", "symlink");
    scene.refuses("continue ID --dry-run", "symlink");
}

#[test]
fn a_binding_outlives_a_list_of_projects_that_lacks_it() {
    let (scene, projects) = (Scene::new(), ".sapiom/harness/workflows.json");
    let project = json!({"name": "Triage", "path": scene.path("shop/triage"), "definitionId": 7});
    let resumed = || {
        scene.succeeds("resume ID");
        let context: serde_json::Value = scene.read(CONTEXT).parse().unwrap();
        json!([context["boundAgent"], context["agents"]])
    };
    scene.register();
    scene.write(projects, json!([project]));
    resumed();
    scene.remove(projects);
    assert_eq!(resumed(), json!([project, [project]]));
    scene.write(projects, "[]");
    assert_eq!(resumed(), json!([project, []]));
    scene.remove(CONTEXT);
    assert_eq!(resumed()[0]["path"], project["path"]);
}

#[test]
fn resuming_in_the_other_agent_points_to_continue() {
    let remedy = Scene::new().run("resume ID --agent codex").1["error"]["remedy"].to_string();
    assert!(remedy.contains(&format!("continue {ID} --agent codex")), "{remedy}");
}

#[test]
fn a_projects_instructions_for_codex_count_once_it_is_trusted() {
    let scene = Scene::new();
    scene.write("shop/.codex/config.toml", "developer_instructions = 'Ours.'");
    let launch = |trust: &str| {
        let project = format!("[projects.{:?}]\ntrust_level = '{trust}'", scene.path("shop"));
        scene.write(".codex/config.toml", format!("developer_instructions = 'Mine.'\n{project}"));
        scene.succeeds("continue ID --agent codex")
    };
    assert_eq!(codes(&launch("untrusted")), "");
    assert!(scene.read("profile").contains("Mine.") && !scene.read("profile").contains("Ours."));

    // They outrank a profile, so the briefing is only named.
    let trusted = launch("trusted");
    let args = trusted["args"].to_string();
    assert!(args.contains("Ours.") && args.contains("briefing.md") && !args.contains("basket"), "{args}");
    assert_eq!(codes(&trusted), "briefing-indirect");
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
