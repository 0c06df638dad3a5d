//! How each table's rows are made.

use std::{cmp::Reverse, sync::Arc};

use foldhash::HashSet;
use threadline_core::{Places, Result, file::Stamp};
use threadline_history::{EventKind, Query, Session, ToolCall, ToolStatus, Wanted};

use crate::{
    Audit, FileRow, Home, PromptRow, PromptSource, SessionRow, Table, ToolCallRow,
    coverage::Tally,
    dedup::{DedupKey, hash_of},
    pipeline::RowSender,
    rows::CommonColumns,
    sources::Source,
    table::{Filtered, RowContext},
};

impl Audit {
    /// The conversations, newest first, with exact turns. The time range admits any that it overlaps.
    pub fn sessions(&self) -> Table<SessionRow> {
        Table::gathered(self, |audit, tally| {
            let (places, mut rows) = (Places::default(), Vec::new());
            for (home, session) in audit.listed(u64::MAX, tally)? {
                let Session { id, agent, cwd, created_at, last_active_at, path, .. } = session;
                tally.count_file(path.as_ref().and_then(|path| Stamp::of(path.as_ref()).ok()).map_or(0, |at| at.len));
                let at = Some(last_active_at);
                if audit.covers_time(created_at.or(at), at) && audit.covers_directory(cwd.as_deref(), &places) {
                    let (id, cwd, path) = (Some(id.into()), cwd.map(Arc::from), path.map(Arc::from));
                    let common = CommonColumns {
                        home: home.label.clone(),
                        agent,
                        id,
                        cwd,
                        at,
                        subagent: false,
                        path,
                        line: None,
                    };
                    let Session { title, branch, turns, continuation, .. } = session;
                    rows.push(SessionRow::new(common, title, branch, turns, created_at, continuation));
                }
            }
            Ok(rows.into_iter())
        })
    }

    /// Every home's conversations, newest first, each from the home that holds the most of it.
    pub(crate) fn listed(&self, scan_limit: u64, tally: &mut Tally) -> Result<Vec<(&Home, Session)>> {
        let mut all = Vec::new();
        for home in &self.homes {
            let listing = home.history.list(&Query::all().agent(self.agent).scan_limit(scan_limit))?;
            tally.extend(listing.findings);
            all.extend(listing.sessions.into_iter().map(|session| (home, session)));
        }
        all.sort_by_key(|(_, session)| Reverse(session.last_active_at));
        let (listed, mut seen) = (all.len(), HashSet::default());
        all.retain(|(_, session)| seen.insert(hash_of((session.agent, &session.id))));
        tally.coverage.copies += (listed - all.len()) as u64;
        Ok(all)
    }

    /// The prompts that people sent, and then those that only the agents' prompt logs still hold.
    pub fn prompts(&self) -> Table<PromptRow> {
        Table::streamed(self, Audit::transcripts_and_logs, |context, source, sender| {
            let held_by = source.transcript().map_or(PromptSource::PromptLog, |_| PromptSource::Transcript);
            context.passages(source, Wanted::PROMPTS, sender, |passage, sender| {
                let common = passage.common.filter(|common| !common.subagent);
                let row =
                    common.map(|common| PromptRow::new(common, context.audit.masked(passage.text.into()), held_by));
                sender.push((passage.dedup_key)(), row, passage.text.len());
            });
        })
    }

    /// The tool calls, subagents' included, without their output.
    pub fn tool_calls(&self) -> Table<ToolCallRow> {
        self.tool_call_table(Wanted::TOOLS)
    }

    /// The tool calls with their output, which is most of a transcript's text.
    pub fn tool_calls_with_output(&self) -> Table<ToolCallRow> {
        self.tool_call_table(Wanted::OUTPUT)
    }

    fn tool_call_table(&self, wanted: Wanted) -> Table<ToolCallRow> {
        Table::streamed(self, Audit::transcripts, move |context, source, sender| {
            context.calls(source, wanted, sender, |call, common, dedup_key, sender| {
                let status = call.status();
                let ToolCall { id, name, input, command, cwd, result, is_from_source, .. } = call;
                let background = result.as_ref().and_then(|result| result.background);
                let output = result.and_then(|result| result.output);
                let bytes = 2 * input.len() + output.as_ref().map_or(0, String::len);
                let shown = |text| context.audit.masked(text);
                let row = common.map(|common| {
                    let (command, input, output) = (command.map(shown), shown(input), output.map(shown));
                    ToolCallRow::new(common, name, status, command, cwd, input, output, id, background, is_from_source)
                });
                sender.push(dedup_key, row, bytes);
            });
        })
    }

    /// The files that tools set out to change: a row for each file of each call.
    pub fn files(&self) -> Table<FileRow> {
        Table::streamed(self, Audit::transcripts, |context, source, sender| {
            context.calls(source, Wanted::TOOLS, sender, |call, common, dedup_key, sender| {
                let succeeded = match call.status() {
                    ToolStatus::Unknown => None,
                    status => Some(status == ToolStatus::Ok),
                };
                for (index, change) in (0..).zip(call.files) {
                    let (bytes, file) = (change.path.len(), context.audit.masked(change.path));
                    let row = |common| {
                        FileRow::new(common, file, change.action, succeeded, call.name.clone(), call.id.clone())
                    };
                    sender.push(dedup_key.part(index), common.clone().map(row), bytes);
                }
            });
        })
    }

    pub(crate) fn transcripts_and_logs(&self, tally: &mut Tally) -> Vec<Source> {
        self.with_prompt_logs(self.transcripts(tally))
    }
}

impl RowContext {
    fn calls<R>(
        &self,
        source: &Source,
        wanted: Wanted,
        sender: &mut RowSender<R>,
        mut each: impl FnMut(ToolCall, Filtered<CommonColumns>, DedupKey, &mut RowSender<R>),
    ) {
        let Some(transcript) = source.transcript() else { return };
        sender.read(source, transcript, wanted, |event, sender| {
            let EventKind::ToolCall(call) = &event.kind else { return };
            let common = self.common(source, transcript, &event);
            let dedup_key = DedupKey::new(transcript, hash_of((&call.id, &call.name)), event.record_key);
            let dedup_key = dedup_key.of_event(transcript, &event, hash_of(&call.id));
            if let EventKind::ToolCall(call) = event.kind {
                each(*call, common, dedup_key, sender);
            }
        });
    }
}
