//! The cost of only reading some files, on all cores.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    num::NonZero,
    panic,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// Files are cut into pieces of this size, so that one large file is shared among the cores too.
const PIECE: usize = 4 << 20;
const BUFFER: usize = 128 << 10;

/// Each piece's file and offset.
pub(crate) fn pieces(paths: &[PathBuf]) -> io::Result<Vec<(&Path, u64)>> {
    let mut pieces = Vec::new();
    for path in paths {
        pieces.extend((0..path.metadata()?.len()).step_by(PIECE).map(|offset| (path.as_path(), offset)));
    }
    Ok(pieces)
}

/// Returns the number of bytes read.
pub(crate) fn read(pieces: &[(&Path, u64)]) -> io::Result<usize> {
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut buffer, mut bytes) = (vec![0; BUFFER], 0);
        while let Some(&(path, offset)) = pieces.get(next.fetch_add(1, Ordering::Relaxed)) {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(offset))?;
            let mut piece = file.take(PIECE as u64);
            while let count @ 1.. = piece.read(&mut buffer)? {
                bytes += count;
            }
        }
        Ok(bytes)
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))).sum()
    })
}
