//! A project's `.sapiom` folder: finding a file in it without following a link, and writing one.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use sha2::{Digest, Sha256};
use threadline_core::{
    Code, Finding, IoContext, Lock, Optional, Place, Result, Stores,
    durable::{self, Access},
    file,
};

pub(crate) const CONTEXT_FILE: &str = ".sapiom/harness-context.json";
pub(crate) const RENDERS: &str = ".sapiom/canvas/renders";

/// Why a context file is replaced.
pub(crate) const MALFORMED: &str = "it was malformed";
pub(crate) const LEGACY: &str = "it had legacy keys or a byte-order mark";

/// The largest file that is read or written.
const MAX_FILE: u64 = 16 << 20;

/// How many recovery copies are kept for one directory.
const MAX_COPIES: usize = 20;

/// The files under one directory's `.sapiom`.
///
/// A call returns once its write is on disk, so a thread's writes land in the order asked. Every call fails,
/// changing nothing, on:
///
/// | Cause | Code |
/// |---|---|
/// | the directory is gone | [`Code::DirectoryMissing`] |
/// | the spec's session runs somewhere else | [`Code::OtherDirectory`] |
/// | the file, or a folder from `.sapiom` down, is a link | [`Code::Symlink`] |
/// | something else is in the file's or a folder's place | [`Code::IsADirectory`], [`Code::NotAFile`], [`Code::NotADirectory`] |
/// | the file is over 16 MiB, or cannot be read | [`Code::TooLarge`], [`Code::Unreadable`] |
/// | a write is needed and cannot be made | [`Code::Unwritable`], [`Code::DiskFull`], [`Code::LockTimeout`] |
#[derive(Clone, Debug)]
pub struct Workspace {
    pub(crate) directory: PathBuf,
    own_dir: PathBuf,
    lock_timeout: Duration,
}

impl Workspace {
    /// The workspace of `directory`. Its lock and its recovery copies go in Threadline's own store.
    pub fn new(stores: &Stores, directory: impl Into<PathBuf>) -> Workspace {
        Workspace { directory: directory.into(), own_dir: stores.own_dir.path.clone(), lock_timeout: Lock::TIMEOUT }
    }

    /// Waits this long for another writer, instead of [`Lock::TIMEOUT`].
    #[must_use]
    pub fn with_lock_timeout(self, lock_timeout: Duration) -> Workspace {
        Workspace { lock_timeout, ..self }
    }

    /// The path of `name`. Fails if the directory is missing or any part of `name` is a link.
    pub(crate) fn checked_path(&self, name: &str) -> Result<PathBuf> {
        if fs::metadata(&self.directory).reading(&self.directory).optional()?.is_none() {
            let finding = Finding::new(Code::DirectoryMissing, "the directory does not exist");
            return Err(finding.with_path(&self.directory).into());
        }
        name.split('/').try_fold(self.directory.clone(), |parent, part| {
            let path = parent.join(part);
            match fs::symlink_metadata(&path).reading(&path).optional()? {
                Some(found) if found.is_symlink() => {
                    Err(Finding::new(Code::Symlink, "a symbolic link, which is not followed").with_path(path).into())
                }
                _ => Ok(path),
            }
        })
    }

    /// The content of `name`, if it is there.
    pub(crate) fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        file::read(&self.checked_path(name)?, MAX_FILE).optional()
    }

    /// Fails if `name` could not be written. Nothing is written to find out.
    pub(crate) fn check_writable(&self, name: &str) -> Result<()> {
        let path = self.checked_path(name)?;
        if let Some(folder) = path.ancestors().skip(1).find(|folder| folder.is_dir())
            && !file::is_writable(folder)
        {
            return Err(Finding::new(Code::Unwritable, "the folder is not writable").with_path(folder).into());
        }
        Ok(())
    }

    /// Becomes the only writer, in order to change `name`.
    pub(crate) fn lock(&self, name: &str) -> Result<WorkspaceWriter<'_>> {
        self.check_writable(name)?;
        let key = sha256(Place::new(&self.directory).real().as_os_str().as_encoded_bytes());
        let lock = Lock::acquire(&self.own_dir.join("locks").join(format!("{key}.lock")), self.lock_timeout)?;
        Ok(WorkspaceWriter { workspace: self, copies: self.own_dir.join("recovery").join(key), _lock: lock })
    }

    /// The folders that are written to, leaving out any behind a link.
    pub(crate) fn folders(&self) -> Vec<PathBuf> {
        [".sapiom", RENDERS].into_iter().filter_map(|name| self.checked_path(name).ok()).collect()
    }
}

/// The right to write in a workspace.
pub(crate) struct WorkspaceWriter<'a> {
    workspace: &'a Workspace,
    copies: PathBuf,
    _lock: Lock,
}

impl WorkspaceWriter<'_> {
    /// Clears what a crashed writer left.
    pub(crate) fn sweep(&self) -> Result<()> {
        self.workspace.folders().iter().chain([&self.copies]).try_for_each(|folder| durable::sweep(folder))
    }

    pub(crate) fn write(&self, name: &str, content: &str) -> Result<()> {
        let path = self.workspace.checked_path(name)?;
        if content.len() as u64 > MAX_FILE {
            let message = format!("the new content is over the limit of {} MiB", MAX_FILE >> 20);
            return Err(Finding::new(Code::TooLarge, message).with_path(path).into());
        }
        self.sweep()?;
        write_creating_folder(&path, content.as_bytes(), Access::Usual)
    }

    /// Leaves `newest` and the latest others, [`MAX_COPIES`] in all. A copy that cannot be removed stays.
    fn remove_old_copies(&self, newest: &Path) {
        let entries = file::entries(&self.copies, &mut Vec::new());
        let mut others: Vec<PathBuf> = entries.iter().map(fs::DirEntry::path).filter(|path| path != newest).collect();
        others.sort_by_cached_key(|path| fs::metadata(path).and_then(|found| found.modified()).ok());
        for path in others.iter().rev().skip(MAX_COPIES - 1) {
            let _ = durable::remove(path);
        }
    }

    /// Replaces the context file, after saving a copy of `original`. The finding says `why`, and names the copy.
    pub(crate) fn rebuild(&self, original: Option<&[u8]>, why: &str, content: &str) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        if let Some(original) = original {
            let copy = self.copies.join(format!("{}.json", sha256(original)));
            write_creating_folder(&copy, original, Access::Private)?;
            self.remove_old_copies(&copy);
            let message = format!("replaced because {why}; the earlier file is saved as {}", copy.display());
            findings.push(
                Finding::new(Code::ContextRebuilt, message).with_path(self.workspace.checked_path(CONTEXT_FILE)?),
            );
        }
        self.write(CONTEXT_FILE, content)?;
        Ok(findings)
    }
}

fn write_creating_folder(path: &Path, content: &[u8], access: Access) -> Result<()> {
    if let Some(folder) = path.parent() {
        durable::create_folder(folder, access)?;
    }
    durable::replace(path, content, access)
}

/// The digest in lower-case hexadecimal.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
