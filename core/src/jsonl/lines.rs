//! Splitting a source into lines, forward or backward.

use std::{cell::Cell, io, ops::Range};

use memchr::{memchr, memrchr};

use super::{BOM, Source};

/// The longest line that is read. A longer one is measured and skipped, and never held in memory.
pub const MAX_LINE: u64 = 128 << 20;
/// The first read. Each later one doubles, so a reader that stops early has read little.
const FIRST_READ: usize = 8 << 10;
/// Reads stop doubling here, where a block still fits the processor's cache.
const LARGEST_READ: usize = 128 << 10;
/// A line that outgrows this is measured in pieces before it is loaded.
const LONG_LINE: usize = 2 << 20;

/// One line that is not blank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    /// Its bytes, without a byte-order mark or the whitespace around them. Empty if it is over [`MAX_LINE`].
    pub bytes: &'a [u8],
    /// Where the line starts.
    pub offset: u64,
    /// Its number, from 1. It is 0 when reading backward, where it cannot be known.
    pub number: u64,
    /// Whether a newline ends it. If none does, its writer may not have finished.
    pub terminated: bool,
}

/// The part of `buffer[line]` that matters, unless the line is blank.
fn significant(buffer: &[u8], line: Range<usize>) -> Option<Range<usize>> {
    let raw = &buffer[line.clone()];
    let rest = raw.strip_prefix(BOM).unwrap_or(raw).trim_ascii_start();
    let (start, bytes) = (line.end - rest.len(), rest.trim_ascii_end());
    (!bytes.is_empty()).then(|| start..start + bytes.len())
}

/// A buffer that goes back to its thread when done: fresh pages would cost more than reading a small file.
#[derive(Debug)]
struct Buffer(Vec<u8>);

