//! Finding a conversation's name between the windows of a large transcript, by a byte search.

use std::ops::Range;

use memchr::memmem::Finder;
use threadline_core::{Code, Finding, Result, jsonl::Lines};

use super::Digest;
use crate::{
    model::{EventKind, Title, Wanted, is_before},
    read::{DamageReport, Fold, Reader},
};

/// How much of a file is searched for a name.
const MAX_SEARCH: u64 = 256 << 20;
/// How much is searched where a version is not expected to have left a name.
const PROBE: u64 = 1 << 20;

/// The record with which a format names a conversation.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct NameRecord {
    /// Its type, with the quotes. Quotes inside a string are escaped, so text that mentions the type does not match.
    pub(crate) quoted_type: &'static str,
    /// From this version on, a name is repeated near the end of the file or is kept in another file.
    pub(crate) unneeded_from: &'static [u32],
}

impl NameRecord {
    /// Gives `digest` the last name in `range`, which runs from the start of a line to the end of the file.
    pub(super) fn search(&self, digest: &mut Digest, reader: &mut Reader, range: Range<u64>) -> Result<()> {
        let finder = Finder::new(self.quoted_type);
        let is_old = is_before(digest.first_version.as_deref().unwrap_or_default(), self.unneeded_from);
        if !is_old && digest.named.is_none() && !is_at_either_end(&finder, reader, &range)? {
            return Ok(());
        }
        let end = range.end.min(MAX_SEARCH);
        let mut lines = Lines::new(range.start..end).without_long_lines();
        while let Some(line) = reader.next(&mut lines)? {
            if finder.find(line.bytes).is_some() {
                reader.parse(line, Wanted::TITLES, DamageReport::CountOnly);
                let names =
                    reader.events.drain(..).filter(|event| matches!(event.kind, EventKind::Title(Title::Named(_))));
                names.for_each(|event| digest.apply(event));
            }
        }
        if end < range.end {
            let message = format!("only its first {} MiB were searched for a name, so it may have another", end >> 20);
            digest.findings.push(Finding::new(Code::WindowExhausted, message).with_path(&reader.input.path));
        }
        Ok(())
    }
}

/// Whether `finder` matches within [`PROBE`] bytes of the start or the end of `range`.
fn is_at_either_end(finder: &Finder<'_>, reader: &mut Reader, range: &Range<u64>) -> Result<bool> {
    let head = range.start..range.end.min(range.start + PROBE);
    let tail = range.end.saturating_sub(PROBE).max(head.end)..range.end;
    for part in [head, tail] {
        let mut lines = Lines::new(part);
        while let Some(line) = reader.next(&mut lines)? {
            if finder.find(line.bytes).is_some() {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
