//! A JSON Lines file being written, and the clock that its records read.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use jiff::{SignedDuration, Timestamp};

use crate::{json::Json, rng::Rng};

const TIME_PER_LINE: SignedDuration = SignedDuration::from_millis(1_337);

pub(crate) struct Transcript {
    file: BufWriter<File>,
    bytes: usize,
    lines: usize,
    now: Timestamp,
}

impl Transcript {
    pub(crate) fn create(path: &Path, start: Timestamp) -> io::Result<Transcript> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        Ok(Transcript { file: BufWriter::with_capacity(1 << 18, File::create(path)?), bytes: 0, lines: 0, now: start })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn lines(&self) -> usize {
        self.lines
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.now
    }

    /// The time as both agents write it.
    pub(crate) fn timestamp(&self) -> String {
        format!("{:.3}", self.now)
    }

    pub(crate) fn line(&mut self, record: Json) -> io::Result<()> {
        self.write(record.as_bytes())?;
        self.lines += 1;
        self.now += TIME_PER_LINE;
        self.write(b"\n")
    }

    /// Leaves what a crash would: a cut record or a run of NULs, to which the next line is glued.
    ///
    /// Both agents start a turn with bookkeeping, so damage between turns changes no count, even for a reader that
    /// drops the whole line.
    pub(crate) fn damage(&mut self, rng: &mut Rng) -> io::Result<()> {
        if rng.one_in(4) {
            self.write(&[0; 512])
        } else {
            self.write(format!(r#"{{"timestamp":"{}","ty"#, self.timestamp()).as_bytes())
        }
    }

    /// Writes out the rest, and dates the file like its last record.
    pub(crate) fn finish(&mut self) -> io::Result<()> {
        self.file.flush()?;
        self.file.get_ref().set_modified(UNIX_EPOCH + Duration::from_millis(self.now.as_millisecond() as u64))
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.bytes += bytes.len();
        self.file.write_all(bytes)
    }
}
