//! Titles from the `summary` records of older versions, which mostly sit in another conversation's file.
//!
//! A summary names the last record that it covers. Finding that record takes a second look at the files of its
//! folder that have no better title, so a folder without summaries costs nothing.

use std::{hash::BuildHasher, path::Path, sync::Arc};

use foldhash::{HashMap, quality::FixedState};
use memchr::memmem::Finder;
use threadline_core::{IoContext, Result, jsonl::LinesBack, parallel};

use super::{Claude, transcripts_in};
use crate::{
    EventKind, Input, SessionKind, Wanted,
    digest::{Extent, Scan, title_reach},
    memory::Memory,
    reader::Reader,
    store::{Native, Request, Scope, Store, is_before},
};

/// From this version on, no summary is written for a conversation.
const SUMMARIES_ENDED: [u32; 3] = [2, 1, 358];

/// One folder's summaries by the id of their leaf, and a checksum of those ids.
#[derive(Default)]
struct Leaves(HashMap<String, String>, u64);

/// Remembers, for each file, the last leaf that it holds among those with that checksum and within that reach.
#[derive(Debug, Default)]
pub(super) struct Summaries(Memory<((u64, u64), Option<String>)>);

impl Summaries {
    pub(super) fn apply(&self, store: &Claude, read: &mut [(Native, Option<Arc<Scan>>)], request: &Request<'_>) {
        let mut folders: HashMap<Arc<Path>, Leaves> = HashMap::default();
        let mut add = |path: &Path, scan: &Scan| {
            for (leaf, text) in &scan.digest.summaries {
                let leaves = folders.entry(path.parent().unwrap_or(path).into()).or_default();
                if leaves.0.insert(leaf.clone(), text.clone()).is_none() {
                    leaves.1 ^= FixedState::default().hash_one(leaf);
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
            neighbours
                .iter()
                .zip(scans)
                .for_each(|(file, scan)| scan.into_iter().for_each(|scan| add(&file.path, &scan)));
        }
        if folders.is_empty() {
            return;
        }
        let titles = parallel::map(read, |(native, scan)| {
            let (path, scan) = (&native.parts.last()?.0.path, scan.as_deref()?);
            let leaves = folders.get(path.parent()?).filter(|_| may_be_summarised(scan))?;
            let reach = if scan.is_whole { u64::MAX } else { title_reach(request.scan_limit(&native.session.id)) };
            let key = (leaves.1, reach);
            let find = |_: Option<&_>| Ok((key, last_leaf(store, path, leaves, reach, request)?));
            leaves.0.get(self.0.get(path, (), |known| known.0 == key, find).ok()?.1.as_ref()?).cloned()
        });
        for ((native, _), title) in read.iter_mut().zip(titles) {
            if native.session.kind == SessionKind::Conversation && title.is_some() {
                native.session.title = title;
            }
        }
    }
}

/// Whether a conversation has no better title, and began under a version that wrote summaries.
fn may_be_summarised(scan: &Scan) -> bool {
    let digest = &scan.digest;
    let is_old = is_before(digest.first_version.as_deref().unwrap_or_default(), &SUMMARIES_ENDED);
    is_old && digest.named.is_none() && digest.generated.is_none() && !digest.is_subagent()
}

fn last_leaf(
    store: &Claude,
    path: &Path,
    leaves: &Leaves,
    reach: u64,
    request: &Request<'_>,
) -> Result<Option<String>> {
    let key = Finder::new(b"\"uuid\"");
    let may_hold_leaf = |line: &[u8]| {
        let mut values = key.find_iter(line).filter_map(|at| line[at..].split(|byte| *byte == b'"').nth(3));
        values.any(|id| str::from_utf8(id).is_ok_and(|id| leaves.0.contains_key(id)))
    };
    let mut reader = Reader::new(Input::open_stamped(path, request.progress)?, store.format(path));
    let len = reader.input.end();
    let mut lines = LinesBack::new(len.saturating_sub(reach.min(crate::digest::MAX_WINDOW))..len);
    while let Some(line) = lines.next(&mut reader.input, 0).reading(path)? {
        if may_hold_leaf(line.bytes) {
            reader.parse(line, Wanted::RECORDS);
            let mut ids = reader
                .events
                .drain(..)
                .filter_map(|event| if let EventKind::Record(record) = event.kind { record.id } else { None });
            if let Some(leaf) = ids.rfind(|id| leaves.0.contains_key(id)) {
                return Ok(Some(leaf));
            }
        }
    }
    Ok(None)
}
