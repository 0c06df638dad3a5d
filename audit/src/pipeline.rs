//! Reading sources side by side, and handing their rows on in order, in bounded memory.

use std::{
    collections::VecDeque,
    mem, process,
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{Receiver, SyncSender, sync_channel},
    },
    thread, vec,
};

use threadline_core::{Code, Error, Finding, Progress, Result, fork::ForkGuard, parallel};
use threadline_history::{
    Event, Wanted,
    plumbing::{Joined, TextFilter},
};

use crate::{
    coverage::Tally,
    dedup::{DedupKey, Deduplicator},
    sources::{Source, TranscriptWithLineage},
};

/// How many sources may be read ahead of the one that is being handed on.
const SOURCES_AHEAD: usize = 48;
/// A source's rows travel in batches of about this many bytes.
const BATCH_BYTES: usize = 256 << 10;
/// How many of one source's batches may wait to be taken.
const BATCHES_AHEAD: usize = 4;

enum Message<R> {
    Rows(Vec<(DedupKey, R)>),
    End(Box<Tally>),
}

/// Where the reader of one source puts its rows.
pub(crate) struct RowSender<R> {
    pub(crate) tally: Tally,
    /// Which records' replies and output are worth decoding; `None` for all.
    pub(crate) text_filter: Option<TextFilter>,
    batch: Vec<(DedupKey, R)>,
    bytes: usize,
    channel: SyncSender<Message<R>>,
    is_open: bool,
    /// Held while the source is read, and not while its rows wait to be taken.
    fork_guard: Option<ForkGuard>,
}

impl<R> RowSender<R> {
    /// Adds a row that holds about `bytes` of text.
    pub(crate) fn push(&mut self, dedup_key: DedupKey, row: R, bytes: usize) {
        self.batch.push((dedup_key, row));
        self.bytes += bytes + size_of::<(DedupKey, R)>();
        if self.bytes >= BATCH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.bytes = 0;
        self.fork_guard = None;
        self.is_open = self.channel.send(Message::Rows(mem::take(&mut self.batch))).is_ok();
        self.fork_guard = Some(ForkGuard::for_background());
    }

    /// Calls `each` with the events of a transcript, tool calls joined to their results, while rows are wanted.
    pub(crate) fn read(
        &mut self,
        source: &Source,
        transcript: &TranscriptWithLineage,
        wanted: Wanted,
        mut each: impl FnMut(Event, &mut RowSender<R>),
    ) {
        self.tally.count_file(transcript.outline.len);
        for event in
            Joined::new(source.home.files().filtered_events(&transcript.file, wanted, self.text_filter.clone()))
        {
            if !self.is_open {
                return;
            }
            if let Some(event) = self.tally.count_if_unread(event) {
                each(event, self);
            }
        }
    }
}

type Opened<R> = (Arc<Source>, Receiver<Message<R>>);
type Batch<R> = (Arc<Source>, Vec<(DedupKey, R)>);

/// The rows of some sources. Its threads end when they have read everything, or soon after it is dropped.
pub(crate) struct Pipeline<R> {
    inbox: Inbox<R>,
    /// The rows that are being handed on, and the source that they are from.
    batch: vec::IntoIter<(DedupKey, R)>,
    batch_source: Option<Arc<Source>>,
    /// The current conversation's copies of its subagents' rows. They wait until the subagents' own files are read.
    echoes: VecDeque<Batch<R>>,
    deduplicator: Deduplicator,
    progress: Progress,
    pub(crate) tally: Tally,
}

/// The receiving ends of the readers' channels.
struct Inbox<R> {
    opened: Receiver<Opened<R>>,
    /// The source whose messages come next.
    current: Option<Opened<R>>,
    /// The process that the readers run in.
    process: u32,
}

impl<R> Drop for Inbox<R> {
    fn drop(&mut self) {
        // In a forked child, closing a channel could wait for a thread that the child does not have.
        if self.process != process::id() {
            let (_, unused) = sync_channel(0);
            mem::forget(mem::replace(&mut self.opened, unused));
            mem::forget(self.current.take());
        }
    }
}

/// A row, and whether an earlier source held it.
pub(crate) struct CheckedRow<'a, R> {
    pub(crate) source: &'a Arc<Source>,
    pub(crate) row: R,
    /// The number that the row was first entered under, if this is a copy.
    pub(crate) first: Option<u32>,
}

