//! `doctor`, and the page that explains its codes.

use std::{
    env, fs,
    net::TcpListener,
    time::{Duration, SystemTime},
};

use serde_json::json;
use threadline::{Agent, Code, Finding, launch::ProgramCheck};

use crate::launch_scene::{CONTEXT, ID, Scene, answer, codes};

#[test]
fn a_healthy_machine_has_no_finding_and_is_not_written_to() {
    let scene = Scene::new();
    let before = scene.snapshot();
    let doctor = scene.succeeds("doctor");
    assert_eq!((codes(&doctor).as_str(), doctor["programs"][1]["version"].as_str()), ("", Some("2.1.358")));
    assert_eq!(scene.snapshot(), before);
}

#[test]
fn each_program_is_judged_by_its_answer() {
    for (program, script, expected) in [
        ("claude", "echo 2.1.82", "agent-too-old"),
        ("claude", "echo 2.1.358; kill -SEGV $$", "agent-crashes"),
        ("claude", "while echo noise; do :; done; exit 1", "agent-crashes"),
        ("claude", "echo nightly", ""),
        ("codex", "echo codex-cli 9.0.0", "agent-untested"),
        ("node", "echo v18.0.0", "node-unusable"),
    ] {
        let scene = Scene::new();
        scene.program(program, script);
        assert_eq!(codes(&scene.succeeds("doctor")), expected, "{script}");
    }
}

#[test]
fn hanging_programs_time_out() {
    let scene = Scene::new();
    ["claude", "codex", "node", "git"].into_iter().for_each(|program| scene.program(program, "/bin/sleep 60"));
    let (status, doctor) = scene.run("doctor --timeout-ms 1500");
    assert_eq!((status, codes(&doctor).as_str()), (1, "agent-not-found node-unusable agent-hangs agent-hangs"));
}

#[test]
fn programs_are_asked_side_by_side() {
    let scene = Scene::new();
    // Each program answers only once all four have started.
    let script = r#"
        : > "$0.started"
        for name in claude codex node git; do
            until [ -e "$PATH/$name.started" ]; do /bin/sleep 0.01; done
        done
    "#;
    for program in ["claude", "codex", "node", "git"] {
        scene.program(program, script);
    }
    let doctor = scene.succeeds("doctor --timeout-ms 30000");
    let programs = doctor["programs"].as_array().unwrap();
    assert!(programs.iter().all(|program| program["ok"] == true), "{programs:?}");
}

#[test]
fn an_agent_off_the_path_is_found() {
    let scene = Scene::new();
    scene.remove("bin/claude");
    scene.program("../.local/bin/claude", "");
    assert_eq!(codes(&scene.doctor()), "agent-off-path");
}

