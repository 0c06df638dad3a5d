//! The one cross-process lock.
//!
//! `File` has methods named like fs2's, so the trait is always called explicitly.
//!
//! A kernel lock belongs to an open file, which `fork` shares with the child. So one table owns every locked file, and
//! a forked child empties its copy of the table: it can then neither release a lock nor keep it after its parent dies.

use std::{
    collections::BTreeMap,
    fs::{self, File, OpenOptions},
    io,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use fs2::FileExt;

use crate::{
    Code, Finding, IoContext, Optional, Result,
    durable::{self, Access},
    file,
};

const RETRY_EVERY: Duration = Duration::from_millis(3);

static TABLE: Mutex<LockTable> = Mutex::new(LockTable { next_key: 0, files: BTreeMap::new() });

/// The files that this process has locked.
struct LockTable {
    next_key: u64,
    files: BTreeMap<u64, File>,
}

/// An exclusive kernel lock on a file. Dropping it, or a crash, releases it. A forked child does not inherit it.
///
/// Only its holder may delete the file, which ends the exclusion.
#[derive(Debug)]
#[must_use = "the lock is released when this is dropped"]
pub struct Lock {
    key: u64,
}

impl Lock {
    /// How long a writer waits for another one by default.
    pub const TIMEOUT: Duration = Duration::from_secs(10);

    /// Takes the lock at `path`, creating the file and its folder privately. `None` means that it is held.
    pub fn try_acquire(path: &Path) -> Result<Option<Lock>> {
        if let Some(folder) = path.parent() {
            durable::create_folder(folder, Access::Private)?;
        }
        // The table is locked before the file is opened, so that no fork sees a file that is not in it.
        let mut table = table();
        let opened = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path);
        let file = match opened {
            // The last holder has just deleted the folder.
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => return Ok(None),
            other => other.writing(path)?,
        };
        if !was_acquired(FileExt::try_lock_exclusive(&file)).writing(path)? || !is_at(&file, path) {
            return Ok(None);
        }
        let key = table.next_key;
        table.next_key += 1;
        table.files.insert(key, file);
        Ok(Some(Lock { key }))
    }

    /// Whether this process took the lock. False in a forked child.
    pub fn is_owned(&self) -> bool {
        table().files.contains_key(&self.key)
    }

    /// Waits for the lock at `path`. After `timeout` it fails with [`Code::LockTimeout`], naming the path.
    pub fn acquire(path: &Path, timeout: Duration) -> Result<Lock> {
        let started = Instant::now();
        loop {
            if let Some(lock) = Lock::try_acquire(path)? {
                return Ok(lock);
            }
            if started.elapsed() >= timeout {
                let message = format!("another process has held this lock for over {timeout:?}");
                return Err(Finding::new(Code::LockTimeout, message).with_path(path).into());
            }
            thread::sleep(RETRY_EVERY);
        }
    }

    /// Whether some process holds another program's lock file. It creates nothing, and shares the lock for an instant.
    pub fn is_held(path: &Path) -> Result<bool> {
        let Some((file, _)) = file::open(path).optional()? else { return Ok(false) };
        let is_free = was_acquired(FileExt::try_lock_shared(&file)).reading(path)?;
        if is_free {
            unlock(&file);
        }
        Ok(!is_free)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(file) = table().files.remove(&self.key) {
            unlock(&file);
        }
    }
}

/// Releases the lock. Closing the file is not enough: a child that is between `vfork` and `exec` shares the descriptor.
fn unlock(file: &File) {
    let _ = FileExt::unlock(file);
}

/// Whether `path` still names `file`. Its last holder may have deleted it between our opening and locking it.
fn is_at(file: &File, path: &Path) -> bool {
    match (file.metadata(), fs::metadata(path)) {
        (Ok(opened), Ok(named)) => file::identity(&opened) == file::identity(&named),
        _ => false,
    }
}

fn table() -> MutexGuard<'static, LockTable> {
    #[cfg(unix)]
    fork::register_handlers();
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
mod fork {
    use std::{
        cell::Cell,
        sync::{
            MutexGuard, PoisonError,
            atomic::{AtomicBool, Ordering},
        },
    };

    use super::{LockTable, TABLE};

    thread_local! {
        /// The table, held across a fork by the thread that forks.
        static GUARD: Cell<Option<MutexGuard<'static, LockTable>>> = const { Cell::new(None) };
    }

    /// A `Once` would hang in a child that was forked while it ran. So racing threads may each register the handlers,
    /// and running one twice does no harm.
    #[allow(unsafe_code)]
    pub(super) fn register_handlers() {
        static REGISTERED: AtomicBool = AtomicBool::new(false);
        if REGISTERED.load(Ordering::Acquire) {
            return;
        }
        // SAFETY: the handlers are plain functions that do not panic, and the child's only closes files and frees
        // memory, which the C library allows by the time that it runs.
        let status = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        REGISTERED.store(status == 0, Ordering::Release);
    }

    extern "C" fn before() {
        let _ = GUARD.try_with(|slot| {
            let guard = slot.take().unwrap_or_else(|| TABLE.lock().unwrap_or_else(PoisonError::into_inner));
            slot.set(Some(guard));
        });
    }

    extern "C" fn in_parent() {
        drop(GUARD.try_with(Cell::take));
    }

    extern "C" fn in_child() {
        if let Ok(Some(mut table)) = GUARD.try_with(Cell::take) {
            table.files.clear();
        }
    }
}

fn was_acquired(attempt: io::Result<()>) -> io::Result<bool> {
    match attempt {
        Err(error) if error.raw_os_error() == fs2::lock_contended_error().raw_os_error() => Ok(false),
        other => other.map(|()| true),
    }
}

/// The bytes that this user may still write on the file system that holds `path`.
pub fn free_space(path: &Path) -> Result<u64> {
    fs2::available_space(path).reading(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_lose_no_increment() {
        let folder = tempfile::tempdir().unwrap();
        let (lock, counter) = (folder.path().join("lock"), folder.path().join("counter"));
        fs::write(&counter, "0").unwrap();
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    for _ in 0..25 {
                        let _lock = Lock::acquire(&lock, Lock::TIMEOUT).unwrap();
                        let count: u32 = fs::read_to_string(&counter).unwrap().parse().unwrap();
                        fs::write(&counter, (count + 1).to_string()).unwrap();
                    }
                });
            }
        });
        assert_eq!(fs::read_to_string(&counter).unwrap(), "200");
    }

    #[test]
    #[cfg(unix)]
    fn a_deleted_file_is_not_the_lock() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let opened = File::create(&path).unwrap();
        assert!(is_at(&opened, &path));
        fs::remove_file(&path).unwrap();
        let _next = Lock::try_acquire(&path).unwrap().unwrap();
        assert!(!is_at(&opened, &path));
    }

    #[test]
    fn a_held_lock_times_out_naming_its_path() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        assert!(!Lock::is_held(&path).unwrap() && !path.exists());
        let held = Lock::try_acquire(&path).unwrap().unwrap();
        assert!(Lock::is_held(&path).unwrap());
        let finding = Lock::acquire(&path, Duration::ZERO).unwrap_err().finding();
        assert_eq!((finding.code, finding.path.as_deref()), (Code::LockTimeout, path.to_str()));
        drop(held);
        assert!(!Lock::is_held(&path).unwrap());
    }
}