impl<R: Send + 'static> Pipeline<R> {
    pub(crate) fn start(
        sources: Vec<Source>,
        tally: Tally,
        progress: &Progress,
        read: impl Fn(&Source, &mut RowSender<R>) + Send + Sync + 'static,
    ) -> Result<Pipeline<R>> {
        let (announce, opened) = sync_channel(SOURCES_AHEAD);
        let threads = parallel::threads().min(sources.len());
        let shared = Arc::new((Mutex::new((sources.into_iter().map(Arc::new), announce)), read));
        for started in 0..threads {
            let shared = shared.clone();
            let spawned = thread::Builder::new().spawn(move || while work(&shared.0, &shared.1).is_some() {});
            // If the system refuses a thread, the others do its share.
            if let (Err(error), 0) = (spawned, started) {
                return Err(Error::new(Code::Internal, format!("cannot start a thread: {error}")));
            }
        }
        Ok(Pipeline {
            inbox: Inbox { opened, current: None, process: process::id() },
            batch: Vec::new().into_iter(),
            batch_source: None,
            echoes: VecDeque::new(),
            deduplicator: Deduplicator::default(),
            progress: progress.clone(),
            tally,
        })
    }

    /// The next row, entered under `number`.
    pub(crate) fn next(&mut self, number: u32) -> Result<Option<CheckedRow<'_, R>>> {
        while self.batch.len() == 0 {
            let Some((source, rows)) = self.next_batch()? else { return Ok(None) };
            if !self.batch_source.as_ref().is_some_and(|earlier| Arc::ptr_eq(earlier, &source)) {
                self.deduplicator.begin(&source);
            }
            self.batch_source = Some(source);
            self.batch = rows.into_iter();
        }
        Ok(self.batch.next().zip(self.batch_source.as_ref()).map(|((dedup_key, row), source)| {
            let first = self.deduplicator.enter(&dedup_key, number);
            self.tally.coverage.copies += u64::from(first.is_some());
            CheckedRow { source, row, first }
        }))
    }

    fn next_batch(&mut self) -> Result<Option<Batch<R>>> {
        if self.inbox.process != process::id() {
            let finding = Finding::new(Code::InvalidArgument, "this reading of the table began before a fork");
            return Err(finding.with_remedy("Read the table again from its start in this process.").into());
        }
        loop {
            self.progress.check()?;
            if self.inbox.current.is_none() {
                self.inbox.current = self.inbox.opened.recv().ok();
            }
            let Some((source, messages)) = &self.inbox.current else { return Ok(self.echoes.pop_front()) };
            if let Some(echoes) = self.echoes.pop_front_if(|(parent, _)| parent.conversation() != source.conversation())
            {
                return Ok(Some(echoes));
            }
            match messages.recv() {
                Ok(Message::Rows(mut rows)) => {
                    let echoes: Vec<_> = rows.extract_if(.., |(dedup_key, _)| dedup_key.is_echo).collect();
                    if !echoes.is_empty() {
                        self.echoes.push_back((source.clone(), echoes));
                    }
                    return Ok(Some((source.clone(), rows)));
                }
                Ok(Message::End(tally)) => {
                    self.tally.add(*tally);
                    self.inbox.current = None;
                }
                Err(_) => return Err(Error::new(Code::Internal, "a reader stopped before its file's end")),
            }
        }
    }
}

/// Reads the next source. `None` means that there is none, or that nobody wants its rows.
fn work<R>(
    queue: &Mutex<(impl Iterator<Item = Arc<Source>>, SyncSender<Opened<R>>)>,
    read: &impl Fn(&Source, &mut RowSender<R>),
) -> Option<()> {
    let (channel, receiver) = sync_channel(BATCHES_AHEAD);
    let source = {
        // Announcing under the lock keeps the sources in order.
        let (sources, announce) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        let source = sources.next()?;
        announce.send((source.clone(), receiver)).ok()?;
        source
    };
    let fork_guard = Some(ForkGuard::for_background());
    let mut sender = RowSender {
        tally: Tally::default(),
        text_filter: None,
        batch: Vec::new(),
        bytes: 0,
        channel,
        is_open: true,
        fork_guard,
    };
    read(&source, &mut sender);
    sender.flush();
    sender.fork_guard = None;
    sender.channel.send(Message::End(Box::new(sender.tally))).ok()
}