#[test]
fn a_port_must_be_free_and_in_range() {
    let (scene, taken) = (Scene::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    for port in [-1, 0, 65536, taken.local_addr().unwrap().port().into()] {
        assert_eq!(codes(&scene.run(&format!("doctor --port {port}")).1), "port-unavailable");
    }
}

#[test]
fn settings_are_checked_to_the_line_and_column() {
    let scene = Scene::new();
    scene.write(".claude/settings.json", "{\r\n  \"a\": 1,\r\n}");
    scene.write(".codex/config.toml", "a = 1\nb = = 2");
    let servers = json!({"a": {"command": "node"}, "b": {"command": "absent"}, "c": {"command": "${TOOL}"}});
    scene.write("shop/.mcp.json", format!("\u{feff}{}", json!({"mcpServers": servers})));
    scene.write("shop/.codex/config.toml", "[mcp_servers.d]\ncommand = './absent'");
    let doctor = scene.doctor();
    assert_eq!(codes(&doctor), "config-invalid config-invalid mcp-command-missing mcp-command-missing");
    assert_eq!(doctor["findings"][0]["message"], "not valid JSON at line 3, column 1");
    assert_eq!(doctor["findings"][1]["message"], "not valid TOML at line 2, column 5");
}

#[test]
fn conversations_under_a_related_directory_are_named() {
    let scene = Scene::new();
    let relation = |directory: &str| {
        scene.write(&format!("{directory}/README"), "");
        let mut command = scene.threadline("doctor");
        answer(command.current_dir(scene.path(directory)).spawn().unwrap()).1["findings"][0]["message"].to_string()
    };
    scene.write("shop/.git/worktrees/fix/commondir", "../..\n");
    scene.write("fix/.git", "gitdir: ../shop/.git/worktrees/fix\n");
    assert!(relation("shop/src").contains("a parent"));
    assert!(relation("fix").contains("a worktree"));
    assert_eq!(relation("blog"), "null");
    fs::remove_dir_all(scene.path("shop")).unwrap();
    assert!(relation("new/shop").contains("moved here"));
}

#[test]
fn unrelated_directories_that_are_gone_are_one_notice_and_a_remedy_quotes_its_path() {
    let scene = Scene::new();
    for (number, cwd) in ["old place/shop", "a", "b", "c"].into_iter().enumerate() {
        let line = json!({"type": "user", "uuid": "u", "cwd": scene.path(cwd), "message": {"content": "hi"}});
        scene.write(&format!(".claude/projects/p{number}/{number}{}.jsonl", &ID[1..]), format!("{line}\n"));
    }
    let doctor = scene.doctor();
    assert_eq!(codes(&doctor), "saved-elsewhere saved-elsewhere");
    assert!(doctor["findings"][0]["remedy"].to_string().contains("/old place/shop'`"));
}

#[test]
fn a_damaged_list_of_projects_is_an_error_where_it_stops_a_resume() {
    let scene = Scene::new();
    scene.register();
    scene.write(".sapiom/harness/workflows.json", "[");
    scene.refuses("resume ID", "damaged");
    assert_eq!((scene.run("doctor").0, scene.run("doctor ../bin").0), (1, 0));
}

#[test]
fn an_agent_is_looked_for_on_the_path_that_it_will_have() {
    let scene = Scene::new();
    scene.program("own-codex", "echo 0.1.2");
    let options = json!({"binary": "own-codex", "binaryEnv": {"PATH": scene.path("bin")}});
    let check = ProgramCheck::of_agent(Agent::Codex, &serde_json::from_value(options).unwrap(), ProgramCheck::TIMEOUT);
    assert_eq!(check.version.as_deref(), Some("0.1.2"));
}

#[test]
fn an_old_transcript_is_a_warning_until_it_is_kept() {
    let scene = Scene::new();
    let transcript = fs::File::open(scene.path(&scene.transcript())).unwrap();
    transcript.set_modified(SystemTime::now() - Duration::from_secs(25 * 86_400)).unwrap();
    assert_eq!(codes(&scene.doctor()), "cleanup-near");
    scene.succeeds("keep");
    assert_eq!(codes(&scene.doctor()), "");
}

#[test]
fn a_report_holds_nothing_of_the_persons() {
    let scene = Scene::new();
    let host = scene.hold("resume ID --prompt PLANTED --key PLANTED");
    scene.say(json!({"type": "custom-title", "customTitle": "PLANTED"}));
    scene.write(&scene.transcript(), scene.read(&scene.transcript()) + "PLANTED\n");
    for file in [".claude/settings.json", ".codex/config.toml", ".sapiom/harness/sessions.json", CONTEXT] {
        scene.write(file, "\"PLANTED");
    }
    scene.write(".claude.json", json!({"mcpServers": {"PLANTED": {"command": "PLANTED", "env": {"KEY": "PLANTED"}}}}));
    scene.program("codex", "echo PLANTED 0.1.2-PLANTED");
    let ask = |arguments| {
        let variables = ["USER", "ANTHROPIC_API_KEY", "CODEX_SQLITE_HOME"].map(|name| (name, "PLANTED"));
        answer(scene.threadline(arguments).envs(variables).spawn().unwrap()).1.to_string()
    };
    let (full, report) = (ask("doctor"), ask("doctor --report"));
    scene.remove("hold");
    answer(host);
    for own in ["PLANTED", "user-name", "shop", ID] {
        assert!(full.contains(own) && !report.contains(own), "{own} in {report}");
    }
    assert!(report.contains("config-invalid") && report.contains("<project>") && !report.contains('/'));
}

#[test]
fn the_table_of_codes_is_the_sources() {
    let row = |code: &Code| {
        let severity = json!(Finding::new(*code, "").severity);
        format!("| `{code}` | {} | {} | {} |\n", severity.as_str().unwrap(), code.meaning(), code.remedy())
    };
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/troubleshooting.md");
    let (page, head) =
        (fs::read_to_string(path).unwrap(), "| Code | Severity | Meaning | Remedy |\n|---|---|---|---|\n");
    let expected = [page.split_once(head).unwrap().0, head, &Code::ALL.iter().map(row).collect::<String>()].concat();
    if env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, expected).unwrap();
    }
    assert!(page == expected, "run `UPDATE_DOCS=1 cargo test --test cli the_table_of_codes`");
}
