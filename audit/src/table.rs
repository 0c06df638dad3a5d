//! A stream of rows that knows what it has read.

use std::fmt;

use threadline_core::{Finding, Places, Result, Time};
use threadline_history::Event;

use crate::{
    Audit, Coverage,
    coverage::Tally,
    pipeline::{Pipeline, RowSender},
    rows::CommonColumns,
    sources::{Source, TranscriptWithLineage},
};

/// The rows of a table, read on other threads as they are asked for: older conversations first, each in order.
///
/// What cannot be read is counted in the [`coverage`](Table::coverage). The only errors are cancellation, bugs and
/// going on in a forked child with a reading that its parent began. An error is the last item.
pub struct Table<R> {
    state: State<R>,
    tally: Tally,
}

/// A row that the filters may have removed. It is still entered, so that its copies are removed too.
pub(crate) type Filtered<R> = Option<R>;
type Start<R> = Box<dyn FnOnce(&mut Tally) -> Result<State<R>> + Send>;

enum State<R> {
    Waiting(Start<R>),
    Streaming(Box<Pipeline<Filtered<R>>>),
    Gathered(Box<dyn Iterator<Item = R> + Send>),
    Ended,
}

impl<R: Send + 'static> Table<R> {
    /// A table that `read` fills from each of the `sources`.
    pub(crate) fn streamed(
        audit: &Audit,
        sources: impl FnOnce(&Audit, &mut Tally) -> Vec<Source> + Send + 'static,
        read: impl Fn(&RowContext, &Source, &mut RowSender<Filtered<R>>) + Send + Sync + 'static,
    ) -> Table<R> {
        let audit = audit.clone();
        Table::waiting(move |tally| {
            let (sources, progress) = (sources(&audit, tally), audit.progress.clone());
            let context = RowContext { audit, places: Places::default() };
            let read = move |source: &Source, sender: &mut RowSender<_>| read(&context, source, sender);
            Ok(State::Streaming(Box::new(Pipeline::start(sources, std::mem::take(tally), &progress, read)?)))
        })
    }

    /// A table whose rows are known only once everything has been read.
    pub(crate) fn gathered<I: Iterator<Item = R> + Send + 'static>(
        audit: &Audit,
        gather: impl FnOnce(&Audit, &mut Tally) -> Result<I> + Send + 'static,
    ) -> Table<R> {
        let audit = audit.clone();
        Table::waiting(move |tally| Ok(State::Gathered(Box::new(gather(&audit, tally)?))))
    }

    fn waiting(start: impl FnOnce(&mut Tally) -> Result<State<R>> + Send + 'static) -> Table<R> {
        Table { state: State::Waiting(Box::new(start)), tally: Tally::default() }
    }

    /// What has been read so far. It is complete once the last row has been given.
    pub fn coverage(&self) -> &Coverage {
        &self.tally().coverage
    }

    /// The first thousand problems met so far.
    pub fn findings(&self) -> &[Finding] {
        self.tally().findings.as_slice()
    }

    fn tally(&self) -> &Tally {
        if let State::Streaming(pipeline) = &self.state { &pipeline.tally } else { &self.tally }
    }

    fn advance(&mut self) -> Result<Option<R>> {
        loop {
            match &mut self.state {
                State::Waiting(_) => {
                    if let State::Waiting(start) = std::mem::replace(&mut self.state, State::Ended) {
                        self.state = start(&mut self.tally)?;
                    }
                }
                State::Streaming(pipeline) => match pipeline.next(0)? {
                    Some(checked) if checked.first.is_some() || checked.row.is_none() => {}
                    checked => return Ok(checked.and_then(|checked| checked.row)),
                },
                State::Gathered(rows) => return Ok(rows.next()),
                State::Ended => return Ok(None),
            }
        }
    }
}

impl<R: Send + 'static> Iterator for Table<R> {
    type Item = Result<R>;

    fn next(&mut self) -> Option<Result<R>> {
        let next = self.advance().transpose();
        if !matches!(next, Some(Ok(_)))
            && let State::Streaming(pipeline) = std::mem::replace(&mut self.state, State::Ended)
        {
            self.tally = pipeline.tally;
        }
        next
    }
}

impl<R> fmt::Debug for Table<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").finish_non_exhaustive()
    }
}

/// What the readers of one table share.
pub(crate) struct RowContext {
    pub(crate) audit: Audit,
    pub(crate) places: Places,
}

impl RowContext {
    /// The common columns of an event's rows, unless the filters remove them.
    pub(crate) fn common(
        &self,
        source: &Source,
        transcript: &TranscriptWithLineage,
        event: &Event,
    ) -> Filtered<CommonColumns> {
        (transcript.is_selected && self.audit.covers_time(event.at, event.at))
            .then(|| CommonColumns::new(source, transcript, event.at, event.by_subagent, event.line))
    }
}

impl CommonColumns {
    pub(crate) fn new(
        source: &Source,
        transcript: &TranscriptWithLineage,
        at: Option<Time>,
        subagent: bool,
        line: u64,
    ) -> CommonColumns {
        CommonColumns {
            home: source.home.label.clone(),
            agent: source.agent,
            id: Some(transcript.conversation.clone()),
            cwd: transcript.cwd.clone(),
            at,
            subagent,
            path: Some(source.path.clone()),
            line: Some(line),
        }
    }
}
