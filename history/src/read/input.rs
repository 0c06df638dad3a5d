//! A transcript's bytes, plain or compressed.

use std::{
    fmt,
    fs::File,
    io::{self, BufReader, Read},
    path::Path,
    sync::Arc,
};

use threadline_core::{
    Code, Finding, IoContext, Progress, Result,
    file::{self, Stamp},
    jsonl::Source,
};

/// A compressed file may expand to this much, plus [`MAX_RATIO`] times its own size. Real ones expand 5 to 20 times.
const EXPANSION_ALLOWANCE: u64 = 256 << 20;
const MAX_RATIO: u64 = 200;
/// How much of what was last decompressed stays at hand, so that a short file or a tail is decompressed only once.
const RETAINED: usize = 2 << 20;
const STEP: u64 = 128 << 10;

/// An open transcript, decompressed if its name ends in `.zst`.
#[derive(Debug)]
pub struct Input {
    pub(crate) path: Arc<Path>,
    pub(crate) stamp: Stamp,
    bytes: Bytes,
    progress: Progress,
}

#[derive(Debug)]
enum Bytes {
    Plain(File),
    Compressed(Compressed),
}

impl Input {
    pub(crate) fn open(path: &Path, progress: &Progress) -> Result<Input> {
        Stamp::of(path)?;
        Input::open_stamped(path, progress)
    }

    /// For a path that was just seen to be a regular file.
    pub(crate) fn open_stamped(path: &Path, progress: &Progress) -> Result<Input> {
        progress.check()?;
        let (file, stamp) = file::open_stamped(path)?;
        let bytes = if path.extension().is_some_and(|extension| extension == "zst") {
            let limit = stamp.len.saturating_mul(MAX_RATIO).saturating_add(EXPANSION_ALLOWANCE);
            Bytes::Compressed(Compressed { file, limit, decodings: Vec::new(), end: None, fault: None })
        } else {
            Bytes::Plain(file)
        };
        Ok(Input { path: path.into(), stamp, bytes, progress: progress.clone() })
    }

    /// Where to stop reading: a plain file's length when it was opened, so that later appends wait for the next read.
    pub fn end(&self) -> u64 {
        if self.is_compressed() { u64::MAX } else { self.stamp.len }
    }

    /// Its size on disk when it was opened.
    pub fn size(&self) -> u64 {
        self.stamp.len
    }

    /// The length of its content, which for a compressed file takes a pass over it.
    pub(crate) fn len(&mut self) -> Result<u64> {
        let mut offset = 0;
        while let Bytes::Compressed(compressed) = &self.bytes {
            if let Some(end) = compressed.end {
                return Ok(end);
            }
            self.read_at(&mut [0], offset).reading(&self.path)?;
            offset += STEP;
        }
        Ok(self.stamp.len)
    }

    pub(crate) fn is_compressed(&self) -> bool {
        matches!(self.bytes, Bytes::Compressed(_))
    }

    /// Why the content ended early, if it did.
    pub fn fault(&self) -> Option<Finding> {
        let Bytes::Compressed(compressed) = &self.bytes else { return None };
        Some(compressed.fault.clone()?.with_path(&self.path).with_offset(compressed.end?))
    }
}

impl Source for Input {
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.progress.check().map_err(io::Error::other)?;
        let read = match &mut self.bytes {
            Bytes::Plain(file) => file.read_at(buffer, offset)?,
            Bytes::Compressed(compressed) => compressed.read_at(buffer, offset)?,
        };
        self.progress.advance(read as u64);
        Ok(read)
    }
}

/// Random access to a stream that only goes forward.
///
/// A reader measures a long line and then comes back for it. Two decoders, one behind the other, keep that linear.
#[derive(Debug)]
struct Compressed {
    file: File,
    limit: u64,
    decodings: Vec<Decoding>,
    end: Option<u64>,
    fault: Option<Finding>,
}

struct Decoding {
    decoder: zstd::Decoder<'static, BufReader<Positioned>>,
    /// The offset of `held`.
    start: u64,
    held: Vec<u8>,
}

impl fmt::Debug for Decoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Decoding({})", self.start)
    }
}

/// A file with a position of its own, since cloned handles share theirs.
struct Positioned(File, u64);

impl Read for Positioned {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(buffer, self.1).inspect(|read| self.1 += *read as u64)
    }
}

impl Source for Compressed {
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.decodings.sort_by_key(|decoding| decoding.start);
        let index = match self.decodings.iter().rposition(|decoding| decoding.start <= offset) {
            Some(index) => index,
            None => {
                self.decodings.drain(..self.decodings.len().saturating_sub(1));
                let decoder = zstd::Decoder::new(Positioned(self.file.try_clone()?, 0))?;
                self.decodings.insert(0, Decoding { decoder, start: 0, held: Vec::new() });
                0
            }
        };
        let decoding = &mut self.decodings[index];
        while decoding.end() <= offset && self.end.is_none_or(|end| decoding.end() < end) {
            if decoding.held.len() >= 2 * RETAINED {
                decoding.held.drain(..RETAINED);
                decoding.start += RETAINED as u64;
            }
            match (&mut decoding.decoder).take(STEP).read_to_end(&mut decoding.held) {
                Ok(_) if decoding.end() > self.limit => {
                    let message = format!("it expands to more than {} MiB; the rest was not read", self.limit >> 20);
                    self.fault = Some(Finding::new(Code::TooLarge, message));
                }
                Ok(read) if read as u64 == STEP => continue,
                Ok(_) => {}
                Err(error) => self.fault = Some(Finding::new(Code::Damaged, format!("cannot decompress: {error}"))),
            }
            self.end = Some(decoding.end());
        }
        decoding.held.as_slice().read_at(buffer, offset - decoding.start)
    }
}

impl Decoding {
    fn end(&self) -> u64 {
        self.start + self.held.len() as u64
    }
}
