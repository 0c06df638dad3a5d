//! Bounded reading of JSON Lines that another program may be writing, and may have damaged.
//!
//! [`Lines`] goes forward through a [`Source`] and [`LinesBack`] backward from its end, both in reads that start
//! small and grow. [`records`] picks a line's fields in one pass and salvages what it can from a damaged one, and
//! [`Json`] leaves each field undecoded until it is wanted.
//!
//! ```
//! use threadline_core::{json_object, jsonl::{self, Lines}, text};
//!
//! json_object! { struct Record<'a> { "n" => number } }
//!
//! let mut source = &b"{\"n\":1}\r\n{\"n\":2,\"cu{\"n\":3}\n"[..];
//! let (mut lines, mut found) = (Lines::new(0..u64::MAX), Vec::new());
//! while let Some(line) = lines.next(&mut source)? {
//!     jsonl::records(&text::lossy(line.bytes), |record: &Record, _, _| found.extend(record.number.number()));
//! }
//! assert_eq!(found, [1, 3]);
//! # Ok::<(), std::io::Error>(())
//! ```

mod fields;
mod lines;
mod salvage;
mod scanner;
mod value;

use std::{fs::File, io};

pub use fields::{FromJson, Object, TextOrList};
pub use lines::{Line, Lines, LinesBack, MAX_LINE};
pub use salvage::{Damage, Integrity, records};
pub use scanner::{MAX_DEPTH, Malformed, Scanner};
pub use value::Json;

/// The byte-order mark that Windows editors put first.
pub const BOM: &[u8] = b"\xef\xbb\xbf";

/// Bytes that can be read from any offset. They may grow or shrink between reads.
pub trait Source {
    /// Reads some bytes at `offset`; 0 means the end.
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Fills `buffer` as far as the source goes, and returns how far that is.
    fn fill_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.read_at(&mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }
}

impl Source for File {
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_at(self, buffer, offset);
        #[cfg(windows)]
        return std::os::windows::fs::FileExt::seek_read(self, buffer, offset);
    }
}

impl Source for &[u8] {
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..)).unwrap_or_default();
        io::Read::read(&mut rest, buffer)
    }
}
