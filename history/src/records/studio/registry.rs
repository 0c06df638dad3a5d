//! `sessions.json`: one row for each terminal session that Studio has opened.

use std::{path::Path, sync::Arc};

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use threadline_core::{Agent, Code, Finding, Result, file, jsonl::Json, text};

use crate::model::{Findings, title};

/// The largest registry that is read: some 100,000 rows.
const MAX_REGISTRY: u64 = 64 << 20;

/// A row of a host's registry, in Agent Studio's shape. Its other fields are ignored.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RegistryRow {
    /// The host's id for the terminal session.
    pub id: String,
    /// The agent's id for the conversation, once it has reported one.
    pub agent_session_id: Option<String>,
    /// The agent: `claude-code` or `codex`. Rows of any other are passed over.
    pub harness: String,
    /// The session's directory.
    pub cwd: String,
    /// The host's title.
    #[serde(default, deserialize_with = "lossy")]
    pub title: Option<String>,
    /// When it was opened, in RFC 3339.
    pub created_at: Option<String>,
    /// When it was last used, in RFC 3339.
    pub last_active_at: Option<String>,
    /// The project bound to it.
    pub bound_workflow_path: Option<String>,
}

/// Studio cuts titles in UTF-16 units, which can leave half an emoji.
fn lossy<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Json::of(Box::<RawValue>::deserialize(deserializer)?.get()).string())
}

impl RegistryRow {
    pub(crate) fn conversation(&self) -> Option<(Agent, &str)> {
        Some((self.harness.parse().ok()?, self.agent_session_id.as_deref().filter(|id| !id.is_empty())?))
    }

    /// Its title, unless that is only the directory's name or an id.
    pub(crate) fn own_title(&self) -> Option<String> {
        let folder = self.cwd.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next();
        let is_own = |title: &&str| Some(*title) != folder && Some(*title) != self.agent_session_id.as_deref();
        self.title.as_deref().filter(is_own).and_then(title)
    }
}

/// The rows, and a finding for each that is malformed. Of rows with one id, only the last counts.
pub(super) fn read(path: &Path) -> Result<(Arc<[RegistryRow]>, Vec<Finding>)> {
    let bytes = file::read(path, MAX_REGISTRY)?;
    let content = text::of_file(&bytes);
    let damaged = |message: String| {
        let remedy = "Stop Agent Studio and correct the file, or restore it from a backup. The agents' own history is unaffected.";
        Finding::new(Code::Damaged, message).with_path(path).with_remedy(remedy)
    };
    let items: Vec<&RawValue> = serde_json::from_str(&content).map_err(|error| {
        let what = match bytes.as_slice() {
            [0xff, 0xfe, ..] => "is UTF-16, not UTF-8",
            _ if error.is_data() => "is not a JSON array",
            _ => "is not valid JSON",
        };
        damaged(format!("the registry {what} (line {}, column {})", error.line(), error.column()))
    })?;
    let mut rows = Vec::new();
    let mut findings = Findings::default();
    let mut seen = foldhash::HashSet::default();
    for (index, item) in items.iter().enumerate().rev() {
        match serde_json::from_str::<RegistryRow>(item.get()) {
            Ok(row) => rows.extend(seen.insert(row.id.clone()).then_some(row)),
            Err(_) => {
                findings.push(damaged(format!("row {} of the registry lacks an id, agent or directory", index + 1)))
            }
        }
    }
    rows.reverse();
    Ok((rows.into(), findings.into()))
}
