//! Remembering what was read, without ever being stale.

use std::{
    hash::Hash,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use foldhash::HashMap;
use threadline_core::{
    Result,
    file::Stamp,
    jsonl::{Line, Lines},
};

use crate::{
    Event, EventKind, Wanted,
    reader::{DamageCount, Format, Reader, stable_hash},
    sink::Sink,
};

/// Past this many entries, which only years of deleted files could reach, everything is forgotten and read again.
const MAX_ENTRIES: usize = 500_000;

/// Values derived from files, each good for as long as its file's stamp stays the same.
#[derive(Debug)]
pub(crate) struct Memory<T, K = ()>(Mutex<HashMap<(PathBuf, K), Entry<T>>>);

#[derive(Debug)]
struct Entry<T> {
    stamp: Stamp,
    /// A file that was read within an instant of a write could change again and keep its stamp.
    settled: bool,
    value: Arc<T>,
}

impl<T, K> Default for Memory<T, K> {
    fn default() -> Self {
        Memory(Mutex::default())
    }
}

impl<T, K: Hash + Eq> Memory<T, K> {
    /// The value for the regular file at `path`, remembered or read.
    ///
    /// `suffices` can turn down a remembered value. `read` is given the earlier value if the file has grown.
    pub(crate) fn get(
        &self,
        path: &Path,
        key: K,
        suffices: impl FnOnce(&T) -> bool,
        read: impl FnOnce(Option<&T>) -> Result<T>,
    ) -> Result<Arc<T>> {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (stamp, key) = (Stamp::of(path)?, (path.to_owned(), key));
        let earlier = match entries().get(&key) {
            Some(entry) if entry.stamp == stamp && entry.settled && suffices(&entry.value) => {
                return Ok(entry.value.clone());
            }
            entry => entry.filter(|entry| stamp.grew_from(&entry.stamp)).map(|entry| entry.value.clone()),
        };
        let settled = stamp.is_settled();
        let value = Arc::new(read(earlier.as_deref())?);
        let mut entries = entries();
        if entries.len() >= MAX_ENTRIES {
            entries.clear();
        }
        entries.insert(key, Entry { stamp, settled, value: value.clone() });
        Ok(value)
    }
}

/// A summary that is built one event at a time.
pub(crate) trait Fold: Clone + Default {
    /// What it needs next.
    fn wanted(&self) -> Wanted;
    fn apply(&mut self, event: Event);
    /// Whether it needs a finding for each damaged line. If not, [`count_damage`](Fold::count_damage) is called.
    fn wants_findings(&self) -> bool {
        true
    }
    fn count_damage(&mut self, _: DamageCount) {}
}

/// Adds the events of `line` to `reader.events`, and its damage in the form that `fold` asks for.
pub(crate) fn parse_for(fold: &mut impl Fold, reader: &mut Reader, line: Line<'_>, wanted: Wanted) {
    if fold.wants_findings() {
        reader.parse(line, wanted);
    } else {
        fold.count_damage(reader.parse_records(line, wanted));
    }
}

/// A fold as it stood at a line's end, from which it can go on when the file has grown.
#[derive(Clone, Debug)]
pub(crate) struct Bookmark<F> {
    fold: F,
    format: Box<dyn Format>,
    offset: u64,
    lines: u64,
    /// The checksum of the lines before `offset`, as they were when they were folded.
    checksum: u64,
}

impl<F> Bookmark<F> {
    /// Whether the file still starts with the lines that were folded. A file that grew may also have been edited.
    fn holds(&self, reader: &mut Reader) -> Result<bool> {
        let mut lines = Lines::new(0..self.offset);
        let mut checksum = 0;
        while let Some(line) = reader.next(&mut lines)? {
            checksum = add_to_checksum(checksum, line);
        }
        Ok(checksum == self.checksum && lines.boundary() == (self.offset, self.lines))
    }
}

fn add_to_checksum(checksum: u64, line: Line<'_>) -> u64 {
    stable_hash((checksum, line.offset, line.bytes))
}

/// How a forward pass ended.
pub(crate) enum Pass<F> {
    /// It read to the end, and can be taken up again unless the file is compressed.
    Whole(F, Option<Bookmark<F>>),
    /// It was told to stop, at this offset.
    Stopped(F, u64),
}

/// Folds the events of `reader` up to `end`, or until `enough` says so, going on from `bookmark` if it still holds.
pub(crate) fn fold_forward<F: Fold>(
    reader: &mut Reader,
    end: u64,
    bookmark: Option<&Bookmark<F>>,
    enough: impl Fn(&F) -> bool,
) -> Result<Pass<F>> {
    let (mut fold, mut lines, mut checksum) = match bookmark {
        Some(mark) if mark.holds(reader)? => {
            reader.format = mark.format.clone();
            (mark.fold.clone(), Lines::after(mark.offset..end, mark.lines), mark.checksum)
        }
        _ => (F::default(), Lines::new(0..end), 0),
    };
    // A last line without a newline may be unfinished, so a later pass must read it again.
    let mut before_last_line = None;
    while let Some(line) = reader.next(&mut lines)? {
        if line.terminated {
            checksum = add_to_checksum(checksum, line);
        } else {
            before_last_line = Some((fold.clone(), reader.format.clone()));
        }
        let wanted = fold.wanted();
        parse_for(&mut fold, reader, line, wanted);
        reader.events.drain(..).for_each(|event| fold.apply(event));
        if before_last_line.is_none() && lines.boundary().0 < end && enough(&fold) {
            return Ok(Pass::Stopped(fold, lines.boundary().0));
        }
    }
    let (offset, lines) = lines.boundary();
    if let Some(fault) = reader.input.fault() {
        Sink::new(fold.wanted(), &reader.input.path, &mut reader.events).push(EventKind::Damage(Box::new(fault)));
        reader.events.drain(..).for_each(|event| fold.apply(event));
    }
    if reader.input.is_compressed() {
        return Ok(Pass::Whole(fold, None));
    }
    let (kept, format) = before_last_line.unwrap_or_else(|| (fold.clone(), reader.format.clone()));
    Ok(Pass::Whole(fold, Some(Bookmark { fold: kept, format, offset, lines, checksum })))
}
