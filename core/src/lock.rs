//! The one cross-process lock.
//!
//! `File` has methods named like fs2's, so the trait is always called explicitly.

use std::{
    fs::{File, OpenOptions},
    io,
    path::Path,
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

/// An exclusive kernel lock on a file that is never deleted. Dropping it, or a crash, releases it.
#[derive(Debug)]
#[must_use = "the lock is released when this is dropped"]
pub struct Lock(File);

impl Lock {
    /// How long a writer waits for another one by default.
    pub const TIMEOUT: Duration = Duration::from_secs(10);

    /// Takes the lock at `path`, creating the file and its folder privately. `None` means that it is held.
    pub fn try_acquire(path: &Path) -> Result<Option<Lock>> {
        if let Some(folder) = path.parent() {
            durable::create_folder(folder, Access::Private)?;
        }
        let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path).writing(path)?;
        Ok(taken(FileExt::try_lock_exclusive(&file)).writing(path)?.then(|| Lock(file)))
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
        let probe = taken(FileExt::try_lock_shared(&file)).reading(path)?.then(|| Lock(file));
        Ok(probe.is_none())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that is between fork and exec shares the descriptor.
        let _ = FileExt::unlock(&self.0);
    }
}

fn taken(attempt: io::Result<()>) -> io::Result<bool> {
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
    use std::fs;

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
