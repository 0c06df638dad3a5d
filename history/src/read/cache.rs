//! A cache of values that are derived from files.

use std::{
    hash::Hash,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use foldhash::HashMap;
use threadline_core::{Result, file::Stamp};

/// Past this many entries, which only years of deleted files could reach, the cache is emptied.
const MAX_ENTRIES: usize = 500_000;

/// Values derived from files, each good for as long as its file's stamp stays the same.
#[derive(Debug)]
pub(crate) struct FileCache<T, K = ()>(Mutex<HashMap<(PathBuf, K), Entry<T>>>);

#[derive(Debug)]
struct Entry<T> {
    stamp: Stamp,
    /// False if the file was read so soon after a write that it could change again and keep its stamp.
    is_stable: bool,
    value: Arc<T>,
}

impl<T, K> Default for FileCache<T, K> {
    fn default() -> Self {
        FileCache(Mutex::default())
    }
}

impl<T, K: Hash + Eq> FileCache<T, K> {
    /// The value for the regular file at `path`, from the cache or read.
    ///
    /// `is_usable` can turn down a cached value. `read` is given the earlier value if the file has grown.
    pub(crate) fn get(
        &self,
        path: &Path,
        key: K,
        is_usable: impl FnOnce(&T) -> bool,
        read: impl FnOnce(Option<&T>) -> Result<T>,
    ) -> Result<Arc<T>> {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (stamp, key) = (Stamp::of(path)?, (path.to_owned(), key));
        let earlier = match entries().get(&key) {
            Some(entry) if entry.stamp == stamp && entry.is_stable && is_usable(&entry.value) => {
                return Ok(entry.value.clone());
            }
            entry => entry.filter(|entry| stamp.grew_from(&entry.stamp)).map(|entry| entry.value.clone()),
        };
        let is_stable = stamp.is_stable();
        let value = Arc::new(read(earlier.as_deref())?);
        let mut entries = entries();
        if entries.len() >= MAX_ENTRIES {
            entries.clear();
        }
        entries.insert(key, Entry { stamp, is_stable, value: value.clone() });
        Ok(value)
    }
}
