//! Codex's store: rollouts filed by date, one or more for each thread.

mod bases;
mod calls;
mod completion;
mod database;
mod fields;
mod notes;
mod outcome;
mod owner;
mod prompts;
mod records;
mod rollouts;
mod script;
mod types;
mod usage;
mod wrapper;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use threadline_core::{Agent, Code, Finding, Progress, Result, Stores, Time, parallel};

use self::{
    bases::Bases,
    database::{Hints, Row},
    records::CodexFormat,
    rollouts::RolloutFile,
};
use crate::{
    agents::{NativeConversation, Ownership, PromptLog, Scope, Store, StoreQuery},
    model::{Outline, StoreKind, TranscriptFile, title},
    read::{
        Events, Extent, FilePart, FileScan, Format, NameRecord, ReadOptions, ScanCache, ScanOptions, has_vanished,
        line_events, probe,
    },
};

/// Version 0.177 writes a name only to `session_index.jsonl`.
const NAME_RECORD: NameRecord = NameRecord { quoted_type: "\"thread_name_updated\"", unneeded_from: &[0, 177] };

#[derive(Debug)]
pub(crate) struct CodexStore {
    root: PathBuf,
    database_folder: PathBuf,
    scans: ScanCache,
    hints: Hints,
}

impl CodexStore {
    pub(crate) fn new(stores: &Stores) -> CodexStore {
        let (root, database_folder) = (stores.codex_dir.path.clone(), stores.codex_database_dir.path.clone());
        CodexStore { root, database_folder, scans: ScanCache::default(), hints: Hints::default() }
    }

    fn scan(&self, path: &Path, options: ScanOptions, progress: &Progress) -> Result<Arc<FileScan>> {
        self.scans.scan(path, options, new_format, progress)
    }

    /// Whether a thread may belong to the request's directory, reading as little as will tell.
    fn may_be_in_scope(&self, current: &RolloutFile, row: Option<&Row<'_>>, request: &StoreQuery<'_>) -> bool {
        let id = current.file.id.as_str();
        if !matches!(request.scope, Scope::Directory(_)) || request.claimed.contains(id) {
            return request.admits(id);
        }
        if let Some(row) = row {
            let is_covered = request.covers(Some(row.cwd));
            if is_covered || row.cwd_is_latest {
                return is_covered;
            }
        }
        let ending = self.scan(current.path(), ScanOptions::new(Extent::Ending, 0), request.progress);
        ending.ok().is_none_or(|scan| scan.digest.moved_to.as_deref().is_none_or(|cwd| request.covers(Some(cwd))))
    }

    fn thread(
        &self,
        files: &[RolloutFile],
        row: Option<&Row<'_>>,
        bases: &Bases<'_>,
        request: &StoreQuery<'_>,
    ) -> Option<NativeConversation> {
        let named =
            row.filter(|_| files.len() > 1).and_then(|row| files.iter().find(|file| file.is_at(row.rollout_path)));
        let current = named.or(files.last()).filter(|current| self.may_be_in_scope(current, row, request))?;
        let options = ScanOptions {
            seek_move: !row.is_some_and(|row| row.cwd_is_latest),
            name_record: Some(&NAME_RECORD),
            ..ScanOptions::new(Extent::Row, request.scan_limit(&current.file.id))
        };
        let scan = Some(self.scan(current.path(), options, request.progress)).filter(|scan| !has_vanished(scan))?;
        let mut native = NativeConversation::new(&current.file, &scan);
        // The database resolves links, so it overrules the file's spelling only when it means another directory.
        let cwd = &mut native.session.cwd;
        let agrees = |latest: &str| cwd.as_deref().is_some_and(|cwd| request.places.same(cwd, latest));
        if let Some(row) = row
            && (cwd.is_none() || (row.cwd_is_latest && !agrees(row.cwd)))
        {
            *cwd = Some(row.cwd.to_owned());
        }
        let Ok(scan) = scan else { return Some(native) };
        native.refuse_if_subagent();
        native.refuse_if(current.is_archived, Code::Archived, "Codex has archived it");
        if let Some(obstacle) = native.obstacle.as_mut().filter(|obstacle| obstacle.code == Code::Archived) {
            obstacle.remedy = format!("Run `codex unarchive {}`, or `threadline continue`.", current.file.id);
        }
        check_file(&mut native, &scan);
        bases.add_to(&mut native, current, &scan, request);
        if let Some(row) = row.filter(|row| !current.is_at(row.rollout_path)) {
            let message = format!("Codex's database has it at {}, and looks nowhere else", row.rollout_path.display());
            native.refuse_if(true, Code::Missing, &message);
        }
        native.refuse_if_unprompted();
        Some(native)
    }
}

