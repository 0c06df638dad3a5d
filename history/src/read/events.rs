//! The stream of events that every store gives.

use std::{fmt, sync::Arc};

use threadline_core::Progress;

use crate::{
    model::{Event, Wanted},
    read::Cursor,
};

/// Says whether the raw JSON of a record may hold text that the caller is looking for.
#[derive(Clone)]
pub struct TextFilter(pub Arc<MayMatch>);

type MayMatch = dyn Fn(&[u8]) -> bool + Send + Sync;

impl fmt::Debug for TextFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TextFilter")
    }
}

/// How a store is asked to read.
#[derive(Clone, Debug)]
pub(crate) struct ReadOptions {
    pub(crate) wanted: Wanted,
    /// Where to go on from. With `None`, the transcript is read as a finished one, and no cursor is kept.
    pub(crate) after: Option<Cursor>,
    /// A record that this refuses need not give its reply or its tool's output.
    pub(crate) text_filter: Option<TextFilter>,
    pub(crate) progress: Progress,
}

/// A store's own way of producing events.
pub(crate) trait EventStream: Iterator<Item = Event> + fmt::Debug + Send + Sync {
    /// The position after the last event that was given, if [`ReadOptions::after`] was set.
    fn cursor(&self) -> Option<Cursor>;
}

/// The events of a conversation or a file, in order, read as they are asked for.
///
/// Whatever cannot be read becomes an [`EventKind::Damage`](crate::EventKind::Damage), and reading goes on.
#[derive(Debug)]
pub struct Events(Box<dyn EventStream>);

impl Events {
    pub(crate) fn new(stream: impl EventStream + 'static) -> Events {
        Events(Box::new(stream))
    }

    /// The position after the last event that was given. It is `None` unless these events come from
    /// [`History::events_after`](crate::History::events_after).
    pub fn cursor(&self) -> Option<Cursor> {
        self.0.cursor()
    }
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        self.0.next()
    }
}
