//! Codex's two indexes of its rollouts: the names in `session_index.jsonl`, and the state database.
//!
//! The database has the `threads` table but no record of migrations, so Codex itself would not accept it. The Codex
//! peer works on a copy of the rollouts, from which Codex builds its own.

use std::{error::Error, fs, path::Path};

use jiff::Timestamp;
use rusqlite::{Connection, params};

use crate::{
    codex::VERSION,
    json::{Json, json},
    truth::Written,
};

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    CREATE TABLE threads (
        id TEXT PRIMARY KEY, rollout_path TEXT NOT NULL, created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL,
        source TEXT NOT NULL, model_provider TEXT NOT NULL, cwd TEXT NOT NULL, title TEXT NOT NULL,
        sandbox_policy TEXT NOT NULL, tokens_used INTEGER NOT NULL, archived INTEGER NOT NULL, git_branch TEXT,
        cli_version TEXT NOT NULL, first_user_message TEXT NOT NULL, model TEXT, preview TEXT NOT NULL,
        history_mode TEXT NOT NULL, name TEXT
    );";
const INSERT: &str = "
    INSERT INTO threads
    VALUES (?1, ?2, ?3, ?4, 'vscode', 'openai', ?5, ?6, ?7, ?8, 0, ?9, ?10, ?6, ?11, ?6, 'paginated', ?12)";

/// What the indexes say about a rollout.
pub(crate) struct Thread {
    pub(crate) model: &'static str,
    pub(crate) branch: String,
    pub(crate) name: Option<String>,
    pub(crate) first_prompt: String,
    pub(crate) updated: Timestamp,
}

pub(crate) fn write(home: &Path, files: &[Written]) -> Result<(), Box<dyn Error>> {
    let mut names = Vec::new();
    let mut database = Connection::open(home.join(".codex/state_5.sqlite"))?;
    database.execute_batch(SCHEMA)?;
    let transaction = database.transaction()?;
    let mut insert = transaction.prepare(INSERT)?;
    for file in files {
        let Some(thread) = &file.thread else { continue };
        insert.execute(params![
            file.plan.id,
            file.path.to_string_lossy(),
            file.plan.start.as_second(),
            thread.updated.as_second(),
            file.plan.cwd.to_string_lossy(),
            thread.first_prompt,
            sandbox_policy(&file.plan.cwd),
            i64::try_from(file.tally.tokens.total())?,
            thread.branch,
            VERSION,
            thread.model,
            thread.name,
        ])?;
        if let Some(name) = &thread.name {
            names.extend(json!({"id": file.plan.id, "thread_name": name, "updated_at": thread.updated}).as_bytes());
            names.push(b'\n');
        }
    }
    drop(insert);
    transaction.commit()?;
    Ok(fs::write(home.join(".codex/session_index.jsonl"), names)?)
}

/// Most of a real row's bytes, and so most of the cost of scanning the table.
fn sandbox_policy(cwd: &Path) -> String {
    let entries = ["", ".git", ".agents", ".codex", ".aws"].map(|name| {
        json!({"path": {"type": "path", "path": (cwd.join(name))}, "access": "read", "missing_path_behavior": "skip"})
    });
    let file_system = json!({"type": "restricted", "entries": (Json::array(&entries))});
    json!({"type": "managed", "file_system": file_system, "network": "restricted"}).into_string()
}
