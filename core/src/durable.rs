//! The one way that Threadline writes a file.

use std::{
    fs::{self, DirBuilder},
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::{IoContext, Optional, Result, file};

const TEMPORARY_PREFIX: &str = ".threadline-tmp-";

/// Who may read a new file or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Whoever the umask allows. A file that is replaced keeps its permissions.
    Usual,
    /// The user alone. On Windows the profile's access list decides.
    Private,
}

/// Replaces the file at `path` with `content`, or creates it.
///
/// A reader, or a crash at any moment, finds the whole old content or the whole new one. After `Ok`, the content
/// and the name have both been synced. An error before the rename leaves the old file and nothing else; a crash
/// can leave a temporary file, which [`litter`] finds.
pub fn replace(path: &Path, content: &[u8], access: Access) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let write = || {
        let kept = fs::metadata(path).ok().filter(|_| access == Access::Usual).map(|old| old.permissions());
        let mut builder = tempfile::Builder::new();
        builder.prefix(TEMPORARY_PREFIX);
        // Temporary files start private. The umask narrows this mode, as for any new file.
        #[cfg(unix)]
        if access == Access::Usual && kept.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let mut temporary = builder.tempfile_in(folder)?;
        temporary.as_file_mut().write_all(content)?;
        if let Some(permissions) = kept {
            temporary.as_file().set_permissions(permissions)?;
        }
        temporary.as_file().sync_all()?;
        temporary.persist(path)?;
        sync_folder(folder)
    };
    write().writing(path)
}

/// Creates `folder` and any missing parents, syncing each new name.
pub fn create_folder(folder: &Path, access: Access) -> Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    let Some(parent) = folder.parent() else { return Ok(()) };
    create_folder(parent, access)?;
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, if access == Access::Private { 0o700 } else { 0o777 });
    builder.create(folder).and_then(|()| sync_folder(parent)).writing(folder)
}

/// The temporary files in `folder` that [`replace`] made: a crash left them, unless a write is under way.
pub fn litter(folder: &Path) -> Vec<PathBuf> {
    let entries = file::entries(folder, &mut Vec::new()).into_iter();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX))
        .map(|e| e.path())
        .collect()
}

/// Removes [`litter`]. The caller holds the lock that every writer of `folder` takes.
pub fn sweep(folder: &Path) -> Result<()> {
    litter(folder).iter().try_for_each(|path| remove(path).map(drop))
}

/// Removes a file, and says whether it was there.
pub fn remove(path: &Path) -> Result<bool> {
    if fs::symlink_metadata(path).reading(path).optional()?.is_none() {
        return Ok(false);
    }
    fs::remove_file(path).writing(path)?;
    if let Some(folder) = path.parent() {
        sync_folder(folder).writing(path)?;
    }
    Ok(true)
}

/// Syncs the names in `folder`. It does nothing on Windows, which cannot open a folder so and journals its names.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_replaced_file_keeps_its_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
        replace(&path, b"new", Access::Usual).unwrap();
        assert_eq!((fs::read(&path).unwrap(), mode(&path)), (b"new".to_vec(), 0o640));
    }

    #[test]
    fn private_files_and_folders_are_the_users_alone() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("a/b");
        create_folder(&folder, Access::Private).unwrap();
        replace(&folder.join("file"), b"", Access::Private).unwrap();
        assert_eq!([mode(&root.path().join("a")), mode(&folder), mode(&folder.join("file"))], [0o700, 0o700, 0o600]);
    }

    #[test]
    fn a_failed_write_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("occupied");
        fs::create_dir(&path).unwrap();
        assert_eq!(replace(&path, b"new", Access::Usual).unwrap_err().code(), crate::Code::IsADirectory);
        assert_eq!(litter(folder.path()), Vec::<PathBuf>::new());
    }
}
