//! Quick looks at a file of JSON Lines, which tell whether it is worth reading.

use std::path::Path;

use threadline_core::{
    Progress, Time,
    jsonl::{Lines, LinesBack},
};

use crate::{
    model::{EventKind, Wanted},
    read::{DamageReport, Format, Input, MAX_WINDOW, Reader},
};

/// How many of a conversation's last records are compared for the latest time.
const LAST_RECORDS: usize = 3;

/// The file's size on disk, if all of it can be read and `may_match` accepts none of its lines.
pub(crate) fn rule_out(path: &Path, may_match: &dyn Fn(&[u8]) -> bool, progress: &Progress) -> Option<u64> {
    let mut input = Input::open(path, progress).ok()?;
    let mut lines = Lines::new(0..input.end());
    while let Some(line) = lines.next(&mut input).ok()? {
        // An empty line stands for one that is too long, which a reader reports.
        if line.bytes.is_empty() || may_match(line.bytes) {
            return None;
        }
    }
    input.fault().is_none().then(|| input.size())
}

/// The latest time among the file's last records. `None` if none has one, or if the file is compressed or unreadable.
pub(crate) fn last_record_time(path: &Path, format: Box<dyn Format>, progress: &Progress) -> Option<Time> {
    let input = Input::open(path, progress).ok().filter(|input| !input.is_compressed())?;
    let mut lines = LinesBack::new(input.end().saturating_sub(MAX_WINDOW)..input.end());
    let mut reader = Reader::new(input, format);
    let mut latest = None;
    let mut records = 0;
    while records < LAST_RECORDS {
        let Some(line) = reader.previous(&mut lines, 0).ok()? else { break };
        reader.parse(line, Wanted::RECORDS, DamageReport::CountOnly);
        for event in reader.events.drain(..) {
            latest = latest.max(event.at);
            let is_conversation = matches!(&event.kind, EventKind::Record(record) if record.is_conversation);
            records += usize::from(is_conversation && event.at.is_some());
        }
    }
    latest.filter(|_| records > 0)
}
