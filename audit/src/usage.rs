//! Where the tokens went.

use std::{cmp::Reverse, sync::Arc};

use foldhash::HashMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use threadline_core::{Finding, Place, Result, Time};
use threadline_history::{Event, EventKind, Tokens, Usage, Wanted, plumbing::Responses};

use crate::{
    Audit, Coverage, Table, UsageRow,
    coverage::Tally,
    dedup::{DedupKey, hash_of},
    pipeline::{CheckedRow, Pipeline, RowSender},
    rows::CommonColumns,
    sources::{Source, TranscriptWithLineage},
};

/// What a usage report has a row for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GroupBy {
    /// Each day in the audit's time zone, oldest first.
    #[default]
    Day,
    /// Each model, the largest total first.
    Model,
    /// Each directory, the largest total first.
    Project,
    /// Each conversation with its subagents, the largest total first.
    Session,
}

/// Tokens, added up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UsageReport {
    /// The groups.
    pub rows: Vec<UsageGroup>,
    /// Their sum.
    pub total: Tokens,
    /// The time zone of the days.
    pub time_zone: String,
    /// What was read.
    pub coverage: Coverage,
    /// What could not be.
    pub findings: Vec<Finding>,
}

/// The responses of one day, model, directory or conversation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UsageGroup {
    /// The date, model, directory or conversation id; `unknown` where it is not recorded.
    pub key: String,
    /// A conversation's title.
    pub title: Option<String>,
    /// What they cost.
    #[serde(flatten)]
    pub tokens: Tokens,
    /// How many there were.
    pub responses: u64,
}

/// One response, as one file has it.
struct Response {
    id: String,
    model: Option<Arc<str>>,
    tokens: Tokens,
    at: Option<Time>,
    line: u64,
    by_subagent: bool,
}

impl Audit {
    /// Adds up the tokens. Each response counts once, under the conversation that first held it.
    ///
    /// The only error is cancellation.
    pub fn usage(&self, by: GroupBy) -> Result<UsageReport> {
        let (mut tally, mut rows) = (Tally::default(), Vec::<UsageGroup>::new());
        let (mut indexes, mut days) = (HashMap::<String, u32>::default(), HashMap::default());
        let mut projects = HashMap::<Arc<str>, String>::default();
        let counted = self.count(&mut tally, &mut |source, response| {
            let transcript = source.transcript()?;
            let key = match by {
                GroupBy::Day => response.at.map(|at| {
                    let date = self.zone.to_datetime(Timestamp::from(at)).date();
                    days.entry(date).or_insert_with(|| date.to_string()).as_str()
                }),
                GroupBy::Model => response.model.as_deref(),
                GroupBy::Project => transcript.cwd.as_ref().map(|cwd| {
                    projects.entry(cwd.clone()).or_insert_with(|| Place::new(&**cwd).canonical().to_owned()).as_str()
                }),
                GroupBy::Session => Some(&*transcript.conversation),
            };
            let key = key.unwrap_or("unknown");
            Some(indexes.get(key).copied().unwrap_or_else(|| {
                rows.push(UsageGroup { key: key.to_owned(), ..UsageGroup::default() });
                *indexes.entry(key.to_owned()).or_insert(rows.len() as u32 - 1)
            }))
        })?;
        let mut total = Tokens::default();
        for (index, tokens) in counted {
            rows[index as usize].tokens += tokens;
            rows[index as usize].responses += 1;
            total += tokens;
        }
        if by == GroupBy::Session {
            for (_, session) in self.listed(0, &mut Tally::default())? {
                if let Some(index) = indexes.get(&session.id) {
                    rows[*index as usize].title = session.title;
                }
            }
        }
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        if by != GroupBy::Day {
            rows.sort_by_key(|row| Reverse(row.tokens.total()));
        }
        let offset = || self.zone.to_offset(Timestamp::now()).to_string();
        let time_zone = self.zone.iana_name().map_or_else(offset, str::to_owned);
        Ok(UsageReport { rows, total, time_zone, coverage: tally.coverage, findings: tally.findings.into() })
    }

    /// The `usage` table: a row for each response. It has read everything before it gives the first.
    pub fn responses(&self) -> Table<UsageRow> {
        Table::gathered(self, |audit, tally| {
            let counted = audit.count(tally, &mut |source, response| Some(Box::new((source.clone(), response))))?;
            Ok(counted.filter_map(|(held, Tokens { input, cache_read, cache_write, output, .. })| {
                let (source, Response { id, model, at, line, by_subagent, .. }) = *held;
                let transcript = source.transcript()?;
                let id = match transcript.outline.scope.as_str() {
                    "" => id,
                    scope => format!("{scope}/{id}"),
                };
                let common = CommonColumns::new(&source, transcript, at, by_subagent, line);
                Some(UsageRow::new(common, model, input, cache_read, cache_write, output, id))
            }))
        })
    }

    /// What `describe` makes of each response where it was first held, with the largest counts that any copy has.
    fn count<T>(
        &self,
        tally: &mut Tally,
        describe: &mut dyn FnMut(&Arc<Source>, Response) -> Option<T>,
    ) -> Result<impl Iterator<Item = (T, Tokens)> + use<T>> {
        let sources = self.transcripts(tally);
        let mut pipeline = Pipeline::start(sources, std::mem::take(tally), &self.progress, read)?;
        let mut counted: Vec<(Option<T>, Tokens)> = Vec::new();
        while let Some(CheckedRow { source, row, first }) = pipeline.next(counted.len() as u32)? {
            let tokens = row.tokens;
            if let Some((_, earlier)) = first.and_then(|first| counted.get_mut(first as usize)) {
                earlier.raise_to(tokens);
                continue;
            }
            let is_covered = source.transcript().is_some_and(|it| it.is_selected) && self.covers_time(row.at, row.at);
            counted.push((is_covered.then(|| describe(source, row)).flatten(), tokens));
        }
        *tally = pipeline.tally;
        Ok(counted.into_iter().filter_map(|(described, tokens)| Some((described?, tokens))))
    }
}

fn read(source: &Source, sender: &mut RowSender<Response>) {
    let Some(transcript) = source.transcript() else { return };
    let mut responses = Responses::default();
    let mut model: Option<Arc<str>> = None;
    sender.read(source, transcript, Wanted::USAGE, |event, _| {
        let EventKind::Usage(usage) = &event.kind else { return };
        responses.add(usage, || {
            if model.as_deref() != usage.model.as_deref() {
                model = usage.model.as_deref().map(Arc::from);
            }
            let response = Response {
                id: usage.response.clone(),
                model: model.clone(),
                tokens: usage.tokens,
                at: event.at,
                line: event.line,
                by_subagent: event.by_subagent,
            };
            (dedup_key(transcript, &event, usage), response)
        });
    });
    for ((dedup_key, response), tokens) in responses {
        sender.push(dedup_key, Response { tokens, ..response }, 0);
    }
}

fn dedup_key(transcript: &TranscriptWithLineage, event: &Event, usage: &Usage) -> DedupKey {
    let id = hash_of(&usage.response);
    let mut dedup_key = DedupKey::new(transcript, id, usage.first_record.unwrap_or(0)).of_event(transcript, event, id);
    if usage.has_unique_id && usage.first_record.is_some() {
        dedup_key = dedup_key.in_any_record(transcript, id);
    }
    match &usage.alias {
        Some(alias) => dedup_key.also_known_as(transcript, hash_of(alias)),
        None => dedup_key,
    }
}
