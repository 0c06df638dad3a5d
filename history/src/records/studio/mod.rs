//! Agent Studio's state root: its registry, its event log and its archive of compact records.

mod archive;
mod log;
mod registry;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashMap;
use threadline_core::{Agent, Finding, Progress, Result, Time, file, parallel, text};

pub use self::registry::RegistryRow;
use self::{archive::Archive, log::Log};
use crate::{
    model::Selector,
    read::{
        Events, FileCache, FilePart, Folded, Input, ReadOptions, Reader, Sink, fold_forward, line_events, ok_or_report,
    },
    records::RecordSummary,
};

/// The largest rolling summary that is read. Studio writes at most 500 words.
const MAX_SUMMARY: u64 = 1 << 20;

#[derive(Debug)]
pub(crate) struct Studio {
    root: PathBuf,
    registry: FileCache<(Arc<[RegistryRow]>, Vec<Finding>)>,
    log: FileCache<Folded<Log>>,
    archives: FileCache<Archive>,
}

/// What the log and the archive hold of one conversation.
#[derive(Clone, Debug, Default)]
pub(crate) struct StudioRecord {
    pub(crate) summary: RecordSummary,
    /// Studio's ids for its terminal sessions, oldest first.
    pub(crate) host_ids: Vec<String>,
    /// When the log's first prompt was sent. The archive supplies the turns before it.
    logged_from: Option<Time>,
    is_logged: bool,
    archive: Option<Arc<Path>>,
}

impl Studio {
    pub(crate) fn new(root: &Path) -> Studio {
        Studio {
            root: root.to_owned(),
            registry: FileCache::default(),
            log: FileCache::default(),
            archives: FileCache::default(),
        }
    }

    fn log_path(&self) -> PathBuf {
        self.root.join("events.ndjson")
    }

    pub(crate) fn registry(&self, findings: &mut Vec<Finding>) -> Arc<[RegistryRow]> {
        let path = self.root.join("sessions.json");
        let Some(read) = ok_or_report(self.registry.get(&path, (), |_| true, |_| registry::read(&path)), findings)
        else {
            return Arc::default();
        };
        findings.extend(read.1.iter().cloned());
        read.0.clone()
    }

    /// Every conversation in the log or the archive, by agent and the agent's id.
    pub(crate) fn records(
        &self,
        progress: &Progress,
        findings: &mut Vec<Finding>,
    ) -> HashMap<(Agent, String), StudioRecord> {
        let path = self.log_path();
        let read = |earlier: Option<&Folded<Log>>| {
            let mut reader = Reader::new(Input::open_stamped(&path, progress)?, log::format(None));
            let end = reader.input.end();
            fold_forward(&mut reader, end, earlier.and_then(|earlier| earlier.checkpoint.as_deref()), |_| false)
        };
        let mut records = HashMap::default();
        if let Some(read) = ok_or_report(self.log.get(&path, (), |_| true, read), findings) {
            findings.extend_from_slice(read.fold.findings.as_slice());
            records.clone_from(&read.fold.conversations);
        }
        let entries = file::entries(&self.root.join("records"), findings);
        let is_record = |name: &str| name.ends_with(".json") && !name.starts_with('.');
        let paths: Vec<_> = entries
            .iter()
            .filter(|entry| entry.file_name().to_str().is_some_and(is_record))
            .map(|entry| entry.path())
            .collect();
        let archives = parallel::map(&paths, |path| self.archives.get(path, (), |_| true, |_| Archive::read(path)));
        let mut archives: Vec<_> = archives.into_iter().filter_map(|archive| ok_or_report(archive, findings)).collect();
        archives.sort_by_key(|archive| std::cmp::Reverse(archive.summary.last_active_at));
        for archive in archives {
            if let Some(key) = archive.conversation.clone() {
                archive.add_to(records.entry(key).or_default());
            }
        }
        records
    }

    /// The archive's turns from before the log begins, and then the log's.
    pub(crate) fn events(&self, id: &str, record: &StudioRecord, options: &ReadOptions) -> Result<Events> {
        let mut archived = VecDeque::new();
        if let Some(path) = &record.archive {
            archive::replay(path, record.logged_from, &mut Sink::new(options.wanted, path, &mut archived))?;
        }
        let log_from = if archived.is_empty() { Some(Time::default()) } else { record.logged_from };
        let mut parts = Vec::new();
        if record.is_logged && log_from.is_some() {
            parts.push(FilePart::whole(self.log_path().into()));
        }
        let format_of = |_: &Path| log::format(Some((id.to_owned(), log_from.unwrap_or_default())));
        Ok(line_events(archived, &parts, format_of, options))
    }

    /// The rolling summary of the newest of these terminal sessions that has one.
    pub(crate) fn summary<'a>(&self, host_ids: impl DoubleEndedIterator<Item = &'a String>) -> Option<String> {
        host_ids.rev().filter(|id| Selector::is_valid(id)).find_map(|id| {
            let bytes = file::read(&self.root.join("generated").join(id).join("summary.md"), MAX_SUMMARY).ok()?;
            Some(text::of_file(&bytes).trim().to_owned()).filter(|summary| !summary.is_empty())
        })
    }
}
