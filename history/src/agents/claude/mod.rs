//! Claude Code's store: `projects/<folder>/<id>.jsonl`, with a folder for each directory.

mod calls;
mod fields;
mod folder;
mod notes;
mod owner;
mod prompt_log;
mod prompts;
mod records;
mod summaries;
mod usage;
mod user_text;

use std::{
    collections::VecDeque,
    fs::{self, DirEntry},
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashSet;
use threadline_core::{
    Agent, Code, Finding, IoContext, Place, Progress, Result, Stores, Time,
    file::{self, Stamp},
    jsonl::Json,
    parallel, text,
};

use self::{folder::FolderName, records::ClaudeFormat, summaries::Summaries};
use crate::{
    agents::{NativeConversation, Ownership, PromptLog, Scope, Store, StoreQuery, is_uuid},
    model::{Outline, StoreKind, TranscriptFile, title},
    read::{
        Digest, Events, Extent, FilePart, FileScan, Format, NameRecord, ReadOptions, ScanCache, ScanOptions,
        has_vanished, line_events, ok_or_report, probe,
    },
};

/// How many of a folder's transcripts are tried in order to learn its directory.
const MAX_PROBES: usize = 8;
/// How deep subagents' transcripts lie under their conversation's folder.
const MAX_SUBAGENT_DEPTH: usize = 4;
/// How the name of a subagent's transcript starts.
const SUBAGENT_PREFIX: &str = "agent-";
/// The largest `sessions/<pid>.json` or `custom-title.json` that is read.
const MAX_SIDE_FILE: u64 = 1 << 20;
/// Where `claude -w NAME` makes its worktrees, under the repository.
const WORKTREE_FOLDERS: [&str; 2] = ["/.claude/worktrees/", "\\.claude\\worktrees\\"];
/// Version 2.1.358 repeats a name near the end of the file, and also writes it to `custom-title.json`.
const NAME_RECORD: NameRecord = NameRecord { quoted_type: "\"custom-title\"", unneeded_from: &[2, 1, 358] };

#[derive(Debug)]
pub(crate) struct ClaudeStore {
    root: PathBuf,
    scans: ScanCache,
    summaries: Summaries,
}

impl ClaudeStore {
    pub(crate) fn new(stores: &Stores) -> ClaudeStore {
        ClaudeStore {
            root: stores.claude_dir.path.clone(),
            scans: ScanCache::default(),
            summaries: Summaries::default(),
        }
    }

    fn folders(&self, findings: &mut Vec<Finding>) -> Vec<PathBuf> {
        let entries = file::entries(&self.root.join("projects"), findings);
        let mut folders: Vec<_> = entries.iter().filter(|entry| file::is_folder(entry)).map(DirEntry::path).collect();
        folders.sort();
        folders
    }

    /// A file that is not in its first directory's folder was moved, so its tail is searched for where to.
    fn scan(&self, path: &Path, extent: Extent, scan_limit: u64, progress: &Progress) -> Result<Arc<FileScan>> {
        let seek_titles = extent == Extent::Row;
        let name_record = seek_titles.then_some(&NAME_RECORD);
        let options = ScanOptions { seek_titles, name_record, ..ScanOptions::new(extent, scan_limit) };
        let scan = self.scans.scan(path, options, || format_of(path), progress)?;
        if scan.is_whole || scan.digest.is_subagent() || scan.digest.cwd().is_none_or(|cwd| is_in_folder_of(path, cwd))
        {
            return Ok(scan);
        }
        self.scans.scan(path, ScanOptions { seek_move: true, ..options }, || format_of(path), progress)
    }

    /// The directory of a folder, going by the first of its transcripts that names one.
    fn directory_of(&self, folder: &Path, progress: &Progress) -> Option<String> {
        let transcripts = fs::read_dir(folder).ok()?.flatten().filter_map(|entry| transcript(&entry));
        transcripts.take(MAX_PROBES).find_map(|file| self.outline(&file, progress).ok()?.cwd)
    }

    /// The transcripts that may be in the request's scope.
    fn candidates(&self, request: &StoreQuery<'_>, findings: &mut Vec<Finding>) -> Vec<TranscriptFile> {
        let folders = self.folders(findings);
        match request.scope {
            Scope::Id { prefix, .. } if request.single_id().is_some() => {
                let file = |folder: &PathBuf| transcript_at(prefix, folder.join(format!("{prefix}.jsonl")));
                // A folder that cannot be searched does not show that the conversation is there, or is Claude Code's.
                let is_there = |file: &TranscriptFile| {
                    let folder = file.path.parent().unwrap_or(&file.path);
                    ok_or_report(fs::symlink_metadata(&file.path).reading(folder), findings).is_some()
                };
                let files = folders.iter().map(file);
                if request.claimed.is_empty() { files.filter(is_there).collect() } else { files.collect() }
            }
            Scope::All | Scope::Id { .. } => {
                let mut files = transcripts_in(&folders, request.subagents, findings);
                files.retain(|file| request.admits(&file.id));
                files
            }
            Scope::Directory(directory) => {
                let is_named_for_another = |folder: &PathBuf| {
                    let likely = folder::likely_directories(&name_of(folder), directory.real());
                    !is_folder_of(folder, directory) && likely.iter().any(|other| directory.is_surely_not(other))
                };
                let (mut others, unsure): (Vec<_>, Vec<_>) = folders.into_iter().partition(is_named_for_another);
                // A folder's name does not tell if its directory has since become a link to this one.
                let is_ours = parallel::map(&unsure, |folder| {
                    is_folder_of(folder, directory)
                        || !folder::is_from_path(&name_of(folder))
                        || request.covers(self.directory_of(folder, request.progress).as_deref())
                });
                let mut ours = Vec::new();
                for (folder, is_ours) in unsure.into_iter().zip(is_ours) {
                    if is_ours {
                        ours.push(folder);
                    } else {
                        others.push(folder);
                    }
                }
                let mut files = transcripts_in(&ours, request.subagents, findings);
                let found: HashSet<&str> = files.iter().map(|file| file.id.as_str()).collect();
                if request.claimed.iter().any(|id| !found.contains(id)) {
                    let elsewhere = transcripts_in(&others, false, &mut Vec::new());
                    files.extend(elsewhere.into_iter().filter(|file| request.claimed.contains(file.id.as_str())));
                }
                files
            }
        }
    }

    /// The conversation in `file`, with the reason why Claude Code would not resume it, if there is one.
    fn conversation(
        &self,
        file: &TranscriptFile,
        scan: &Result<Arc<FileScan>>,
        request: &StoreQuery<'_>,
    ) -> NativeConversation {
        let mut native = NativeConversation::new(file, scan);
        native.session.cwd = scan.as_ref().ok().and_then(|scan| directory(&scan.digest));
        if native.session.cwd.is_none()
            && let Some(folder) = file.path.parent()
        {
            let asked = match request.scope {
                Scope::Directory(directory) | Scope::Id { near: Some(directory), .. } => Some(directory),
                _ => None,
            };
            let asked = asked.filter(|directory| is_folder_of(folder, directory));
            native.session.cwd = self
                .directory_of(folder, request.progress)
                .or_else(|| Some(asked?.real().to_string_lossy().into_owned()));
        }
        let Ok(scan) = scan else { return native };
        let successor = scan.digest.continued_in.as_deref().filter(|id| is_uuid(id) && *id != file.id);
        native.is_superseded = successor.is_some_and(|id| {
            Stamp::of(&file.path.with_file_name(format!("{id}.jsonl"))).is_ok_and(|stamp| stamp.len > 0)
        });
        let is_lost = scan.is_whole && !scan.digest.has_loadable_record && !native.findings.is_empty();
        native.refuse_if_subagent();
        native.refuse_if(is_lost, Code::Damaged, "no line holds a record that Claude Code would load");
        native.refuse_if_unprompted();
        native.refuse_if(!is_uuid(&file.id), Code::InvalidId, "Claude Code resumes only files that a UUID names");
        native
    }
}

impl Store for ClaudeStore {
    fn agent(&self) -> Agent {
        Agent::ClaudeCode
    }

    fn kind(&self) -> StoreKind {
        StoreKind::ClaudeCode
    }

    fn conversations(&self, request: &StoreQuery<'_>, findings: &mut Vec<Finding>) -> Vec<NativeConversation> {
        let files = self.candidates(request, findings);
        let mut read = parallel::filter_map(&files, |file| {
            let scan = self.scan(&file.path, Extent::Row, request.scan_limit(&file.id), request.progress);
            (!has_vanished(&scan)).then(|| (self.conversation(file, &scan, request), scan.ok()))
        });

        self.summaries.apply(self, &mut read, request);
        let names = parallel::map(&read, |(native, scan)| name_beside(native, scan.as_deref()?));
        for ((native, _), name) in read.iter_mut().zip(names) {
            native.session.title = name.or(native.session.title.take());
        }
        // Of several files with one id, the one that Claude Code would resume stands for the conversation.
        let rank = |native: &NativeConversation| {
            let NativeConversation { session, .. } = native;
            let is_in_own_folder = session
                .path
                .as_ref()
                .zip(session.cwd.as_ref())
                .is_some_and(|(path, cwd)| is_in_folder_of(path.as_ref(), cwd));
            (native.may_be_prompted, is_in_own_folder, session.last_active_at)
        };
        let mut natives: Vec<NativeConversation> = read.into_iter().map(|(native, _)| native).collect();
        natives.sort_by(|a, b| a.session.id.cmp(&b.session.id).then_with(|| rank(b).cmp(&rank(a))));
        natives.dedup_by(|other, best| other.session.id == best.session.id);
        natives
    }

    fn files(&self, findings: &mut Vec<Finding>) -> Vec<TranscriptFile> {
        let mut files = transcripts_in(&self.folders(findings), true, findings);
        files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        files
    }

    fn outline(&self, file: &TranscriptFile, progress: &Progress) -> Result<Outline> {
        let scan = self.scan(&file.path, Extent::Outline, 0, progress)?;
        Ok(Outline { cwd: directory(&scan.digest), ..Outline::new(&scan) })
    }

    fn events(&self, _: &str, parts: &[FilePart], options: &ReadOptions) -> Events {
        line_events(VecDeque::new(), parts, format_of, options)
    }

    fn rule_out(&self, file: &TranscriptFile, may_match: &dyn Fn(&[u8]) -> bool, progress: &Progress) -> Option<u64> {
        probe::rule_out(&file.path, may_match, progress)
    }

    fn last_record_time(&self, file: &TranscriptFile, progress: &Progress) -> Option<Time> {
        probe::last_record_time(&file.path, format_of(&file.path), progress)
    }

    fn prompt_log(&self) -> Option<PromptLog> {
        Some(PromptLog { path: self.root.join("history.jsonl"), parse: prompt_log::parse })
    }

    fn spilled_outputs(&self, file: &TranscriptFile, findings: &mut Vec<Finding>) -> Vec<PathBuf> {
        let entries = file::entries(&file.path.with_extension("").join("tool-results"), findings);
        let is_text = |path: &PathBuf| path.extension().is_some_and(|kind| kind == "txt" || kind == "json");
        let mut paths: Vec<PathBuf> = entries.iter().map(DirEntry::path).filter(is_text).collect();
        paths.sort();
        paths
    }

    fn injected_tags(&self) -> Option<(&'static str, &'static str)> {
        Some(("<system-reminder>", "</system-reminder>"))
    }

    fn subagent_prefix(&self) -> Option<&'static str> {
        Some(SUBAGENT_PREFIX)
    }

    fn owner(&self, id: &str) -> Result<Ownership> {
        owner::find(&self.root, id)
    }
}

