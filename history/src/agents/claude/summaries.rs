//! Titles from the `summary` records of older versions, which mostly sit in another conversation's file.
//!
//! A summary names the last record that it covers. Finding that record takes a second look at the files of its
//! folder that have no better title, so a folder without summaries costs nothing.

use std::{hash::BuildHasher, path::Path, sync::Arc};

use foldhash::{HashMap, quality::FixedState};
use memchr::memmem::Finder;
use threadline_core::{IoContext, Result, jsonl::LinesBack, parallel};

use super::{ClaudeStore, format_of, transcripts_in};
use crate::{
    agents::{NativeConversation, Scope, StoreQuery},
    model::{EventKind, SessionKind, Wanted, is_before},
    read::{DamageReport, Extent, FileCache, FileScan, Input, MAX_WINDOW, Reader, title_window},
};

/// From this version on, no summary is written for a conversation.
const SUMMARIES_ENDED: [u32; 3] = [2, 1, 358];

/// The summaries in one folder's transcripts.
#[derive(Default)]
struct FolderSummaries {
    /// Each summary's text, by the id of its leaf: the last record that it covers.
    by_leaf: HashMap<String, String>,
    /// A checksum of those ids.
    checksum: u64,
}

/// The last leaf that one file holds, and what was searched to find it.
#[derive(Debug)]
struct LastLeaf {
    id: Option<String>,
    checksum: u64,
    window: u64,
}

/// Gives conversations their summaries as titles, and caches each file's last leaf.
#[derive(Debug, Default)]
pub(super) struct Summaries(FileCache<LastLeaf>);

impl Summaries {
    pub(super) fn apply(
        &self,
        store: &ClaudeStore,
        read: &mut [(NativeConversation, Option<Arc<FileScan>>)],
        request: &StoreQuery<'_>,
    ) {
        let mut folders: HashMap<Arc<Path>, FolderSummaries> = HashMap::default();
        let mut add = |path: &Path, scan: &FileScan| {
            for (leaf, text) in &scan.digest.summaries {
                let leaves = folders.entry(path.parent().unwrap_or(path).into()).or_default();
                if leaves.by_leaf.insert(leaf.clone(), text.clone()).is_none() {
                    leaves.checksum ^= FixedState::default().hash_one(leaf);
                }
            }
        };
        let scanned =
            || read.iter().filter_map(|(native, scan)| Some((&native.parts.last()?.0.path, scan.as_deref()?)));
        scanned().for_each(|(path, scan)| add(path, scan));
        // A look at one conversation has not seen its neighbours, whose first lines may hold its summary.
        if let Scope::Id { .. } = request.scope {
            let old = scanned().filter(|(_, scan)| may_be_summarised(scan));
            let homes: Vec<_> = old.filter_map(|(path, _)| Some(path.parent()?.to_owned())).collect();
            let neighbours = transcripts_in(&homes, false, &mut Vec::new());
            let scans = parallel::map(&neighbours, |file| store.scan(&file.path, Extent::Outline, 0, request.progress));
            for (file, scan) in neighbours.iter().zip(scans) {
                if let Ok(scan) = scan {
                    add(&file.path, &scan);
                }
            }
        }
        if folders.is_empty() {
            return;
        }
        let titles = parallel::map(read, |(native, scan)| {
            let (path, scan) = (&native.parts.last()?.0.path, scan.as_deref()?);
            let leaves = folders.get(path.parent()?).filter(|_| may_be_summarised(scan))?;
            let window = if scan.is_whole { u64::MAX } else { title_window(request.scan_limit(&native.session.id)) };
            let checksum = leaves.checksum;
            let is_usable = |cached: &LastLeaf| cached.checksum == checksum && cached.window == window;
            let find = |_: Option<&_>| Ok(LastLeaf { id: last_leaf(path, leaves, window, request)?, checksum, window });
            let last = self.0.get(path, (), is_usable, find).ok()?;
            leaves.by_leaf.get(last.id.as_ref()?).cloned()
        });
        for ((native, _), title) in read.iter_mut().zip(titles) {
            if native.session.kind == SessionKind::Conversation && title.is_some() {
                native.session.title = title;
            }
        }
    }
}

/// Whether a conversation has no better title, and began under a version that wrote summaries.
fn may_be_summarised(scan: &FileScan) -> bool {
    let digest = &scan.digest;
    let is_old = is_before(digest.first_version.as_deref().unwrap_or_default(), &SUMMARIES_ENDED);
    is_old && digest.named.is_none() && digest.generated.is_none() && !digest.is_subagent()
}

fn last_leaf(path: &Path, leaves: &FolderSummaries, window: u64, request: &StoreQuery<'_>) -> Result<Option<String>> {
    let key = Finder::new(b"\"uuid\"");
    let may_hold_leaf = |line: &[u8]| {
        let mut values = key.find_iter(line).filter_map(|at| line[at..].split(|byte| *byte == b'"').nth(3));
        values.any(|id| str::from_utf8(id).is_ok_and(|id| leaves.by_leaf.contains_key(id)))
    };
    let mut reader = Reader::new(Input::open_stamped(path, request.progress)?, format_of(path));
    let len = reader.input.end();
    let mut lines = LinesBack::new(len.saturating_sub(window.min(MAX_WINDOW))..len);
    while let Some(line) = lines.next(&mut reader.input, 0).reading(path)? {
        if may_hold_leaf(line.bytes) {
            reader.parse(line, Wanted::RECORDS, DamageReport::CountOnly);
            let mut ids = reader
                .events
                .drain(..)
                .filter_map(|event| if let EventKind::Record(record) = event.kind { record.id } else { None });
            if let Some(leaf) = ids.rfind(|id| leaves.by_leaf.contains_key(id)) {
                return Ok(Some(leaf));
            }
        }
    }
    Ok(None)
}
