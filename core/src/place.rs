//! When two paths are the same directory.

use std::{
    collections::HashMap,
    env,
    fs::Metadata,
    io,
    path::{self, Component, Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use unicode_normalization::UnicodeNormalization;

use crate::{file, windows_path};

/// A directory, whichever way it was spelled: through a link, with a trailing slash, in NFC or in NFD.
/// A Windows path may also have either separator, a `\\?\` prefix, and its drive letter in either case.
///
/// It need not exist, so that a home copied from another machine can be read.
#[derive(Clone, Debug)]
pub struct Place {
    given: PathBuf,
    real: PathBuf,
    key: String,
    /// `None` if it is not a directory on this machine.
    identity: Option<(u64, u64)>,
}

impl Place {
    /// The directory at `path`, which may be relative to the current one or start with `~`.
    pub fn new(path: impl AsRef<Path>) -> Place {
        let path = path.as_ref();
        let plain = path.to_str().and_then(windows_path::plain);
        if let Some(plain) = plain.as_ref().filter(|_| !cfg!(windows)) {
            // This system would take it for a relative path, so the file system is not asked.
            return Place { key: plain.nfc().collect(), given: plain.into(), real: plain.into(), identity: None };
        }
        let path = plain.as_ref().map_or(path, Path::new);
        let given: PathBuf = absolute(path).as_deref().unwrap_or(path).components().collect();
        let resolve = |spelling: String| directory_identity(spelling.as_ref()).zip(dunce::canonicalize(spelling).ok());
        let (identity, real) = unicode_forms(&given.to_string_lossy()).into_iter().find_map(resolve).unzip();
        let real = real.unwrap_or_else(|| resolve_what_exists(&given));
        Place { key: key(&real), given, real, identity }
    }

    /// The one spelling that all equal places share, to show or to group by: the real path, in NFC, and for a
    /// Windows path its [plain](windows_path::plain) spelling.
    pub fn canonical(&self) -> &str {
        &self.key
    }

    /// Its absolute path, with links resolved as far as it exists.
    pub fn real(&self) -> &Path {
        &self.real
    }

    /// Whether it is a directory on this machine.
    pub fn exists(&self) -> bool {
        self.identity.is_some()
    }

    /// Whether `path` is a directory on this machine, and another one. It is quicker than comparing two places.
    pub fn is_surely_not(&self, path: &Path) -> bool {
        directory_identity(path).is_some_and(|other| Some(other) != self.identity)
    }

    /// The ways that an agent may have written it down, the real path first.
    pub fn spellings(&self) -> Vec<String> {
        let mut all = spellings(&self.real);
        if self.given != self.real {
            all.extend(spellings(&self.given));
        }
        all
    }

    /// Whether it is `other` or lies under it.
    pub fn is_within(&self, other: &Place) -> bool {
        let Some(rest) = self.key.strip_prefix(&other.key) else { return false };
        let separator = if other.key.starts_with('/') { '/' } else { '\\' };
        rest.is_empty() || rest.starts_with(separator) || other.key.ends_with(separator)
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Place) -> bool {
        self.key == other.key
    }
}

impl Eq for Place {}

/// Resolves each spelling once. It is for one request: the file system may have changed by the next.
#[derive(Debug, Default)]
pub struct Places(Mutex<HashMap<String, Place>>);

impl Places {
    /// Whether two paths are the same directory.
    pub fn same(&self, one: &str, other: &str) -> bool {
        one == other || self.canonical(one) == self.canonical(other)
    }

    /// The [canonical](Place::canonical) spelling of the directory at `path`.
    pub fn canonical(&self, path: &str) -> String {
        self.ask(path, |place| place.key.clone())
    }

    /// Answers a question about the directory at `path`.
    pub fn ask<R>(&self, path: &str, question: impl FnOnce(&Place) -> R) -> R {
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match cache.get(path) {
            Some(place) => question(place),
            None => question(cache.entry(path.to_owned()).or_insert_with(|| Place::new(path))),
        }
    }
}

fn directory_identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().filter(Metadata::is_dir).as_ref().map(file::identity)
}

/// `path` made absolute, with a leading `~` expanded as a shell would have.
pub(crate) fn absolute(path: &Path) -> io::Result<PathBuf> {
    match path.strip_prefix("~").ok().and_then(|rest| Some(env::home_dir()?.join(rest))) {
        Some(expanded) => Ok(expanded),
        None => path::absolute(path),
    }
}

fn key(real: &Path) -> String {
    let text = real.to_string_lossy();
    // Windows resolves a share or a long path to a spelling with a prefix.
    windows_path::plain(&text).as_deref().unwrap_or(&text).nfc().collect()
}

fn spellings(path: &Path) -> Vec<String> {
    let text = path.to_string_lossy();
    match windows_path::plain(&text) {
        Some(plain) => windows_path::spellings(&plain).iter().flat_map(|spelling| unicode_forms(spelling)).collect(),
        None => unicode_forms(&text),
    }
}

fn unicode_forms(given: &str) -> Vec<String> {
    let mut all = vec![given.to_owned()];
    if !given.is_ascii() {
        all.extend([given.nfc().collect::<String>(), given.nfd().collect()].into_iter().filter(|form| *form != given));
    }
    all
}

fn resolve_what_exists(path: &Path) -> PathBuf {
    let resolved =
        path.ancestors().find_map(|part| Some((dunce::canonicalize(part).ok()?, path.strip_prefix(part).ok()?)));
    let Some((mut real, rest)) = resolved else { return path.to_owned() };
    for component in rest.components() {
        match component {
            Component::ParentDir => {
                real.pop();
            }
            other => real.push(other),
        }
    }
    real
}