fn format_of(path: &Path) -> Box<dyn Format> {
    Box::new(ClaudeFormat::new(is_subagent(&name_of(path))))
}

/// The directory that a transcript belongs to. One whose worktree was removed belongs where that was made from.
fn directory(digest: &Digest) -> Option<String> {
    let cwd = digest.cwd()?;
    let by_path = WORKTREE_FOLDERS.iter().find_map(|folder| Some(cwd.split_once(folder)?.0));
    match digest.worktree_of.as_deref().or(by_path) {
        Some(original) if !Path::new(cwd).is_dir() => Some(original.to_owned()),
        _ => Some(cwd.to_owned()),
    }
}

/// The name in `<id>/custom-title.json`, for a conversation whose transcript does not repeat it.
fn name_beside(native: &NativeConversation, scan: &FileScan) -> Option<String> {
    if scan.digest.named.is_some() {
        return None;
    }
    let path = Path::new(native.session.path.as_ref()?).with_extension("").join("custom-title.json");
    let bytes = file::read(&path, MAX_SIDE_FILE).ok()?;
    title(&Json::of(&text::of_file(&bytes)).get("customTitle").text()?)
}

fn name_of(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn is_subagent(name: &str) -> bool {
    name.starts_with(SUBAGENT_PREFIX)
}

fn is_folder_of(folder: &Path, directory: &Place) -> bool {
    directory.spellings().iter().any(|spelling| FolderName::of(spelling).matches(&name_of(folder)))
}

/// Whether a transcript is in the folder of `cwd`.
fn is_in_folder_of(path: &Path, cwd: &str) -> bool {
    path.parent().is_some_and(|folder| FolderName::of(cwd).matches(&name_of(folder)))
}

fn transcript_at(id: &str, path: PathBuf) -> TranscriptFile {
    TranscriptFile { agent: Agent::ClaudeCode, id: id.to_owned(), path: path.into() }
}

fn transcript(entry: &DirEntry) -> Option<TranscriptFile> {
    Some(transcript_at(entry.file_name().to_str()?.strip_suffix(".jsonl")?, entry.path()))
}

fn transcripts_in(folders: &[PathBuf], subagents: bool, findings: &mut Vec<Finding>) -> Vec<TranscriptFile> {
    let listed = parallel::map(folders, |folder| {
        let (mut files, mut findings) = (Vec::new(), Vec::new());
        for entry in file::entries(folder, &mut findings) {
            match transcript(&entry) {
                Some(file) => files.extend(Some(file).filter(|file| subagents || !is_subagent(&file.id))),
                None if subagents && file::is_folder(&entry) => {
                    subagents_in(&entry.path().join("subagents"), MAX_SUBAGENT_DEPTH, &mut files, &mut findings);
                }
                None => {}
            }
        }
        (files, findings)
    });
    let (files, problems): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
    findings.extend(problems.into_iter().flatten());
    files.into_iter().flatten().collect()
}

fn subagents_in(folder: &Path, depth: usize, files: &mut Vec<TranscriptFile>, findings: &mut Vec<Finding>) {
    for entry in file::entries(folder, findings) {
        match transcript(&entry) {
            Some(file) => files.extend(Some(file).filter(|file| is_subagent(&file.id))),
            None if depth > 1 && entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                subagents_in(&entry.path(), depth - 1, files, findings);
            }
            None => {}
        }
    }
}
