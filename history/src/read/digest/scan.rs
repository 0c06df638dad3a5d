//! Reading a file's digest, whole or through windows at its two ends, and caching it.

use std::{path::Path, sync::Arc};

use threadline_core::{
    Code, Finding, IoContext, Progress, Result, Severity, Time,
    file::Stamp,
    jsonl::{BOM, Source},
};

use super::{Digest, MAX_WINDOW, NameRecord, tail::Tail};
use crate::{
    model::Outline,
    read::{FileCache, FoldCheckpoint, Folded, Format, Input, Reader, fold_forward},
};

/// How much of a file is asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Extent {
    /// Only where it was last moved to, which its end tells.
    Ending,
    /// What it is and where it belongs.
    Outline,
    /// All that a row shows.
    Row,
    /// The prompts in its first so many bytes.
    Prefix(u64),
}

/// How to read a digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScanOptions {
    pub(crate) extent: Extent,
    /// Up to this length a file is read whole.
    pub(crate) scan_limit: u64,
    /// Whether the tail window grows until it finds a change of directory.
    pub(crate) seek_move: bool,
    /// Whether the format keeps titles in the file, so that the tail window must look for them.
    pub(crate) seek_titles: bool,
    /// The record that names a conversation, if a name between the windows is to be found.
    pub(crate) name_record: Option<&'static NameRecord>,
}

impl ScanOptions {
    pub(crate) fn new(extent: Extent, scan_limit: u64) -> ScanOptions {
        ScanOptions { extent, scan_limit, seek_move: extent == Extent::Ending, seek_titles: false, name_record: None }
    }
}

/// A digest, with what was learned of its file while reading it.
#[derive(Debug)]
pub(crate) struct FileScan {
    pub(crate) digest: Digest,
    pub(crate) stamp: Stamp,
    /// The length of the content.
    pub(crate) len: u64,
    /// Whether every line was seen, so that counts are exact and what was not found is not there.
    pub(crate) is_whole: bool,
    pub(crate) has_bom: bool,
    /// Why a compressed file ends early.
    pub(crate) fault: Option<Finding>,
    options: ScanOptions,
    checkpoint: Option<Box<FoldCheckpoint<Digest>>>,
}

impl FileScan {
    /// Whether it may hold a prompt from a person: true too if part of the file was not read.
    pub(crate) fn may_be_prompted(&self) -> bool {
        self.digest.prompts.sent() > 0 || !(self.is_whole || self.digest.is_subagent())
    }

    pub(crate) fn last_active_at(&self) -> Time {
        self.digest.last_at.unwrap_or_else(|| self.stamp.modified.into())
    }
}

impl Outline {
    pub(crate) fn new(scan: &FileScan) -> Outline {
        let digest = &scan.digest;
        Outline {
            cwd: digest.cwd().map(str::to_owned),
            created_at: digest.first_at,
            first_record: digest.first_record,
            spawned_by: digest.header.as_ref().and_then(|header| header.parent.clone()),
            is_subagent: digest.is_subagent(),
            starts_with_copy: digest.starts_with_copy,
            has_base: digest.header.as_ref().is_some_and(|header| header.base.is_some()),
            len: scan.stamp.len,
            ..Outline::default()
        }
    }
}

/// The digests of the files that have been read.
#[derive(Debug, Default)]
pub(crate) struct ScanCache(FileCache<FileScan, Extent>);

impl ScanCache {
    pub(crate) fn scan(
        &self,
        path: &Path,
        options: ScanOptions,
        format: impl Fn() -> Box<dyn Format>,
        progress: &Progress,
    ) -> Result<Arc<FileScan>> {
        let is_usable = |known: &FileScan| {
            let ScanOptions { scan_limit, seek_move, .. } = known.options;
            known.is_whole || (scan_limit >= options.scan_limit && seek_move >= options.seek_move)
        };
        self.0.get(path, options.extent, is_usable, |earlier| {
            let reader = Reader::new(Input::open_stamped(path, progress)?, format());
            read_digest(reader, options, earlier.and_then(|earlier| earlier.checkpoint.as_deref()), &format)
        })
    }
}

