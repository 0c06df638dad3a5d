//! The pieces of text in a source, which the prompts table, the secrets table and search all look through.

use std::{cell::RefCell, sync::Arc};

use serde::Serialize;
use smallvec::smallvec;
use threadline_core::{Optional, file, text};
use threadline_history::{EventKind, Sender, ToolCall, ToolResult, Wanted};

use crate::{
    dedup::{DedupKey, hash_of},
    pipeline::RowSender,
    rows::CommonColumns,
    sources::{self, Source, SourceKind, TranscriptWithLineage},
    table::{Filtered, RowContext},
};

/// The largest file of spilled tool output that is read.
pub(crate) const MAX_SPILLED: u64 = 128 << 20;

/// What a piece of text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// A person's prompt, or a subagent's task.
    Prompt,
    /// What the agent said.
    Reply,
    /// A tool's arguments.
    ToolInput,
    /// A tool's answer.
    ToolOutput,
    /// Anything else that a transcript holds, such as reasoning or an attached file. Only secrets are sought there.
    Other,
}

/// One piece of text, and where it is.
pub(crate) struct Passage<'a> {
    pub(crate) role: Role,
    pub(crate) text: &'a str,
    pub(crate) call: Option<&'a ToolCall>,
    pub(crate) common: Filtered<CommonColumns>,
    /// Its key, which takes a pass over its text.
    pub(crate) dedup_key: &'a dyn Fn() -> DedupKey,
}

