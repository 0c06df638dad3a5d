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
    path::{Path, PathBuf},
    sync::Arc,
};

use threadline_core::{Agent, Code, Finding, Progress, Result, Stores, jsonl::Json, parallel};

use self::{
    bases::Bases,
    database::{Hints, Row},
    records::Rollout,
    rollouts::RolloutFile,
};
use crate::{
    LoggedPrompt, Outline, StoreKind, TranscriptFile,
    digest::{Depth, Extent, NameRecord, Scan, Scanner},
    event::Generation,
    reader::Format,
    store::{Native, Ownership, Request, Scope, Store, has_vanished, is_uuid},
};

/// Version 0.177 writes a name only to `session_index.jsonl`.
const NAME_RECORD: NameRecord = NameRecord { quoted_type: "\"thread_name_updated\"", unneeded_from: &[0, 177] };

#[derive(Debug)]
pub(crate) struct Codex {
    root: PathBuf,
    database_folder: PathBuf,
    scanner: Scanner,
    hints: Hints,
}

impl Codex {
    pub(crate) fn new(stores: &Stores) -> Codex {
        let (root, database_folder) = (stores.codex_dir.path.clone(), stores.codex_database_dir.path.clone());
        Codex { root, database_folder, scanner: Scanner::default(), hints: Hints::default() }
    }

    fn scan(&self, path: &Path, depth: Depth, progress: &Progress) -> Result<Arc<Scan>> {
        self.scanner.scan(path, depth, || self.format(path), progress)
    }

    /// Whether a thread may belong to the request's directory, reading as little as will tell.
    fn may_be_in_scope(&self, current: &RolloutFile, row: Option<&Row>, request: &Request<'_>) -> bool {
        let id = current.file.id.as_str();
        if !matches!(request.scope, Scope::Directory(_)) || request.claimed.contains(id) {
            return request.admits(id);
        }
        if let Some(row) = row {
            let is_covered = request.covers(Some(&row.cwd));
            if is_covered || row.cwd_is_latest {
                return is_covered;
            }
        }
        let ending = self.scan(current.path(), Depth::new(Extent::Ending, 0), request.progress);
        ending.ok().is_none_or(|scan| scan.digest.moved_to.as_deref().is_none_or(|cwd| request.covers(Some(cwd))))
    }

    fn thread(
        &self,
        files: &[RolloutFile],
        row: Option<&Row>,
        bases: &Bases<'_>,
        request: &Request<'_>,
    ) -> Option<Native> {
        let named =
            row.filter(|_| files.len() > 1).and_then(|row| files.iter().find(|file| file.is_at(&row.rollout_path)));
        let current = named.or(files.last()).filter(|current| self.may_be_in_scope(current, row, request))?;
        let latest_cwd = row.filter(|row| row.cwd_is_latest).map(|row| &row.cwd);
        let depth = Depth {
            seek_move: latest_cwd.is_none(),
            name_record: Some(&NAME_RECORD),
            ..Depth::new(Extent::Row, request.scan_limit(&current.file.id))
        };
        let scan = Some(self.scan(current.path(), depth, request.progress)).filter(|scan| !has_vanished(scan))?;
        let mut native = Native::new(&current.file, &scan, self.format(current.path()));
        // The database resolves links, so it overrules the file's spelling only when it means another directory.
        let cwd = &mut native.session.cwd;
        let agrees = |latest: &str| cwd.as_deref().is_some_and(|cwd| request.places.same(cwd, latest));
        if let Some(known) =
            latest_cwd.filter(|latest| !agrees(latest)).or(row.map(|row| &row.cwd).filter(|_| cwd.is_none()))
        {
            *cwd = Some(known.clone());
        }
        let Ok(scan) = scan else { return Some(native) };
        native.refuse_if_subagent();
        native.refuse_if(current.is_archived, Code::Archived, "Codex has archived it");
        if let Some(obstacle) = native.obstacle.as_mut().filter(|obstacle| obstacle.code == Code::Archived) {
            obstacle.remedy = format!("Run `codex unarchive {}`, or `threadline continue`.", current.file.id);
        }
        judge_file(&mut native, &scan);
        bases.add_to(&mut native, current, &scan, request);
        if let Some(row) = row.filter(|row| !current.is_at(&row.rollout_path)) {
            let message = format!("Codex's database has it at {}, and looks nowhere else", row.rollout_path.display());
            native.refuse_if(true, Code::Missing, &message);
        }
        native.refuse_if_unprompted();
        Some(native)
    }
}

