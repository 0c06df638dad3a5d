//! `context prepare` and `repair`. The file's own cases are tested in its crate.

use serde_json::json;

use crate::launch_scene::{CONTEXT, ID, Scene, answer, codes};

#[test]
fn prepare_takes_a_spec() {
    let scene = Scene::new();
    let session = json!({"id": "tab", "cwd": scene.path("shop"), "harness": "codex"});
    scene.write("spec", json!({"session": session, "boundAgent": null, "agents": []}));
    assert_eq!(scene.succeeds("context prepare --spec ../spec"), json!({"outcome": "rewritten", "findings": []}));
    assert_eq!(scene.succeeds("context prepare --spec ../spec")["outcome"], "current");
    scene.refuses("context prepare .. --spec ../spec", "other-directory");
    scene.write(".sapiom/harness-context.json", "{");
    scene.refuses("repair .. --spec ../spec", "other-directory");
    scene.refuses("context prepare gone --spec ../spec", "directory-missing");
    scene.refuses("context prepare --spec README", "invalid-argument");
}

#[test]
fn repair_rebuilds_a_file_only_from_what_is_known() {
    let scene = Scene::new();
    scene.write(CONTEXT, "{");
    assert_eq!(scene.run("repair").0, 1);
    scene.register();
    let before = scene.snapshot();
    assert_eq!(scene.succeeds("repair --dry-run")["steps"][0]["action"], "rebuild");
    assert_eq!(scene.snapshot(), before);
    assert_eq!(codes(&scene.succeeds("repair")), "context-rebuilt");
    assert_eq!((&scene.succeeds("repair")["steps"], &scene.doctor()["context"]), (&json!([]), &json!("current")));
}

#[test]
fn a_live_owner_stops_a_repair() {
    let scene = Scene::new();
    scene.register();
    let host = scene.hold("resume ID");
    scene.write(CONTEXT, "{");
    scene.refuses("repair", "in-use");
    assert_eq!(scene.read(CONTEXT), "{");
    scene.remove("hold");
    answer(host);
}

#[test]
fn an_agent_that_no_registry_knows_stops_a_repair() {
    let scene = Scene::new();
    scene.write("shop/.sapiom/.threadline-tmp-left", "");
    scene.write(".claude/sessions/1.json", json!({"sessionId": ID, "pid": std::process::id()}));
    scene.refuses("repair", "in-use");
}
