//! The stores file by file, for folds over everything that the agents wrote.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use threadline_core::{
    Agent, Finding, IoContext, Result, Time, file,
    jsonl::{self, Json, Lines},
    text,
};

use crate::{
    Events, History, Input, Wanted,
    digest::Scan,
    reader::{Part, describe},
};

/// One transcript file. A Codex thread that was reverted has several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TranscriptFile {
    /// The agent that wrote it.
    pub agent: Agent,
    /// The id of its conversation.
    pub id: String,
    /// Its path.
    pub path: Arc<Path>,
}

impl TranscriptFile {
    /// The files in which Claude Code saved tool output that was too large for this transcript.
    pub fn spilled_outputs(&self, findings: &mut Vec<Finding>) -> Vec<PathBuf> {
        if self.agent != Agent::ClaudeCode {
            return Vec::new();
        }
        let entries = file::entries(&self.path.with_extension("").join("tool-results"), findings);
        let is_text = |path: &PathBuf| path.extension().is_some_and(|kind| kind == "txt" || kind == "json");
        let mut paths: Vec<PathBuf> = entries.iter().map(|entry| entry.path()).filter(is_text).collect();
        paths.sort();
        paths
    }
}

/// What a transcript file is and where it belongs, from a glance at its ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// The directory that it belongs to.
    pub cwd: Option<String>,
    /// The time of its first record.
    pub created_at: Option<Time>,
    /// The [`record_key`](crate::Event::record_key) of its first record that has an id. A fork can share it.
    pub first_record: Option<u64>,
    /// Whether it is a subagent's.
    pub is_subagent: bool,
    /// The conversation that spawned it, if it is a subagent's.
    pub spawned_by: Option<String>,
    /// Within what the ids of its calls and responses are unique; empty if they are unique everywhere.
    pub scope: String,
    /// The scope whose events its first ones may be copies of.
    pub copied_from: Option<String>,
    /// Whether it says that its first records are copies.
    pub starts_with_copy: bool,
    /// Whether it points at its earlier history, and so repeats none of its text.
    pub has_base: bool,
    /// Its size on disk.
    pub len: u64,
}

impl Outline {
    pub(crate) fn new(scan: &Scan) -> Outline {
        let digest = &scan.digest;
        Outline {
            cwd: digest.cwd().map(str::to_owned),
            created_at: digest.first_at,
            first_record: digest.first_record,
            spawned_by: digest.header.as_ref().and_then(|header| header.parent.clone()),
            is_subagent: digest.is_subagent(),
            starts_with_copy: digest.starts_with_copy,
            has_base: digest.header.as_ref().is_some_and(|header| header.base.is_some()),
            len: scan.stamp.len,
            ..Outline::default()
        }
    }
}

/// A prompt in an agent's log of what was typed, which outlives its transcripts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoggedPrompt {
    /// The conversation, in versions that log it.
    pub id: Option<String>,
    /// The directory, for agents that log it.
    pub cwd: Option<String>,
    /// When it was sent.
    pub at: Option<Time>,
    /// Its text.
    pub text: String,
    /// Whether it is a slash command or a shell command, and so perhaps no prompt.
    pub is_command: bool,
    /// Its line in the log.
    pub line: u64,
}

impl History {
    /// Every transcript of one agent, by path. Unreadable folders add to `findings`.
    pub fn files(&self, agent: Agent, findings: &mut Vec<Finding>) -> Vec<TranscriptFile> {
        self.store(agent).files(findings)
    }

    /// What `file` is and where it belongs. Fails if it cannot be read.
    pub fn outline(&self, file: &TranscriptFile) -> Result<Outline> {
        self.store(file.agent).outline(file, &self.progress)
    }

    /// The events of `file` alone, without any history that it builds on.
    pub fn file_events(&self, file: &TranscriptFile, wanted: Wanted) -> Events {
        let part = Part { path: file.path.clone(), len: None, format: self.store(file.agent).format(&file.path) };
        Events::new(VecDeque::new(), vec![part], wanted, &self.progress)
    }

    /// The bytes of a file in a store, decompressed. Fails unless it is a regular file that can be read.
    pub fn open(&self, path: &Path) -> Result<Input> {
        Input::open(path, &self.progress)
    }

    /// Where an agent logs the prompts that are typed into it.
    pub fn prompt_log(&self, agent: Agent) -> PathBuf {
        self.stores().of(agent).path.join("history.jsonl")
    }

    /// Calls `each` with every prompt in that log, or with the damage of a line, and returns the log's size.
    ///
    /// Fails if there is no log or it cannot be read.
    pub fn logged_prompts(&self, agent: Agent, mut each: impl FnMut(Result<LoggedPrompt, Finding>)) -> Result<u64> {
        let (path, store) = (self.prompt_log(agent), self.store(agent));
        let mut input = self.open(&path)?;
        let mut lines = Lines::new(0..input.end());
        while let Some(line) = lines.next(&mut input).reading(&path)? {
            let damage = jsonl::records(&text::lossy(line.bytes), |record: &Json<'_>, _, _| {
                if let Some(prompt) = store.logged_prompt(*record) {
                    each(Ok(LoggedPrompt { line: line.number, ..prompt }));
                }
            });
            if let Some(damage) = damage {
                each(Err(describe(damage, line).with_path(&path).with_offset(line.offset + damage.at as u64)));
            }
        }
        Ok(input.size())
    }
}
