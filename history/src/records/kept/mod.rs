//! Compact records of our own, which outlive the agents' clean-up: `<own dir>/records/<agent>/<id>.jsonl`.

pub(crate) mod format;
pub(crate) mod merge;
pub(crate) mod turn;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use threadline_core::{Agent, Finding, IoContext, Lock, Result, Stores, file, jsonl::Lines, parallel, text};

use self::format::{Head, KeptFormat, damaged};
pub(crate) use self::turn::{CallStatus, CompactCall, CompactTurn, clean, clean_line};
use crate::{
    model::{ConversationId, Session},
    read::{Events, FileCache, FilePart, ReadOptions, line_events, ok_or_report},
    records::RecordSummary,
};

/// The folder of kept records.
#[derive(Debug)]
pub(crate) struct KeptStore {
    own_dir: PathBuf,
    heads: FileCache<KeptRecord>,
}

/// A kept record's head.
#[derive(Debug)]
pub(crate) struct KeptRecord {
    pub(crate) path: Arc<Path>,
    pub(crate) summary: RecordSummary,
    pub(crate) continues: Option<ConversationId>,
    pub(crate) source_bytes: u64,
}

impl KeptRecord {
    fn read(path: &Path) -> Result<KeptRecord> {
        let (mut file, stamp) = file::open_stamped(path)?;
        let mut lines = Lines::new(0..stamp.len);
        let line = lines.next(&mut file).reading(path)?.ok_or_else(|| damaged(path))?;
        let Head { cwd, title, branch, created_at, last_active_at, turns, source_bytes, continues, .. } =
            Head::parse(&text::lossy(line.bytes), path)?;
        Ok(KeptRecord {
            path: path.into(),
            summary: RecordSummary { cwd, title, branch, created_at, last_active_at, turns },
            continues: continues.map(|(agent, id)| ConversationId { agent, id }),
            source_bytes,
        })
    }

    pub(crate) fn events(&self, options: &ReadOptions) -> Events {
        let parts = [FilePart::whole(self.path.clone())];
        line_events(VecDeque::new(), &parts, |_| Box::new(KeptFormat::default()), options)
    }
}

impl KeptStore {
    pub(crate) fn new(stores: &Stores) -> KeptStore {
        KeptStore { own_dir: stores.own_dir.path.clone(), heads: FileCache::default() }
    }

    /// The folder that holds every agent's records.
    pub(crate) fn root(&self) -> PathBuf {
        self.own_dir.join("records")
    }

    pub(crate) fn folder(&self, agent: Agent) -> PathBuf {
        self.root().join(agent.as_str())
    }

    pub(crate) fn path(&self, session: &Session) -> PathBuf {
        self.folder(session.agent).join(format!("{}.jsonl", session.id))
    }

    /// The head of the record at `path`.
    pub(crate) fn head(&self, path: &Path) -> Result<Arc<KeptRecord>> {
        self.heads.get(path, (), |_| true, |_| KeptRecord::read(path))
    }

    pub(crate) fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.own_dir.join("locks/records.lock"), Lock::TIMEOUT)
    }

    /// The heads of the records whose ids `admits` accepts.
    pub(crate) fn records(
        &self,
        admits: impl Fn(&str) -> bool,
        findings: &mut Vec<Finding>,
    ) -> Vec<((Agent, String), Arc<KeptRecord>)> {
        let mut files = Vec::new();
        for agent in Agent::ALL {
            for entry in file::entries(&self.folder(agent), findings) {
                let id = entry
                    .file_name()
                    .to_str()
                    .and_then(|name| name.strip_suffix(".jsonl"))
                    .filter(|id| admits(id))
                    .map(str::to_owned);
                files.extend(id.map(|id| ((agent, id), entry.path())));
            }
        }
        let heads = parallel::map(&files, |(_, path)| self.head(path));
        files.into_iter().zip(heads).filter_map(|((key, _), head)| Some((key, ok_or_report(head, findings)?))).collect()
    }
}
