//! The sample home, which is built in so that a machine with no history has something to show.

use std::{
    fs,
    path::{Path, PathBuf},
};

use tempfile::TempDir;
use threadline_core::IoContext;

use crate::Result;

/// The home that the sample's transcripts name, and the project in it.
const HOME: &str = "/home/dev";
const PROJECT: &str = "shop";

macro_rules! embed {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../../demo/", $path)))),*] };
}

const FILES: &[(&str, &str)] = embed![
    ".claude/history.jsonl",
    ".claude/projects/-home-dev-shop/3f2a9c1e-7b4d-4e8a-9c55-1d0e6f8a2b71.jsonl",
    ".claude/projects/-home-dev-shop/b81d44f0-25c6-4a3b-8e19-c7a95d3e0f42.jsonl",
    ".codex/archived_sessions/rollout-2026-12-14T16-20-00-01a3c0de-52e0-7c41-a6d3-8b17f4e92c05.jsonl",
    ".codex/sessions/2026/12/29/rollout-2026-12-29T10-05-00-01a40e71-9d20-7f3a-b2c8-5e64a0d17b93.jsonl",
];

/// The sample, unpacked into a temporary folder that is removed when this is dropped.
#[derive(Debug)]
pub(super) struct Demo(TempDir);

impl Demo {
    pub(super) fn unpack() -> Result<Demo> {
        let demo = Demo(TempDir::with_prefix("threadline-demo-").writing(std::env::temp_dir())?);
        let quoted = serde_json::Value::from(demo.home().to_string_lossy()).to_string();
        for (name, content) in FILES {
            let path = demo.home().join(name);
            if let Some(folder) = path.parent() {
                fs::create_dir_all(folder).writing(&path)?;
            }
            fs::write(&path, content.replace(HOME, quoted.trim_matches('"'))).writing(&path)?;
        }
        fs::create_dir(demo.project()).writing(demo.project())?;
        Ok(demo)
    }

    pub(super) fn home(&self) -> &Path {
        self.0.path()
    }

    pub(super) fn project(&self) -> PathBuf {
        self.home().join(PROJECT)
    }
}
