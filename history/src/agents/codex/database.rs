//! Codex's state database and its index of names: hints about threads whose files say the rest.

use std::{
    borrow::Cow,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use foldhash::HashMap;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags};
use threadline_core::{
    Finding, IoContext, Progress,
    file::{self, Stamp},
    json_object,
    jsonl::{self, Lines},
    text, windows_path,
};

use crate::{
    model::is_before,
    read::{FileCache, Input, ok_or_report},
};

/// How long a query waits for Codex to finish a write.
const BUSY_TIMEOUT: Duration = Duration::from_millis(200);
/// From this version on, the database is known to follow a thread that is moved. In 0.134 it does not.
const FOLLOWS_MOVES: [u32; 2] = [0, 177];

/// A thread's row.
#[derive(Debug)]
pub(super) struct Row<'a> {
    /// The file that Codex will insist on.
    pub(super) rollout_path: &'a Path,
    pub(super) cwd: &'a str,
    /// The index of `cwd` in [`Rows::directories`].
    pub(super) directory: usize,
    /// Whether `cwd` is its latest directory, rather than only its first.
    pub(super) cwd_is_latest: bool,
}

/// The rows of the `threads` table. A store can have 50,000, so they share their text and allocate nothing each.
#[derive(Debug, Default)]
pub(super) struct Rows {
    by_id: HashMap<[u8; 36], PackedRow>,
    /// The distinct directories.
    pub(super) directories: Vec<String>,
    /// Every rollout's path, one after the other.
    paths: String,
}

#[derive(Debug)]
struct PackedRow {
    /// Where in [`Rows::paths`] its path is.
    path: Range<usize>,
    directory: usize,
    cwd_is_latest: bool,
}

impl Rows {
    pub(super) fn get(&self, id: &str) -> Option<Row<'_>> {
        let PackedRow { path, directory, cwd_is_latest } = self.by_id.get(id.as_bytes())?;
        Some(Row {
            rollout_path: Path::new(&self.paths[path.clone()]),
            cwd: &self.directories[*directory],
            directory: *directory,
            cwd_is_latest: *cwd_is_latest,
        })
    }
}

type Stamps = (PathBuf, Stamp, Option<Stamp>);

#[derive(Debug, Default)]
pub(super) struct Hints {
    rows: Mutex<Option<(Stamps, Arc<Rows>)>>,
    names: FileCache<HashMap<String, String>>,
}

impl Hints {
    /// The rows of the newest `state_N.sqlite` in `folder`, or only one thread's. After any error there are none.
    pub(super) fn rows(&self, folder: &Path, only: Option<&str>) -> Arc<Rows> {
        let Some(stamps) = stamps(folder) else { return Arc::default() };
        let known = || self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, rows)) = known().as_ref().filter(|(earlier, _)| *earlier == stamps) {
            return rows.clone();
        }
        let is_stable = stamps.1.is_stable() && stamps.2.is_none_or(|log| log.is_stable());
        let Ok(rows) = query(&stamps.0, stamps.2.is_some(), only).map(Arc::new) else { return Arc::default() };
        if is_stable && only.is_none() {
            *known() = Some((stamps, rows.clone()));
        }
        rows
    }

    /// The threads' names by id. The last line for a thread wins, and a blank name clears it.
    pub(super) fn names(
        &self,
        root: &Path,
        progress: &Progress,
        findings: &mut Vec<Finding>,
    ) -> Arc<HashMap<String, String>> {
        let path = root.join("session_index.jsonl");
        let read = |_: Option<&_>| {
            let (mut input, mut names) = (Input::open_stamped(&path, progress)?, HashMap::default());
            let mut lines = Lines::new(0..input.end());
            while let Some(line) = lines.next(&mut input).reading(&path)? {
                jsonl::records(&text::lossy(line.bytes), |entry: &Name<'_>, _, _| {
                    names.extend(entry.id.string().zip(entry.thread_name.text().map(Cow::into_owned)));
                });
            }
            Ok(names)
        };
        ok_or_report(self.names.get(&path, (), |_| true, read), findings).unwrap_or_default()
    }
}

json_object! {
    struct Name<'a> { "id" => id, "thread_name" => thread_name }
}

fn stamps(folder: &Path) -> Option<Stamps> {
    let schema = |entry: &std::fs::DirEntry| {
        entry.file_name().to_str()?.strip_prefix("state_")?.strip_suffix(".sqlite")?.parse::<u32>().ok()
    };
    let entries = file::entries(folder, &mut Vec::new());
    let (_, path) = entries.iter().filter_map(|entry| Some((schema(entry)?, entry.path()))).max()?;
    // With a log but no index beside it, SQLite would create the index.
    let log =
        Stamp::of(&path.with_extension("sqlite-shm")).and_then(|_| Stamp::of(&path.with_extension("sqlite-wal"))).ok();
    let stamp = Stamp::of(&path).ok()?;
    Some((path, stamp, log))
}

fn query(path: &Path, is_live: bool, only: Option<&str>) -> rusqlite::Result<Rows> {
    // Opening read-only creates side files unless they are there. Without a log, the main file is all there is.
    let mode = if is_live { "mode=ro" } else { "immutable=1" };
    let uri = format!("file:{}?{mode}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(uri, flags)?;
    database.busy_timeout(BUSY_TIMEOUT)?;
    let version = if database.column_exists(None, "threads", "cli_version")? { "cli_version" } else { "''" };
    let filter = if only.is_some() { "WHERE id = ?1" } else { "" };
    let mut statement = database.prepare(&format!("SELECT id, rollout_path, cwd, {version} FROM threads {filter}"))?;
    let mut rows = Rows::default();
    let mut directory_indexes = HashMap::<String, usize>::default();
    let mut results = statement.query(rusqlite::params_from_iter(only))?;
    while let Some(result) = results.next()? {
        // An id that is not as long as a UUID names no rollout.
        let Ok(id) = result.get_ref(0)?.as_bytes()?.try_into() else { continue };
        let path_start = rows.paths.len();
        rows.paths.push_str(&without_prefix(result.get_ref(1)?.as_str()?));
        let cwd = result.get_ref(2)?.as_str()?;
        if !directory_indexes.contains_key(cwd) {
            directory_indexes.insert(cwd.to_owned(), rows.directories.len());
            rows.directories.push(without_prefix(cwd).into_owned());
        }
        let cwd_is_latest = !is_before(result.get_ref(3)?.as_str().unwrap_or_default(), &FOLLOWS_MOVES);
        let path = path_start..rows.paths.len();
        rows.by_id.insert(id, PackedRow { path, directory: directory_indexes[cwd], cwd_is_latest });
    }
    Ok(rows)
}

/// On Windows, Codex puts `\\?\` before some paths in the database (<https://github.com/openai/codex/issues/27243>).
fn without_prefix(path: &str) -> Cow<'_, str> {
    windows_path::plain(path).map_or(path.into(), Cow::Owned)
}
