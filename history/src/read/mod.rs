//! From bytes to events: plain and compressed input, the forward loop, cursors, windows and the cache.

mod cache;
mod cursor;
mod digest;
mod errors;
mod events;
mod fold;
mod forward;
mod input;
mod line_events;
pub(crate) mod probe;
mod reader;
mod sink;

pub(crate) use self::{
    cache::FileCache,
    cursor::Consumed,
    digest::{Digest, Extent, FileScan, MAX_WINDOW, NameRecord, ScanCache, ScanOptions, title_window},
    errors::{has_vanished, ok_or_report},
    events::{EventStream, ReadOptions},
    fold::{Fold, FoldCheckpoint, Folded, fold_forward},
    forward::{ForwardPass, Step},
    line_events::{FilePart, line_events},
    reader::{DamageCount, DamageReport, Format, Reader, describe, parse_time},
    sink::{Actor, MAX_LINE_EVENTS, Position, Sink},
};
pub use self::{
    cursor::Cursor,
    events::{Events, TextFilter},
    input::Input,
};