thread_local!(static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

impl Buffer {
    fn new() -> Buffer {
        Buffer(SPARE.take())
    }

    fn grow_to(&mut self, len: usize) {
        if self.0.len() < len {
            self.0.resize(len, 0);
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.0.capacity() <= LONG_LINE {
            let _ = SPARE.try_with(|spare| spare.set(std::mem::take(&mut self.0)));
        }
    }
}

/// Reads the lines of a byte range in order.
#[derive(Debug)]
pub struct Lines {
    buffer: Buffer,
    /// The bytes of `buffer` that were read but not yet given out, and how far they are known to hold no newline.
    unread: Range<usize>,
    searched: usize,
    /// What is left of the source, starting at `unread.start`.
    range: Range<u64>,
    next_read: usize,
    number: u64,
    /// The offset and number just after the last newline.
    boundary: (u64, u64),
    /// The longest line that is loaded.
    max_line: u64,
}

impl Lines {
    /// Reads `range`, which starts at the start of a line. It may reach past the end of the source.
    pub fn new(range: Range<u64>) -> Lines {
        Lines::after(range, 0)
    }

    /// Like [`new`](Lines::new), when `lines` lines come before the range.
    pub fn after(range: Range<u64>, lines: u64) -> Lines {
        let boundary = (range.start, lines);
        Lines {
            buffer: Buffer::new(),
            unread: 0..0,
            searched: 0,
            range,
            next_read: FIRST_READ,
            number: lines,
            boundary,
            max_line: MAX_LINE,
        }
    }

    /// Treats a line of more than about 2 MiB like one over [`MAX_LINE`], for a reader that seeks only short records.
    #[must_use]
    pub fn without_long_lines(self) -> Lines {
        Lines { max_line: LONG_LINE as u64, ..self }
    }

    /// Where a later reader would take up: the offset after the last newline, and the lines before it.
    pub fn boundary(&self) -> (u64, u64) {
        self.boundary
    }

    /// The next line that is not blank.
    pub fn next(&mut self, source: &mut dyn Source) -> io::Result<Option<Line<'_>>> {
        loop {
            let (start, offset) = (self.unread.start, self.range.start);
            let newline = memchr(b'\n', &self.buffer.0[self.searched..self.unread.end]).map(|at| self.searched + at);
            let (kept, terminated) = if let Some(end) = newline {
                self.unread.start = end + 1;
                self.pass((end - start) as u64, true);
                (significant(&self.buffer.0, start..end), true)
            } else if self.unread.len() >= LONG_LINE {
                self.long_line(source)?
            } else if self.refill(source)? {
                continue;
            } else if self.unread.is_empty() {
                return Ok(None);
            } else {
                let line = std::mem::take(&mut self.unread);
                self.pass(line.len() as u64, false);
                (significant(&self.buffer.0, line), false)
            };
            if let Some(kept) = kept {
                return Ok(Some(Line { bytes: &self.buffer.0[kept], offset, number: self.number, terminated }));
            }
        }
    }

    /// Moves past a line of `len` bytes. One without a newline is the last, even if the source has since grown.
    fn pass(&mut self, len: u64, terminated: bool) {
        self.searched = self.unread.start;
        self.number += 1;
        self.range.start += len + u64::from(terminated);
        if terminated {
            self.boundary = (self.range.start, self.number);
        } else {
            self.range.end = self.range.start;
        }
    }

    fn refill(&mut self, source: &mut dyn Source) -> io::Result<bool> {
        let held = self.unread.len();
        let offset = self.range.start + held as u64;
        let wanted = self.range.end.saturating_sub(offset).min(self.next_read as u64) as usize;
        self.next_read = (self.next_read * 2).min(LARGEST_READ);
        if self.unread.start > 0 {
            self.buffer.0.copy_within(self.unread.clone(), 0);
        }
        self.buffer.grow_to(held + wanted);
        let read = source.fill_at(&mut self.buffer.0[held..held + wanted], offset)?;
        (self.unread, self.searched) = (0..held + read, held);
        Ok(read > 0)
    }

    /// Finds the end of a long line piece by piece, and loads it only if it is within the limit.
    fn long_line(&mut self, source: &mut dyn Source) -> io::Result<(Option<Range<usize>>, bool)> {
        let offset = self.range.start;
        let mut len = 0;
        let terminated = loop {
            let wanted = (self.range.end - offset - len).min(LARGEST_READ as u64) as usize;
            let read = source.fill_at(&mut self.buffer.0[..wanted], offset + len)?;
            let newline = memchr(b'\n', &self.buffer.0[..read]);
            let piece = newline.unwrap_or(read);
            len += piece as u64;
            if piece < LARGEST_READ {
                break newline.is_some();
            }
        };
        self.unread = 0..0;
        self.pass(len, terminated);
        if len > self.max_line {
            return Ok((Some(0..0), terminated));
        }
        self.buffer.0.reserve_exact((len as usize).saturating_sub(self.buffer.0.len()));
        self.buffer.grow_to(len as usize);
        let read = source.fill_at(&mut self.buffer.0[..len as usize], offset)?;
        Ok((significant(&self.buffer.0, 0..read), terminated))
    }
}

/// Reads the lines of a byte range from last to first, holding no more than one line and one read.
#[derive(Debug)]
pub struct LinesBack {
    buffer: Buffer,
    /// `buffer[..unread]` is the source from `range.end` on, and `buffer[..unsearched]` may hold a newline.
    unread: usize,
    unsearched: usize,
    /// What has not been read yet.
    range: Range<u64>,
    next_read: usize,
    terminated: bool,
}

impl LinesBack {
    /// Reads the window `range`. A line that starts before it is left out, unless it starts the source.
    pub fn new(range: Range<u64>) -> LinesBack {
        // The byte before the window says whether a line starts exactly at its edge.
        let range = range.start.saturating_sub(1)..range.end;
        LinesBack { buffer: Buffer::new(), unread: 0, unsearched: 0, range, next_read: FIRST_READ, terminated: false }
    }

    /// The previous line that is not blank, unless that would mean reading further back than `floor`.
    pub fn next(&mut self, source: &mut dyn Source, floor: u64) -> io::Result<Option<Line<'_>>> {
        loop {
            let start = match memrchr(b'\n', &self.buffer.0[..self.unsearched]) {
                Some(newline) => newline + 1,
                None if self.range.end == 0 && self.unread > 0 => 0,
                None if self.refill(source, floor)? => continue,
                None => return Ok(None),
            };
            let (line, terminated) = (start..self.unread, std::mem::replace(&mut self.terminated, true));
            self.unread = start.saturating_sub(1);
            self.unsearched = self.unread;
            if let Some(kept) = significant(&self.buffer.0, line) {
                let offset = self.range.end + start as u64;
                return Ok(Some(Line { bytes: &self.buffer.0[kept], offset, number: 0, terminated }));
            }
        }
    }

    fn refill(&mut self, source: &mut dyn Source, floor: u64) -> io::Result<bool> {
        self.unsearched = 0;
        let available = self.range.end.saturating_sub(self.range.start.max(floor));
        // Reading at least as much again keeps the copying of a long line linear.
        let wanted = available.min(self.next_read.max(self.unread) as u64) as usize;
        if wanted == 0 {
            return Ok(false);
        }
        self.next_read = (self.next_read * 2).min(LARGEST_READ);
        self.buffer.grow_to(wanted + self.unread);
        self.buffer.0.copy_within(..self.unread, wanted);
        self.range.end -= wanted as u64;
        let read = source.fill_at(&mut self.buffer.0[..wanted], self.range.end)?;
        // If the source has shrunk, what was held no longer follows what was just read.
        self.unread = if read < wanted { read } else { wanted + self.unread };
        self.unsearched = read;
        Ok(true)
    }
}
