//! The stores file by file, for folds over everything that the agents wrote.

use std::path::{Path, PathBuf};

use threadline_core::{
    Agent, Finding, IoContext, Result, Time,
    jsonl::{self, Json, Lines},
    text,
};

use crate::{
    catalog::History,
    model::{LoggedPrompt, Outline, TranscriptFile, Wanted},
    read::{Events, FilePart, Input, ReadOptions, TextFilter, describe},
};

/// A view of a [`History`] as files rather than as conversations.
#[derive(Clone, Copy, Debug)]
pub struct StoreFiles<'a>(pub &'a History);

impl StoreFiles<'_> {
    /// Every transcript of one agent, by path. Unreadable folders add to `findings`.
    pub fn transcripts(self, agent: Agent, findings: &mut Vec<Finding>) -> Vec<TranscriptFile> {
        self.0.store(agent).files(findings)
    }

    /// What `file` is and where it belongs. Fails if it cannot be read.
    pub fn outline(self, file: &TranscriptFile) -> Result<Outline> {
        self.0.store(file.agent).outline(file, &self.0.progress)
    }

    /// The events of `file` alone, without any history that it builds on.
    pub fn events(self, file: &TranscriptFile, wanted: Wanted) -> Events {
        self.filtered_events(file, wanted, None)
    }

    /// The events of `file` alone. A record that `text_filter` refuses may give no reply and no tool output.
    pub fn filtered_events(self, file: &TranscriptFile, wanted: Wanted, text_filter: Option<TextFilter>) -> Events {
        let parts = [FilePart::whole(file.path.clone())];
        let options = ReadOptions { text_filter, ..self.0.read_options(wanted) };
        self.0.store(file.agent).events(&file.id, &parts, &options)
    }

    /// The size of `file`, if `may_match` is false for the raw JSON of each of its records. `None` if that is not known.
    pub fn rule_out(self, file: &TranscriptFile, may_match: &dyn Fn(&[u8]) -> bool) -> Option<u64> {
        self.0.store(file.agent).rule_out(file, may_match, &self.0.progress)
    }

    /// The time of the last records of `file`, if that can be learned without reading all of it.
    pub fn last_record_time(self, file: &TranscriptFile) -> Option<Time> {
        self.0.store(file.agent).last_record_time(file, &self.0.progress)
    }

    /// The bytes of a file in a store, decompressed. Fails unless it is a regular file that can be read.
    pub fn open(self, path: &Path) -> Result<Input> {
        Input::open(path, &self.0.progress)
    }

    /// The files in which the agent saved tool output that was too large for the transcript `file`.
    pub fn spilled_outputs(self, file: &TranscriptFile, findings: &mut Vec<Finding>) -> Vec<PathBuf> {
        self.0.store(file.agent).spilled_outputs(file, findings)
    }

    /// The opening and closing tags of the text that `agent` adds to messages for the model's benefit.
    pub fn injected_tags(self, agent: Agent) -> Option<(&'static str, &'static str)> {
        self.0.store(agent).injected_tags()
    }

    /// `id` without the prefix that marks it as a subagent's, if it has one.
    pub fn strip_subagent_prefix(self, id: &str) -> &str {
        self.0.subagent_prefixes().find_map(|prefix| id.strip_prefix(prefix)).unwrap_or(id)
    }

    /// Where an agent logs the prompts that are typed into it, if it does.
    pub fn prompt_log(self, agent: Agent) -> Option<PathBuf> {
        Some(self.0.store(agent).prompt_log()?.path)
    }

    /// Calls `each` with every prompt in the agent's log, or with the damage of a line, and returns the log's size.
    ///
    /// Fails if the log is absent or cannot be read.
    pub fn logged_prompts(self, agent: Agent, mut each: impl FnMut(Result<LoggedPrompt, Finding>)) -> Result<u64> {
        let Some(log) = self.0.store(agent).prompt_log() else { return Ok(0) };
        let mut input = self.open(&log.path)?;
        let mut lines = Lines::new(0..input.end());
        while let Some(line) = lines.next(&mut input).reading(&log.path)? {
            let damage = jsonl::records(&text::lossy(line.bytes), |record: &Json<'_>, _, _| {
                if let Some(prompt) = (log.parse)(*record) {
                    each(Ok(LoggedPrompt { line: line.number, ..prompt }));
                }
            });
            if let Some(damage) = damage {
                each(Err(describe(damage, line).with_path(&log.path).with_offset(line.offset + damage.at as u64)));
            }
        }
        Ok(input.size())
    }
}