fn new_format() -> Box<dyn Format> {
    Box::new(CodexFormat::default())
}

/// Notes the first reason, if any, for which Codex would refuse to load the file that `scan` describes.
fn check_file(native: &mut NativeConversation, scan: &FileScan) {
    let digest = &scan.digest;
    let is_blank = !digest.has_loadable_record && native.findings.is_empty();
    native.refuse_if(is_blank, Code::Empty, "the file is empty");
    native.refuse_if(scan.fault.is_some(), Code::Damaged, "the compressed file cannot be read to its end");
    let Some(header) = digest.header.as_ref().filter(|_| !digest.has_damage_before_header) else {
        return native.refuse_if(true, Code::Damaged, "its first line is not a whole `session_meta` record");
    };
    native.refuse_if(
        header.is_unsupported,
        Code::UnsupportedFormat,
        "current versions of Codex do not load this kind of rollout",
    );
    let faults = [
        (scan.has_bom, "it starts with a byte-order mark, which Codex does not accept"),
        (header.cwd.is_none(), "its `session_meta` names no directory"),
        (header.id.as_ref() != Some(&native.session.id), "the id in the file is not the one in its name"),
        (digest.has_bad_utf8 && header.requires_utf8, "it holds bytes that are not UTF-8"),
    ];
    faults.into_iter().for_each(|(holds, message)| native.refuse_if(holds, Code::Damaged, message));
}

impl Store for CodexStore {
    fn agent(&self) -> Agent {
        Agent::Codex
    }

    fn kind(&self) -> StoreKind {
        StoreKind::Codex
    }

    fn conversations(&self, request: &StoreQuery<'_>, findings: &mut Vec<Finding>) -> Vec<NativeConversation> {
        let read_names = || self.hints.names(&self.root, request.progress, findings);
        let (names, rows) = parallel::join(read_names, || self.hints.rows(&self.database_folder, request.single_id()));
        let is_covered: Vec<bool> = rows.directories.iter().map(|cwd| request.covers(Some(cwd))).collect();
        let is_known_to_be_elsewhere = |id: &str| {
            let row = rows.get(id);
            row.is_some_and(|row| row.cwd_is_latest && !is_covered[row.directory]) && !request.claimed.contains(id)
        };
        let rollouts = rollouts::find(&self.root, &|id| request.admits(id) && !is_known_to_be_elsewhere(id), findings);
        let all_rollouts = OnceLock::new();
        let bases = Bases::new(self, &all_rollouts);
        let threads: Vec<_> = rollouts.chunk_by(|a, b| a.file.id == b.file.id).collect();
        parallel::filter_map(&threads, |files| {
            let mut native = self.thread(files, rows.get(&files[0].file.id).as_ref(), &bases, request)?;
            if let Some(name) = names.get(&native.session.id).and_then(|name| title(name)) {
                native.session.title = Some(name);
            }
            Some(native)
        })
    }

    fn files(&self, findings: &mut Vec<Finding>) -> Vec<TranscriptFile> {
        rollouts::find(&self.root, &|_| true, findings).into_iter().map(|rollout| rollout.file).collect()
    }

    fn outline(&self, file: &TranscriptFile, progress: &Progress) -> Result<Outline> {
        let scan =
            self.scan(&file.path, ScanOptions { seek_move: true, ..ScanOptions::new(Extent::Outline, 0) }, progress)?;
        // A subagent can start with a copy of its parent without saying that it is a fork.
        let copied_from =
            scan.digest.header.as_ref().and_then(|header| header.forked_from.clone().or(header.parent.clone()));
        Ok(Outline { scope: file.id.clone(), copied_from, ..Outline::new(&scan) })
    }

    fn events(&self, _: &str, parts: &[FilePart], options: &ReadOptions) -> Events {
        line_events(VecDeque::new(), parts, |_| new_format(), options)
    }

    fn rule_out(&self, file: &TranscriptFile, may_match: &dyn Fn(&[u8]) -> bool, progress: &Progress) -> Option<u64> {
        probe::rule_out(&file.path, may_match, progress)
    }

    fn last_record_time(&self, file: &TranscriptFile, progress: &Progress) -> Option<Time> {
        probe::last_record_time(&file.path, new_format(), progress)
    }

    fn prompt_log(&self) -> Option<PromptLog> {
        Some(PromptLog { path: self.root.join("history.jsonl"), parse: prompts::logged_prompt })
    }

    fn owner(&self, id: &str) -> Result<Ownership> {
        owner::find(&self.root, id)
    }
}