/// What makes Codex refuse one file.
fn judge_file(native: &mut Native, scan: &Scan) {
    let digest = &scan.digest;
    let is_blank = !digest.has_loadable_record && native.findings.is_empty();
    native.refuse_if(is_blank, Code::Empty, "the file is empty");
    native.refuse_if(scan.fault.is_some(), Code::Damaged, "the compressed file cannot be read to its end");
    let Some(header) = digest.header.as_ref().filter(|_| !digest.has_damage_before_header) else {
        return native.refuse_if(true, Code::Damaged, "its first line is not a whole `session_meta` record");
    };
    let is_supported = matches!(header.generation, Generation::Legacy | Generation::Paginated);
    native.refuse_if(
        !is_supported,
        Code::UnsupportedFormat,
        "current versions of Codex do not load this kind of rollout",
    );
    let faults = [
        (scan.has_bom, "it starts with a byte-order mark, which Codex does not accept"),
        (header.cwd.is_none(), "its `session_meta` names no directory"),
        (header.id.as_ref() != Some(&native.session.id), "the id in the file is not the one in its name"),
        (digest.has_bad_utf8 && header.generation == Generation::Legacy, "it holds bytes that are not UTF-8"),
    ];
    faults.into_iter().for_each(|(holds, message)| native.refuse_if(holds, Code::Damaged, message));
}

impl Store for Codex {
    fn agent(&self) -> Agent {
        Agent::Codex
    }

    fn kind(&self) -> StoreKind {
        StoreKind::Codex
    }

    fn conversations(&self, request: &Request<'_>, findings: &mut Vec<Finding>) -> Vec<Native> {
        let only = match request.scope {
            Scope::Id { prefix, .. } if is_uuid(prefix) && request.claimed.iter().all(|id| *id == prefix) => {
                Some(prefix)
            }
            _ => None,
        };
        let hints = || {
            let mut findings = Vec::new();
            let names = self.hints.names(&self.root, request.progress, &mut findings);
            (self.hints.rows(&self.database_folder, only), names, findings)
        };
        let (rollouts, (rows, names, problems)) = parallel::join(|| rollouts::find(&self.root, findings), hints);
        findings.extend(problems);
        let bases = Bases::new(self, &rollouts);
        let threads: Vec<_> = rollouts
            .chunk_by(|a, b| a.file.id == b.file.id)
            .filter(|files| request.admits(&files[0].file.id))
            .collect();
        parallel::filter_map(&threads, |files| {
            let mut native = self.thread(files, rows.get(&files[0].file.id), &bases, request)?;
            if let Some(Some(name)) = names.get(&native.session.id) {
                native.session.title = Some(name.clone());
            }
            Some(native)
        })
    }

    fn files(&self, findings: &mut Vec<Finding>) -> Vec<TranscriptFile> {
        rollouts::find(&self.root, findings).into_iter().map(|rollout| rollout.file).collect()
    }

    fn outline(&self, file: &TranscriptFile, progress: &Progress) -> Result<Outline> {
        let scan = self.scan(&file.path, Depth { seek_move: true, ..Depth::new(Extent::Outline, 0) }, progress)?;
        // A subagent can start with a copy of its parent without saying that it is a fork.
        let copied_from =
            scan.digest.header.as_ref().and_then(|header| header.forked_from.clone().or(header.parent.clone()));
        Ok(Outline { scope: file.id.clone(), copied_from, ..Outline::new(&scan) })
    }

    fn format(&self, _: &Path) -> Box<dyn Format> {
        Box::new(Rollout::default())
    }

    fn logged_prompt(&self, line: Json<'_>) -> Option<LoggedPrompt> {
        prompts::logged_prompt(line)
    }

    fn owner(&self, id: &str) -> Result<Ownership> {
        owner::find(&self.root, id)
    }
}
