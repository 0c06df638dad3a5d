//! What a listing needs from one transcript, read whole or through windows at its two ends.

mod names;
mod tail;

use std::{
    path::Path,
    sync::{Arc, LazyLock},
};

use regex::Regex;
use threadline_core::{
    Code, Finding, IoContext, Progress, Result, Time,
    file::Stamp,
    jsonl::{BOM, Source},
    text,
};

pub(crate) use self::names::NameRecord;
use self::tail::Tail;
use crate::{
    ConversationId, Event, EventKind, Findings, Header, Input, Prompt, Sender, Title, Wanted,
    memory::{Bookmark, Fold, Memory, Pass, fold_forward},
    reader::{DamageCount, Format, NOT_UTF8, Reader},
    rewinds::PromptCount,
    secrets,
};

/// The longest title, in characters.
const MAX_TITLE: usize = 120;
/// How much of a text a title is made from.
const TITLE_SOURCE: usize = 4096;
/// How far a window grows in search of a field.
pub(crate) const MAX_WINDOW: u64 = 16 << 20;
/// How far from the end titles are sought, at least and at most; in between, as far as the scan limit. Claude Code
/// repeats its titles so that they stay within the smaller distance.
const TITLE_REACH: (u64, u64) = (64 << 10, 1 << 20);

pub(crate) fn title_reach(scan_limit: u64) -> u64 {
    scan_limit.clamp(TITLE_REACH.0, TITLE_REACH.1)
}

/// Text as a title, unless it is blank. Titles end up on shared screens, so credentials are masked, before any cut.
pub(crate) fn title(text: &str) -> Option<String> {
    Some(text::one_line(&secrets::mask(text::head(text.trim_start(), TITLE_SOURCE)), MAX_TITLE))
        .filter(|title| !title.is_empty())
}

/// The title that a prompt gives: its subject, without the heading marks or the tags that wrap it.
///
/// A tag wraps it if it is alone on its line. In `<div>Why…`, the tag is the subject.
fn title_from(prompt: &Prompt) -> Option<String> {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)^(?:\s|#+\s|<[A-Za-z][\w-]*(?: [ -;=?-~]*)?>\r?\n)+").expect("the pattern is tested")
    });
    let subject = prompt.subject();
    if !subject.trim_start().starts_with(['<', '#']) {
        return title(subject);
    }
    let start = MARKUP.find(subject).map_or(0, |markup| markup.end());
    let (markup, rest) = subject.split_at(start);
    // A heading is a title already.
    let rest = if markup.contains('#') { rest.lines().next().unwrap_or(rest) } else { rest };
    title(rest).or_else(|| title(subject))
}

/// One file's facts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Digest {
    pub(crate) header: Option<Box<Header>>,
    pub(crate) first_cwd: Option<String>,
    pub(crate) moved_to: Option<String>,
    /// The directory that it belongs to once its worktree is removed.
    pub(crate) worktree_of: Option<String>,
    pub(crate) continued_in: Option<String>,
    /// The conversation that its first briefing is about.
    pub(crate) continues: Option<ConversationId>,
    /// The version of the agent that began it.
    pub(crate) first_version: Option<String>,
    pub(crate) branch: Option<String>,
    pub(crate) first_at: Option<Time>,
    /// The key of its first record that has an id.
    pub(crate) first_record: Option<u64>,
    pub(crate) last_at: Option<Time>,
    pub(crate) named: Option<String>,
    pub(crate) generated: Option<String>,
    /// Summaries of this or other conversations: the leaf's id and the title.
    pub(crate) summaries: Vec<(String, String)>,
    pub(crate) first_prompt: Option<String>,
    /// The task, if a subagent was given one.
    pub(crate) task: Option<String>,
    /// The prompts from a person, among the lines read.
    pub(crate) prompts: PromptCount,
    /// Whether the agent would find some record of the main conversation.
    pub(crate) has_loadable_record: bool,
    pub(crate) has_subagent_record: bool,
    pub(crate) starts_with_copy: bool,
    pub(crate) has_damage_before_header: bool,
    pub(crate) has_bad_utf8: bool,
    pub(crate) findings: Findings,
}

impl Digest {
    pub(crate) fn cwd(&self) -> Option<&str> {
        self.moved_to.as_deref().or(self.first_cwd.as_deref())
    }