impl RowContext {
    /// Calls `each` with every passage of the wanted kinds in a source, and in the files that it spilled output to.
    pub(crate) fn passages<R>(
        &self,
        source: &Source,
        wanted: Wanted,
        sender: &mut RowSender<R>,
        mut each: impl FnMut(Passage<'_>, &mut RowSender<R>),
    ) {
        match &source.kind {
            SourceKind::Transcript(transcript) => {
                self.recorded(source, transcript, wanted, sender, &mut each);
                if wanted.contains(Wanted::OUTPUT) && transcript.is_selected {
                    self.spilled(source, transcript, sender, &mut each);
                }
            }
            SourceKind::PromptLog(directories) => self.logged(source, directories, wanted, sender, &mut each),
        }
    }

    fn recorded<R>(
        &self,
        source: &Source,
        transcript: &TranscriptWithLineage,
        wanted: Wanted,
        sender: &mut RowSender<R>,
        each: &mut impl FnMut(Passage<'_>, &mut RowSender<R>),
    ) {
        let outline = &transcript.outline;
        // A fork can say again what it inherited, such as "continue", so its copies are matched one for one.
        let repeats = RefCell::new(foldhash::HashMap::<u64, u32>::default());
        let numbered = |content: u64| match transcript.is_copied || outline.copied_from.is_some() {
            true => hash_of((content, *repeats.borrow_mut().entry(content).and_modify(|seen| *seen += 1).or_default())),
            false => content,
        };
        sender.read(source, transcript, wanted, |event, sender| {
            let mut offer = |role, text: &str, call, line| {
                let dedup_key = || {
                    let content = hash_of((role, text));
                    let mut dedup_key = DedupKey::new(transcript, numbered(content), event.record_key);
                    dedup_key.original = dedup_key.original.filter(|_| !outline.has_base);
                    if role == Role::Prompt {
                        let places = [Some(transcript.file.id.as_str()), transcript.cwd.as_deref()];
                        dedup_key.hashes.extend(places.map(|place| typed(place, text)));
                    }
                    dedup_key.of_event(transcript, &event, content)
                };
                let common =
                    self.common(source, transcript, &event).map(|common| CommonColumns { line: Some(line), ..common });
                each(Passage { role, text, call, common, dedup_key: &dedup_key }, sender);
            };
            match &event.kind {
                EventKind::Prompt(prompt) if prompt.sender != Sender::Machine => {
                    offer(Role::Prompt, &prompt.text, None, event.line)
                }
                EventKind::Line(line) => offer(Role::Other, line, None, event.line),
                EventKind::Reply(text) | EventKind::TurnFailed(text) => offer(Role::Reply, text, None, event.line),
                EventKind::ToolCall(call) => {
                    offer(Role::ToolInput, &call.input, Some(call), event.line);
                    if let Some(ToolResult { output: Some(output), line, .. }) = &call.result {
                        offer(Role::ToolOutput, output, Some(call), *line);
                    }
                }
                EventKind::ToolResult(ToolResult { output: Some(output), line, .. }) => {
                    offer(Role::ToolOutput, output, None, *line);
                }
                _ => {}
            }
        });
    }

    fn spilled<R>(
        &self,
        source: &Source,
        transcript: &TranscriptWithLineage,
        sender: &mut RowSender<R>,
        each: &mut impl FnMut(Passage<'_>, &mut RowSender<R>),
    ) {
        let mut findings = Vec::new();
        for path in source.home.files().spilled_outputs(&transcript.file, &mut findings) {
            match file::Stamp::of(&path).and_then(|stamp| Ok((stamp, file::read(&path, MAX_SPILLED)?))) {
                Ok((stamp, bytes)) => {
                    sender.tally.count_file(stamp.len);
                    let (text, at) = (text::lossy(&bytes), Some(stamp.modified.into()));
                    let common = self.audit.covers_time(at, at).then(|| CommonColumns {
                        path: Some(sources::text(&path)),
                        line: None,
                        ..CommonColumns::new(source, transcript, at, false, 0)
                    });
                    let dedup_key = || DedupKey::new(transcript, hash_of((path.file_name(), &text)), 0);
                    each(
                        Passage { role: Role::ToolOutput, text: &text, call: None, common, dedup_key: &dedup_key },
                        sender,
                    );
                }
                Err(error) => findings.push(error.warning()),
            }
        }
        sender.tally.extend(findings);
    }

    fn logged<R>(
        &self,
        source: &Source,
        directories: &foldhash::HashMap<String, Arc<str>>,
        wanted: Wanted,
        sender: &mut RowSender<R>,
        each: &mut impl FnMut(Passage<'_>, &mut RowSender<R>),
    ) {
        let read = source.home.files().logged_prompts(source.agent, |prompt| {
            let prompt = match prompt {
                Ok(prompt) if prompt.is_command && !wanted.contains(Wanted::LINES) => return,
                Ok(prompt) => prompt,
                Err(damage) => return sender.tally.note(damage),
            };
            let known = prompt.id.as_ref().and_then(|id| directories.get(id)).cloned();
            let cwd = known.or_else(|| prompt.cwd.as_deref().map(Arc::from));
            let dedup_key = || DedupKey {
                hashes: smallvec![hash_of((&prompt.id, prompt.at, &prompt.text))],
                original: Some(typed(prompt.id.as_deref().or(cwd.as_deref()), &prompt.text)),
                ..DedupKey::default()
            };
            let is_covered = self.audit.covers_time(prompt.at, prompt.at)
                && self.audit.covers_directory(cwd.as_deref(), &self.places);
            let common = is_covered.then(|| CommonColumns {
                home: source.home.label.clone(),
                agent: source.agent,
                id: prompt.id.as_deref().map(Arc::from),
                cwd: cwd.clone(),
                at: prompt.at,
                subagent: false,
                path: Some(source.path.clone()),
                line: Some(prompt.line),
            });
            let role = if prompt.is_command { Role::Other } else { Role::Prompt };
            each(Passage { role, text: &prompt.text, call: None, common, dedup_key: &dedup_key }, sender);
        });
        match read.optional() {
            Ok(len) => len.into_iter().for_each(|len| sender.tally.count_file(len)),
            Err(error) => sender.tally.note(error.warning()),
        }
    }
}

/// The hash by which a prompt log finds a transcript's prompt: by its conversation, or in old logs its directory.
fn typed(place: Option<&str>, text: &str) -> u64 {
    hash_of((place, text.trim()))
}
