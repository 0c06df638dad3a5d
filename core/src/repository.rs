//! A git repository and its worktrees, read from git's own files as `gitrepository-layout(5)` describes them.

use std::path::{Path, PathBuf};

use crate::{Finding, Optional, Place, Result, file, text};

/// The largest of git's pointer files that is read.
const MAX_POINTER: u64 = 1 << 20;

/// A git repository, as seen from one of its worktrees.
#[derive(Clone, Debug)]
pub struct Repository {
    /// The top directory of that worktree.
    top: PathBuf,
    /// The git folder that all worktrees share.
    common: Place,
}

impl Repository {
    /// The nearest repository at or above `directory`.
    pub fn around(directory: &Place) -> Option<Repository> {
        // Another system's path is relative here, and must not be looked for in the current directory.
        directory.real().ancestors().filter(|folder| folder.is_absolute()).find_map(Repository::at)
    }

    fn at(top: &Path) -> Option<Repository> {
        let git = top.join(".git");
        let own = if git.metadata().ok()?.is_dir() { git } else { follow(&git).unwrap_or(git) };
        let common = follow(&own.join("commondir")).unwrap_or(own);
        Some(Repository { top: top.to_owned(), common: Place::new(common) })
    }

    /// The top directory of the worktree in which it was found.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Whether `other` is this repository, seen from any of its worktrees.
    pub fn is_same(&self, other: &Repository) -> bool {
        self.common == other.common
    }

    /// The top directories of its other worktrees, main and linked. One that was deleted counts until git prunes it.
    ///
    /// Whatever cannot be read adds to `findings`.
    pub fn other_worktrees(&self, findings: &mut Vec<Finding>) -> Vec<Place> {
        let mut tops = Vec::new();
        for entry in file::entries(&self.common.real().join("worktrees"), findings) {
            if !file::is_folder(&entry) {
                continue;
            }
            match follow(&entry.path().join("gitdir")).optional() {
                Ok(git) => tops.extend(git.as_deref().and_then(Path::parent).map(Place::new)),
                Err(error) => findings.push(error.warning()),
            }
        }
        if tops.is_empty() {
            return tops;
        }
        tops.extend(self.main_worktree());
        let own = Place::new(&self.top);
        tops.retain(|top| *top != own);
        tops.sort_by(|a, b| a.canonical().cmp(b.canonical()));
        tops.dedup();
        tops
    }

    /// The directory that holds the shared git folder, if its own `.git` leads there. A bare repository has none.
    fn main_worktree(&self) -> Option<Place> {
        let above = Repository::at(self.common.real().parent()?)?;
        self.is_same(&above).then(|| Place::new(above.top))
    }
}

/// The path in one of git's pointer files, which may be relative to that file's folder.
fn follow(pointer: &Path) -> Result<PathBuf> {
    let bytes = file::read(pointer, MAX_POINTER)?;
    let content = text::lossy(&bytes);
    let target = content.strip_prefix("gitdir:").unwrap_or(&content).trim();
    Ok(pointer.with_file_name("").join(target))
}