    pub(crate) fn is_subagent(&self) -> bool {
        self.header.as_ref().is_some_and(|header| header.is_subagent)
    }

    fn is_placed(&self) -> bool {
        self.header.is_some() || self.cwd().is_some()
    }
}

impl Fold for Digest {
    fn wanted(&self) -> Wanted {
        let knows_its_kind = self.has_loadable_record || self.is_subagent();
        let context = if self.is_placed() && knows_its_kind { Wanted::CONTEXT } else { Wanted::RECORDS };
        Wanted::PROMPTS | Wanted::TITLES | context
    }

    fn apply(&mut self, event: Event) {
        self.first_at = self.first_at.or(event.at);
        self.last_at = self.last_at.max(event.at);
        self.prompts.apply(&event.kind);
        match event.kind {
            EventKind::Opened(header) => {
                self.has_damage_before_header = !self.findings.as_slice().is_empty();
                (self.first_cwd, self.branch) = (header.cwd.clone(), header.branch.clone());
                self.header = Some(header);
            }
            EventKind::Record(record) => {
                if record.id.is_some() {
                    self.first_record.get_or_insert(event.record_key);
                }
                if self.first_cwd.is_none() {
                    (self.first_cwd, self.starts_with_copy) = (record.cwd, record.is_copy);
                }
                self.has_loadable_record |= record.is_conversation && !record.is_salvaged && !event.by_subagent;
                self.has_subagent_record |= record.is_conversation && event.by_subagent;
            }
            EventKind::Moved(cwd) => self.moved_to = Some(cwd),
            EventKind::Worktree(cwd) => self.worktree_of = Some(cwd),
            EventKind::Branch(branch) => self.branch = branch,
            EventKind::Version(version) if self.first_version.is_none() => self.first_version = Some(version),
            EventKind::Continues(earlier) if self.continues.is_none() => self.continues = Some(earlier),
            EventKind::ContinuedIn(id) => self.continued_in = Some(id),
            EventKind::Title(Title::Named(text)) => self.named = title(&text),
            EventKind::Title(Title::Generated(text)) => self.generated = title(&text),
            EventKind::Title(Title::Summary { text, leaf }) => {
                self.summaries.extend(title(&text).map(|text| (leaf, text)))
            }
            EventKind::Prompt(prompt) if prompt.sender == Sender::Person => {
                self.continued_in = None;
                self.first_prompt = self.first_prompt.take().or_else(|| title_from(&prompt));
            }
            EventKind::Prompt(prompt) if prompt.sender == Sender::Parent => {
                self.task = self.task.take().or_else(|| title_from(&prompt));
            }
            EventKind::Damage(finding) => {
                self.has_bad_utf8 |= finding.message == NOT_UTF8;
                self.findings.push(*finding);
            }
            _ => {}
        }
    }

    fn wants_findings(&self) -> bool {
        !self.findings.is_full()
    }

    fn count_damage(&mut self, damage: DamageCount) {
        self.has_bad_utf8 |= damage.has_bad_utf8;
        self.findings.count(damage.findings);
    }
}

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

/// What to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Depth {
    pub(crate) extent: Extent,
    /// Up to this length a file is read whole.
    pub(crate) scan_limit: u64,
    /// Whether the tail window grows until it shows a move.
    pub(crate) seek_move: bool,
    /// Whether the format keeps titles in the file, so that the tail window must look for them.
    pub(crate) seek_titles: bool,
    /// The record that names a conversation, if a name between the windows is to be found.
    pub(crate) name_record: Option<&'static NameRecord>,
}

impl Depth {
    pub(crate) fn new(extent: Extent, scan_limit: u64) -> Depth {
        Depth { extent, scan_limit, seek_move: extent == Extent::Ending, seek_titles: false, name_record: None }
    }
}

/// A digest, and how it was come by.
#[derive(Debug)]
pub(crate) struct Scan {
    pub(crate) digest: Digest,
    pub(crate) stamp: Stamp,
    /// The length of the content.
    pub(crate) len: u64,
    /// Whether every line was seen, so that counts are exact and what was not found is not there.
    pub(crate) is_whole: bool,
    pub(crate) has_bom: bool,
    /// Why a compressed file ends early.
    pub(crate) fault: Option<Finding>,
    depth: Depth,
    bookmark: Option<Bookmark<Digest>>,
}

