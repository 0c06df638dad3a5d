//! What a listing needs from one transcript, read whole or through windows at its two ends.

mod names;
mod scan;
mod tail;

use threadline_core::Time;

pub(crate) use self::{
    names::NameRecord,
    scan::{Extent, FileScan, ScanCache, ScanOptions},
};
use crate::{
    model::{
        ConversationId, Event, EventKind, Findings, Header, PromptCount, Sender, Title, Wanted, title, title_from,
    },
    read::{DamageCount, DamageReport, Fold},
};

/// How far a window grows in search of a field.
pub(crate) const MAX_WINDOW: u64 = 16 << 20;
/// How far from the end titles are sought, at least and at most; in between, as far as the scan limit. An agent
/// that repeats its titles keeps them within the smaller distance.
const TITLE_WINDOW: (u64, u64) = (64 << 10, 1 << 20);

pub(crate) fn title_window(scan_limit: u64) -> u64 {
    scan_limit.clamp(TITLE_WINDOW.0, TITLE_WINDOW.1)
}

/// What a listing needs to know of one transcript file.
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
                self.first_cwd = header.cwd.clone();
                self.branch = header.branch.clone();
                self.header = Some(header);
            }
            EventKind::Record(record) => {
                if record.id.is_some() {
                    self.first_record.get_or_insert(event.record_key);
                }
                if self.first_cwd.is_none() {
                    self.first_cwd = record.cwd;
                    self.starts_with_copy = record.is_copy;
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
            EventKind::Damage(finding) => self.findings.push(*finding),
            _ => {}
        }
    }

    fn damage_report(&self) -> DamageReport {
        if self.findings.is_full() { DamageReport::CountOnly } else { DamageReport::Describe }
    }

    fn count_damage(&mut self, damage: DamageCount) {
        self.has_bad_utf8 |= damage.has_bad_utf8;
        self.findings.count(damage.unreported);
    }
}
