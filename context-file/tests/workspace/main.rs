//! The workspace's files, through the public API.
#![cfg(unix)]

mod canvas;
mod crashes;
mod prepare;
mod repair;

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use tempfile::TempDir;
use threadline_context_file::{ContextSpec, Workspace};
use threadline_core::Stores;

/// A scratch home with one project in it.
struct Project {
    home: TempDir,
    workspace: Workspace,
    spec: ContextSpec,
}

fn open(home: &Path) -> (Workspace, ContextSpec) {
    let cwd = home.join("shop");
    let bound = json!({"name": "triage", "path": "/triage", "definitionId": 42});
    let spec =
        json!({"session": {"id": "tab", "cwd": cwd, "harness": "codex"}, "boundAgent": bound, "agents": [bound]});
    (Workspace::new(&Stores::in_home(home).unwrap(), cwd), serde_json::from_value(spec).unwrap())
}

impl Project {
    fn new() -> Project {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir_all(home.path().join("shop/.sapiom")).unwrap();
        let (workspace, spec) = open(home.path());
        Project { home, workspace, spec }
    }

    /// A project whose context file is `content`, with `$CWD` standing for its directory.
    fn holding(content: &str) -> Project {
        let project = Project::new();
        fs::write(project.file(), content.replace("$CWD", &project.spec.session.cwd)).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn file(&self) -> PathBuf {
        self.path("shop/.sapiom/harness-context.json")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.file()).unwrap()
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    fn copies(&self) -> Vec<String> {
        let list = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        list(self.path(".threadline/recovery")).flat_map(list).map(|copy| fs::read_to_string(copy).unwrap()).collect()
    }
}

const CURRENT: &str = r#"{"boundAgent":{"name":"old","path":"/old","definitionId":7},"agents":[],"session":{"id":"tab","cwd":"$CWD","harness":"codex"},"updatedAt":"then"}"#;

fn legacy() -> String {
    CURRENT.replace("boundAgent", "boundWorkflow").replace("agents", "workflows")
}
