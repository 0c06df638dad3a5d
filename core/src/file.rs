//! Opening and examining files that belong to someone else.

use std::{
    fs::{self, DirEntry, File, Metadata, OpenOptions},
    io::Read,
    path::Path,
    time::{Duration, SystemTime},
};

use crate::{Code, Finding, IoContext, Optional, Result};

/// What a file looked like, so that a change can be noticed without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// The length in bytes.
    pub len: u64,
    /// When its content last changed, by its own account.
    pub modified: SystemTime,
    /// When anything about it last changed. Unlike `modified`, this cannot be set back on Unix.
    changed: SystemTime,
    identity: (u64, u64),
}

impl Stamp {
    /// Two writes this close together can leave one time on a file, as clocks for file times tick coarsely.
    const TICK: Duration = Duration::from_millis(20);

    /// Stamps the regular file at `path`, following links. Anything else is an error.
    pub fn of(path: &Path) -> Result<Stamp> {
        Stamp::new(path, &fs::metadata(path).reading(path)?)
    }

    fn new(path: &Path, metadata: &Metadata) -> Result<Stamp> {
        if metadata.is_dir() {
            return Err(Finding::new(Code::IsADirectory, "a directory, not a file").with_path(path).into());
        }
        if !metadata.is_file() {
            return Err(Finding::new(Code::NotAFile, "not a regular file").with_path(path).into());
        }
        let modified = metadata.modified().reading(path)?;
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            let since = Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32);
            SystemTime::UNIX_EPOCH + since
        };
        #[cfg(windows)]
        let changed = modified;
        Ok(Stamp { len: metadata.len(), modified, changed, identity: identity(metadata) })
    }

    /// Whether this is the file of `earlier`, only longer.
    pub fn grew_from(&self, earlier: &Stamp) -> bool {
        self.identity == earlier.identity && self.len > earlier.len
    }

    /// Whether the last change is old enough that any further one will give another stamp.
    pub fn is_stable(&self) -> bool {
        self.changed.elapsed().map_or(true, |age| age > Stamp::TICK)
    }
}

/// What stays the same for as long as a file or folder does, under whatever name.
pub(crate) fn identity(metadata: &Metadata) -> (u64, u64) {
    #[cfg(unix)]
    return (std::os::unix::fs::MetadataExt::dev(metadata), std::os::unix::fs::MetadataExt::ino(metadata));
    #[cfg(windows)]
    return (0, std::os::windows::fs::MetadataExt::creation_time(metadata));
}

/// Opens a regular file for reading. A FIFO or device is refused without being opened.
pub fn open(path: &Path) -> Result<(File, Stamp)> {
    Stamp::of(path)?;
    open_stamped(path)
}

/// Like [`open`], for a caller that has just taken the path's [`Stamp`] and so knows that it is a regular file.
pub fn open_stamped(path: &Path) -> Result<(File, Stamp)> {
    let mut options = OpenOptions::new();
    options.read(true);
    // Should a FIFO take the file's place meanwhile, the open must not wait for a writer.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    let file = options.open(path).reading(path)?;
    let stamp = Stamp::new(path, &file.metadata().reading(path)?)?;
    Ok((file, stamp))
}

/// Reads a whole regular file. One of more than `limit` bytes is refused with [`Code::TooLarge`].
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let (file, stamp) = open(path)?;
    let mut bytes = Vec::new();
    if stamp.len <= limit {
        bytes.reserve(stamp.len as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes).reading(path)?;
    }
    if stamp.len.max(bytes.len() as u64) > limit {
        let message = format!("larger than the limit of {} MiB", limit >> 20);
        return Err(Finding::new(Code::TooLarge, message).with_path(path).into());
    }
    Ok(bytes)
}

/// The entries of a folder. An absent one has none; an unreadable one has none and adds a finding.
pub fn entries(folder: &Path, findings: &mut Vec<Finding>) -> Vec<DirEntry> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect).reading(folder).optional();
    listed.map_err(|error| findings.push(error.warning())).ok().flatten().unwrap_or_default()
}

/// Whether an entry is a folder, or a link to one.
pub fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()))
}

/// Whether this process may create files in `folder`. Nothing is written to find out.
pub fn is_writable(folder: &Path) -> bool {
    #[cfg(unix)]
    return rustix::fs::access(folder, rustix::fs::Access::WRITE_OK | rustix::fs::Access::EXEC_OK).is_ok();
    // Windows ignores a folder's read-only attribute, and only a write would test its access list.
    #[cfg(windows)]
    return folder.is_dir();
}
