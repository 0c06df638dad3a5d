//! A position in a conversation, from which a later reading goes on.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use threadline_core::{Code, Error, jsonl::Line};
use twox_hash::XxHash3_64;

/// Starts a cursor's text, and changes whenever its meaning does.
const VERSION: &str = "c1";

/// A position in a conversation's events. The default is the start.
///
/// It is saved as an opaque string, and holds no text from the conversation. It stays valid when the transcript grows,
/// moves or is compressed. Use it with the same [`Wanted`](crate::Wanted) as the reading that gave it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cursor {
    pub(crate) consumed: Consumed,
    /// How many events of the last consumed line come after this position.
    pub(crate) pending: usize,
}

/// Identifies the lines that have been read, so that a later reading can tell whether they are still the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Consumed {
    /// The number of lines that are not blank, plus the number of files that were read to their end.
    pub(crate) steps: u64,
    checksum: u64,
}

impl Consumed {
    pub(crate) fn add_line(&mut self, line: Line<'_>) {
        let parts = [self.checksum, line.offset, XxHash3_64::oneshot(line.bytes)].map(u64::to_le_bytes);
        self.checksum = XxHash3_64::oneshot(parts.as_flattened());
        self.steps += 1;
    }

    pub(crate) fn add_end_of_file(&mut self) {
        self.steps += 1;
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{VERSION}-{}-{}-{:016x}", self.consumed.steps, self.pending, self.consumed.checksum)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Cursor, Error> {
        parse(text).ok_or_else(|| Error::new(Code::InvalidArgument, format!("{text:?} is not a cursor")))
    }
}

fn parse(text: &str) -> Option<Cursor> {
    let parts: Vec<&str> = text.split('-').collect();
    let [VERSION, steps, pending, checksum] = parts[..] else { return None };
    let consumed = Consumed { steps: steps.parse().ok()?, checksum: u64::from_str_radix(checksum, 16).ok()? };
    Some(Cursor { consumed, pending: pending.parse().ok()? })
}

impl From<Cursor> for String {
    fn from(cursor: Cursor) -> String {
        cursor.to_string()
    }
}

impl TryFrom<String> for Cursor {
    type Error = Error;

    fn try_from(text: String) -> Result<Cursor, Error> {
        text.parse()
    }
}
