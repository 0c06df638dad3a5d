//! Remembering what was read, without ever being stale.

use std::{
    hash::Hash,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use foldhash::HashMap;
use threadline_core::{
    IoContext, Result,
    file::Stamp,
    jsonl::{Lines, Source},
};

use crate::{
    Event, EventKind, Input, Wanted,
    reader::{Format, Reader},
    sink::Sink,
};

/// Past this many entries, which only years of deleted files could reach, everything is forgotten and read again.
const MAX_ENTRIES: usize = 500_000;
/// How many bytes at each end of what was read must be unchanged for growth to count as an append.
const ANCHOR: usize = 128;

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
    /// `suffices` can turn down a remembered value. `read` is given the earlier value if the file has only grown.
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
}

/// A fold as it stood at a line's end, from which it can go on when the file has grown.
#[derive(Clone, Debug)]
pub(crate) struct Bookmark<F> {
    fold: F,
    format: Box<dyn Format>,
    offset: u64,
    lines: u64,
    anchors: Vec<u8>,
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
    let (mut fold, mut lines) = match bookmark {
        Some(mark) if anchors(&mut reader.input, mark.offset)? == mark.anchors => {
            reader.format = mark.format.clone();
            (mark.fold.clone(), Lines::after(mark.offset..end, mark.lines))
        }
        _ => (F::default(), Lines::new(0..end)),
    };
    // A last line without a newline may be unfinished, so a later pass must read it again.
    let mut before_last_line = None;
    while let Some(line) = reader.next(&mut lines)? {
        if !line.terminated {
            before_last_line = Some((fold.clone(), reader.format.clone()));
        }
        reader.parse(line, fold.wanted());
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
    let anchors = anchors(&mut reader.input, offset)?;
    Ok(Pass::Whole(fold, Some(Bookmark { fold: kept, format, offset, lines, anchors })))
}

fn anchors(input: &mut Input, offset: u64) -> Result<Vec<u8>> {
    let len = offset.min(ANCHOR as u64);
    let mut both = vec![0; 2 * len as usize];
    let (first, last) = both.split_at_mut(len as usize);
    input.fill_at(first, 0).and_then(|_| input.fill_at(last, offset - len)).reading(&input.path)?;
    Ok(both)
}
