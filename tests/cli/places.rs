//! Worktrees, mistyped directories, and Codex's database and writer lock, as the command meets them.

use std::{fs, process::Stdio};

use serde_json::json;

use crate::launch_scene::{Scene, answer};

const THREAD: &str = "22222222-0000-4000-8000-000000000002";

fn add_thread(scene: &Scene, directory: &str) {
    let meta = json!({"type": "session_meta", "payload": {"id": THREAD, "cwd": scene.path(directory)}});
    let prompt = json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Fix the till"}});
    let path = format!(".codex/sessions/2026/08/20/rollout-2026-08-20T12-00-00-{THREAD}.jsonl");
    scene.write(&path, format!("{meta}\n{prompt}\n"));
}

#[test]
fn a_listing_names_the_option_that_adds_other_worktrees() {
    let scene = Scene::new();
    scene.write("shop/.git/worktrees/fix/gitdir", scene.path("fix/.git").display());
    add_thread(&scene, "fix");
    let mut command = scene.command(env!("CARGO_BIN_EXE_threadline"));
    let output = command.arg("history").stderr(Stdio::piped()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("--worktrees for 1 conversation "));
    assert_eq!(scene.succeeds("history --worktrees")["sessions"].as_array().unwrap().len(), 2);
}

#[test]
fn a_mistyped_directory_is_an_error() {
    let scene = Scene::new();
    for arguments in ["usage typo", "audit prompts ID", "search basket typo"] {
        scene.refuses(arguments, "invalid-argument");
    }
}

#[test]
fn no_launch_passes_over_a_writer_lock_that_cannot_be_tested() {
    let scene = Scene::new();
    add_thread(&scene, "shop");
    let lock = scene.path(&format!(".codex/thread-writer-locks/{THREAD}.lock"));
    fs::create_dir_all(&lock).unwrap();
    for command in ["resume", "continue"] {
        let (status, answer) = scene.run(&format!("{command} {THREAD} --dry-run"));
        assert_eq!(status, 2, "{command}");
        assert_eq!(answer["error"]["code"], "unreadable");
        assert_eq!(answer["error"]["path"], json!(lock));
    }
}

#[test]
fn the_configured_database_folder_outranks_the_variable() {
    let scene = Scene::new();
    add_thread(&scene, "shop");
    let planned_folder = || {
        let mut command = scene.threadline(&format!("resume {THREAD} --dry-run"));
        let (status, plan) = answer(command.env("CODEX_SQLITE_HOME", "relative").spawn().unwrap());
        assert_eq!(status, 0, "{plan}");
        plan["env"].get("CODEX_SQLITE_HOME").cloned()
    };
    assert_eq!(planned_folder(), Some(json!(scene.path("shop/relative"))));
    scene.write(".codex/config.toml", "sqlite_home = 'db'");
    assert_eq!(planned_folder(), None);
}
