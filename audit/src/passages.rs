//! The pieces of text in a source, which the prompts table, the secrets table and search all look through.

use std::{cell::RefCell, sync::Arc};

use serde::Serialize;
use smallvec::smallvec;
use threadline_core::{Optional, file, text};
use threadline_history::{EventKind, Sender, ToolCall, ToolResult, Wanted};

use crate::{
    copies::{Mark, name},
    pipeline::Outlet,
    rows::Origin,
    sources::{self, Source, SourceKind, Transcript},
    table::{Filtered, Scan},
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
    pub(crate) origin: Filtered<Origin>,
    /// Its mark, which takes a pass over its text.
    pub(crate) mark: &'a dyn Fn() -> Mark,
}

impl Scan {
    /// Calls `each` with every passage of the wanted kinds in a source, and in the files that it spilled output to.
    pub(crate) fn passages<R>(
        &self,
        source: &Source,
        wanted: Wanted,
        outlet: &mut Outlet<R>,
        mut each: impl FnMut(Passage<'_>, &mut Outlet<R>),
    ) {
        match &source.kind {
            SourceKind::Transcript(transcript) => {
                self.recorded(source, transcript, wanted, outlet, &mut each);
                if wanted.contains(Wanted::OUTPUT) && transcript.is_selected {
                    self.spilled(source, transcript, outlet, &mut each);
                }
            }
            SourceKind::PromptLog(directories) => self.logged(source, directories, wanted, outlet, &mut each),
        }
    }

    fn recorded<R>(
        &self,
        source: &Source,
        transcript: &Transcript,
        wanted: Wanted,
        outlet: &mut Outlet<R>,
        each: &mut impl FnMut(Passage<'_>, &mut Outlet<R>),
    ) {
        let outline = &transcript.outline;
        // A fork can say again what it inherited, such as "continue", so its copies are matched one for one.
        let repeats = RefCell::new(foldhash::HashMap::<u64, u32>::default());
        let numbered = |content: u64| match transcript.is_copied || outline.copied_from.is_some() {
            true => name((content, *repeats.borrow_mut().entry(content).and_modify(|seen| *seen += 1).or_default())),
            false => content,
        };
        outlet.read(source, transcript, wanted, |event, outlet| {
            let mut offer = |role, text: &str, call, line| {
                let mark = || {
                    let content = name((role, text));
                    let mut mark = Mark::new(transcript, numbered(content), event.record_key);
                    mark.original = mark.original.filter(|_| !outline.has_base);
                    if role == Role::Prompt {
                        let places = [Some(transcript.file.id.as_str()), transcript.cwd.as_deref()];
                        mark.names.extend(places.map(|place| typed(place, text)));
                    }
                    mark.of_event(transcript, &event, content)
                };
                let origin =
                    self.origin(source, transcript, &event).map(|origin| Origin { line: Some(line), ..origin });
                each(Passage { role, text, call, origin, mark: &mark }, outlet);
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
        transcript: &Transcript,
        outlet: &mut Outlet<R>,
        each: &mut impl FnMut(Passage<'_>, &mut Outlet<R>),
    ) {
        let mut findings = Vec::new();
        for path in transcript.file.spilled_outputs(&mut findings) {
            match file::Stamp::of(&path).and_then(|stamp| Ok((stamp, file::read(&path, MAX_SPILLED)?))) {
                Ok((stamp, bytes)) => {
                    outlet.tally.count_file(stamp.len);
                    let (text, at) = (text::lossy(&bytes), Some(stamp.modified.into()));
                    let origin = self.audit.covers_time(at, at).then(|| Origin {
                        path: Some(sources::text(&path)),
                        line: None,
                        ..Origin::new(source, transcript, at, false, 0)
                    });
                    let mark = || Mark::new(transcript, name((path.file_name(), &text)), 0);
                    each(Passage { role: Role::ToolOutput, text: &text, call: None, origin, mark: &mark }, outlet);
                }
                Err(error) => findings.push(error.warning()),
            }
        }
        outlet.tally.extend(findings);
    }

    fn logged<R>(
        &self,
        source: &Source,
        directories: &foldhash::HashMap<String, Arc<str>>,
        wanted: Wanted,
        outlet: &mut Outlet<R>,
        each: &mut impl FnMut(Passage<'_>, &mut Outlet<R>),
    ) {
        let read = source.home.history.logged_prompts(source.agent, |prompt| {
            let prompt = match prompt {
                Ok(prompt) if prompt.is_command && !wanted.contains(Wanted::LINES) => return,
                Ok(prompt) => prompt,
                Err(damage) => return outlet.tally.note(damage),
            };
            let known = prompt.id.as_ref().and_then(|id| directories.get(id)).cloned();
            let cwd = known.or_else(|| prompt.cwd.as_deref().map(Arc::from));
            let mark = || Mark {
                names: smallvec![name((&prompt.id, prompt.at, &prompt.text))],
                original: Some(typed(prompt.id.as_deref().or(cwd.as_deref()), &prompt.text)),
                ..Mark::default()
            };
            let is_covered = self.audit.covers_time(prompt.at, prompt.at)
                && self.audit.covers_directory(cwd.as_deref(), &self.places);
            let origin = is_covered.then(|| Origin {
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
            each(Passage { role, text: &prompt.text, call: None, origin, mark: &mark }, outlet);
        });
        match read.optional() {
            Ok(len) => len.into_iter().for_each(|len| outlet.tally.count_file(len)),
            Err(error) => outlet.tally.note(error.warning()),
        }
    }
}

/// The name by which a prompt log finds a transcript's prompt: by its conversation, or in old logs its directory.
fn typed(place: Option<&str>, text: &str) -> u64 {
    name((place, text.trim()))
}