/// Reads the head window, then the tail window if the head did not answer, then any name between the two.
fn read_digest(
    mut reader: Reader,
    options: ScanOptions,
    earlier: Option<&FoldCheckpoint<Digest>>,
    format: &dyn Fn() -> Box<dyn Format>,
) -> Result<FileScan> {
    let len = reader.input.len()?;
    let end = match options.extent {
        Extent::Prefix(prefix) => prefix.min(len),
        _ => len,
    };
    let Folded { fold: mut digest, stopped_at, checkpoint } = read_head(&mut reader, end, options, earlier)?;
    let unread = stopped_at.unwrap_or(end)..len;
    let is_whole = unread.start == end;

    let mut is_name_known = is_whole;
    let needs_tail = matches!(options.extent, Extent::Ending | Extent::Row) || (options.seek_move && !is_whole);
    if needs_tail {
        reader.format = format();
        let tail = Tail::read(&mut reader, unread.clone(), options, is_whole)?;
        is_name_known |= tail.has_name;
        tail.fold_into(&mut digest, &mut reader, format)?;
    }
    if let Some(record) = options.name_record
        && options.scan_limit > 0
        && !is_name_known
        && !digest.is_subagent()
    {
        reader.format = format();
        record.search(&mut digest, &mut reader, unread)?;
    }

    let fault = reader.input.fault();
    if let Some(fault) = &fault
        && !digest.findings.as_slice().contains(fault)
    {
        digest.findings.push(fault.clone());
    }
    let has_bom = digest.header.is_some() && starts_with_bom(&mut reader.input)?;
    Ok(FileScan { digest, stamp: reader.input.stamp, len, is_whole, has_bom, fault, options, checkpoint })
}

/// Reads from the start: up to `end` if that is within the scan limit, and otherwise until the fields are found.
fn read_head(
    reader: &mut Reader,
    end: u64,
    options: ScanOptions,
    earlier: Option<&FoldCheckpoint<Digest>>,
) -> Result<Folded<Digest>> {
    if options.extent == Extent::Ending {
        return Ok(Folded { fold: Digest::default(), stopped_at: Some(0), checkpoint: None });
    }
    let is_within_limit = end <= options.scan_limit;
    let has_enough = |digest: &Digest| match options.extent {
        Extent::Ending | Extent::Outline => digest.is_placed(),
        Extent::Row | Extent::Prefix(_) => digest.is_subagent() || (!is_within_limit && digest.first_prompt.is_some()),
    };
    if is_within_limit {
        return fold_forward(reader, end, earlier, has_enough);
    }
    let window_end = end.min(MAX_WINDOW);
    let head = fold_forward(reader, window_end, None, has_enough)?;
    if head.stopped_at.is_some() || window_end == end {
        return Ok(head);
    }
    let fold = report_exhausted_head(head.fold, &reader.input.path);
    Ok(Folded { fold, stopped_at: Some(window_end), checkpoint: None })
}

fn starts_with_bom(input: &mut Input) -> Result<bool> {
    let mut start = [0; BOM.len()];
    input.fill_at(&mut start, 0).reading(&input.path)?;
    Ok(start == BOM)
}

/// Says that the head window reached its cap, and drops the finding for the line that the cap cut.
fn report_exhausted_head(mut digest: Digest, path: &Path) -> Digest {
    if !digest.findings.is_full() {
        let mut findings: Vec<Finding> = std::mem::take(&mut digest.findings).into();
        findings.retain(|finding| finding.severity != Severity::Info);
        findings.into_iter().for_each(|finding| digest.findings.push(finding));
    }
    let message = format!("no prompt is within the first {} MiB, so its title is unknown", MAX_WINDOW >> 20);
    digest.findings.push(Finding::new(Code::WindowExhausted, message).with_path(path));
    digest
}