impl Scan {
    /// Whether it may hold a prompt from a person: unknown is not no.
    pub(crate) fn may_be_prompted(&self) -> bool {
        self.digest.prompts.sent() > 0 || !(self.is_whole || self.digest.is_subagent())
    }

    pub(crate) fn last_active_at(&self) -> Time {
        self.digest.last_at.unwrap_or_else(|| self.stamp.modified.into())
    }
}

/// Digests files and remembers them.
#[derive(Debug, Default)]
pub(crate) struct Scanner(Memory<Scan, Extent>);

impl Scanner {
    pub(crate) fn scan(
        &self,
        path: &Path,
        depth: Depth,
        format: impl Fn() -> Box<dyn Format>,
        progress: &Progress,
    ) -> Result<Arc<Scan>> {
        let suffices = |known: &Scan| {
            let Depth { scan_limit, seek_move, .. } = known.depth;
            known.is_whole || (scan_limit >= depth.scan_limit && seek_move >= depth.seek_move)
        };
        self.0.get(path, depth.extent, suffices, |earlier| {
            let reader = Reader::new(Input::open_stamped(path, progress)?, format());
            read(reader, depth, earlier.and_then(|earlier| earlier.bookmark.as_ref()), &format)
        })
    }
}

fn read(
    mut reader: Reader,
    depth: Depth,
    bookmark: Option<&Bookmark<Digest>>,
    format: &dyn Fn() -> Box<dyn Format>,
) -> Result<Scan> {
    let len = reader.input.len()?;
    let end = if let Extent::Prefix(end) = depth.extent { end.min(len) } else { len };
    let is_scanned = end <= depth.scan_limit;
    let has_enough = |digest: &Digest| match depth.extent {
        Extent::Ending | Extent::Outline => digest.is_placed(),
        Extent::Row | Extent::Prefix(_) => digest.is_subagent() || (!is_scanned && digest.first_prompt.is_some()),
    };
    let head_end = if is_scanned { end } else { end.min(MAX_WINDOW) };
    let pass = match depth.extent {
        Extent::Ending => Pass::Stopped(Digest::default(), 0),
        _ => fold_forward(&mut reader, head_end, bookmark.filter(|_| is_scanned), has_enough)?,
    };
    let (mut digest, read_to, bookmark) = match pass {
        Pass::Whole(digest, bookmark) if head_end == end => (digest, end, bookmark),
        Pass::Whole(digest, _) => (exhausted(digest, &reader.input.path), head_end, None),
        Pass::Stopped(digest, offset) => (digest, offset, None),
    };
    let is_whole = read_to == end;
    let mut is_name_known = is_whole;
    if matches!(depth.extent, Extent::Ending | Extent::Row) || (depth.seek_move && !is_whole) {
        reader.format = format();
        let tail = Tail::read(&mut reader, read_to..len, depth, is_whole)?;
        is_name_known |= tail.has_name;
        tail.fold_into(&mut digest, &mut reader, format)?;
    }
    if let Some(record) = depth.name_record
        && depth.scan_limit > 0
        && !is_name_known
        && !digest.is_subagent()
    {
        reader.format = format();
        record.search(&mut digest, &mut reader, read_to..len)?;
    }
    let fault = reader.input.fault();
    if let Some(fault) = fault.as_ref().filter(|fault| !digest.findings.as_slice().contains(fault)) {
        digest.findings.push(fault.clone());
    }
    let mut start = [0; BOM.len()];
    if digest.header.is_some() {
        reader.input.fill_at(&mut start, 0).reading(&reader.input.path)?;
    }
    Ok(Scan { digest, stamp: reader.input.stamp, len, is_whole, has_bom: start == BOM, fault, depth, bookmark })
}

/// The head window reached its cap. The line that the cap cut is not damaged.
fn exhausted(mut digest: Digest, path: &Path) -> Digest {
    if !digest.findings.is_full() {
        let mut findings: Vec<Finding> = std::mem::take(&mut digest.findings).into();
        findings.retain(|finding| finding.severity != threadline_core::Severity::Info);
        findings.into_iter().for_each(|finding| digest.findings.push(finding));
    }
    let message = format!("no prompt is within the first {} MiB, so its title is unknown", MAX_WINDOW >> 20);
    digest.findings.push(Finding::new(Code::WindowExhausted, message).with_path(path));
    digest
}
