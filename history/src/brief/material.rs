//! What a briefing can draw on: the turns of a chain of conversations, and where the important parts are.

use foldhash::HashMap;

use crate::{
    catalog::{Conversation, TurnSource},
    model::{FileAction, Reason, Session},
    records::{kept::CallStatus, kept::CompactTurn, kept::clean},
};

/// A prompt of fewer bytes than this does not say what the work is.
const MIN_REQUEST: usize = 30;
const MAX_OPENING_PROMPTS: usize = 3;
/// Commands that only read.
const READERS: &[&str] = &[
    "cat",
    "grep",
    "head",
    "ls",
    "nl",
    "pwd",
    "rg",
    "sed -n",
    "tail",
    "wc",
    "git diff",
    "git log",
    "git show",
    "git status",
];

/// One conversation of a chain.
pub(super) struct Chapter {
    pub(super) session: Session,
    turns: Vec<CompactTurn>,
    /// How many turns came before those that are recorded.
    unrecorded: u32,
    /// The host's rolling summary.
    host_summary: Option<String>,
    pub(super) is_from_record: bool,
    pub(super) is_damaged: bool,
}

impl Chapter {
    pub(super) fn new(
        found: &Conversation,
        turns: Vec<CompactTurn>,
        summary: Option<String>,
        is_damaged: bool,
    ) -> Chapter {
        let recorded = turns.iter().filter(|turn| turn.is_counted()).count() as u32;
        let stated = found.session.turns.filter(|_| found.turn_source == Some(TurnSource::Studio)).unwrap_or(0);
        let is_from_record = found.turn_source != Some(TurnSource::Native);
        Chapter {
            session: found.session.clone(),
            turns,
            unrecorded: stated.saturating_sub(recorded),
            host_summary: summary.map(|summary| clean(&summary, usize::MAX)),
            is_from_record,
            is_damaged: is_damaged || (!is_from_record && found.session.reason == Some(Reason::BaseMissing)),
        }
    }
}

/// A turn that is in effect, and its place in the chain.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) turn: &'a CompactTurn,
    /// The number of its prompt, from 1; for a turn with no prompt, that of the prompt before it.
    pub(super) number: u32,
    /// The index of its chapter.
    pub(super) chapter: usize,
}

/// A note, and the number of the turn that it is from.
pub(super) struct Dated<T> {
    pub(super) number: u32,
    pub(super) note: T,
}

/// A file or a command, however often it was used.
pub(super) struct Use<'a> {
    pub(super) name: &'a str,
    pub(super) count: u32,
    /// How its latest use went, and whether that deleted it.
    pub(super) status: CallStatus,
    pub(super) is_deleted: bool,
}

/// Everything that a briefing could say.
pub(super) struct Material<'a> {
    pub(super) chapters: &'a [Chapter],
    pub(super) entries: Vec<Entry<'a>>,
    pub(super) turn_count: u32,
    pub(super) has_discarded: bool,
    /// The indexes in `entries` of the prompts that make up the opening request.
    pub(super) opening: Vec<usize>,
    /// The indexes in `entries` of the last prompt and the last reply.
    pub(super) last_prompt: Option<usize>,
    pub(super) last_reply: Option<usize>,
    pub(super) approved_plan: Option<Dated<&'a str>>,
    /// A plan that is newer than any approved one.
    pub(super) proposed_plan: Option<Dated<&'a str>>,
    pub(super) tasks: Option<Dated<&'a [(String, String)]>>,
    pub(super) summary: Option<Dated<&'a str>>,
    pub(super) host_summary: Option<&'a str>,
    pub(super) answers: Vec<Dated<&'a str>>,
    /// Latest use first.
    pub(super) files: Vec<Use<'a>>,
    pub(super) commands: Vec<Use<'a>>,
}

impl<'a> Material<'a> {
    pub(super) fn new(chapters: &'a [Chapter]) -> Material<'a> {
        let (entries, turn_count) = entries(chapters);
        let latest = |pick: fn(&'a CompactTurn) -> Option<&'a str>| {
            entries.iter().rev().find_map(|entry| Some(Dated { number: entry.number, note: pick(entry.turn)? }))
        };
        let has_plan =
            |entry: &&Entry<'a>| entry.turn.notes.approved_plan.is_some() || entry.turn.notes.proposed_plan.is_some();
        let proposed =
            |entry: &Entry<'a>| Some(Dated { number: entry.number, note: entry.turn.notes.proposed_plan.as_deref()? });
        let tasks = |entry: &Entry<'a>| Some(Dated { number: entry.number, note: entry.turn.notes.tasks.as_deref()? });
        let answers = |entry: &Entry<'a>| {
            let number = entry.number;
            entry.turn.notes.answers.iter().map(move |answer| Dated { number, note: answer.as_str() })
        };
        Material {
            chapters,
            turn_count,
            has_discarded: chapters.iter().flat_map(|chapter| &chapter.turns).any(|turn| turn.discarded),
            opening: opening(&entries),
            last_prompt: entries.iter().rposition(|entry| entry.turn.prompt.is_some()),
            last_reply: entries.iter().rposition(|entry| entry.turn.reply.is_some()),
            approved_plan: latest(|turn| turn.notes.approved_plan.as_deref()),
            proposed_plan: entries.iter().rfind(has_plan).and_then(proposed),
            tasks: entries.iter().rev().find_map(tasks).filter(|tasks| !tasks.note.is_empty()),
            summary: latest(|turn| turn.notes.summary.as_deref()),
            host_summary: chapters.iter().rev().find_map(|chapter| chapter.host_summary.as_deref()),
            answers: entries.iter().flat_map(answers).collect(),
            files: files(&entries),
            commands: commands(&entries),
            entries,
        }
    }

    /// The conversation that the briefing is about.
    pub(super) fn session(&self) -> &'a Session {
        &self.chapters[self.chapters.len() - 1].session
    }
}

/// The turns that are in effect and hold something, and how many prompts there were.
fn entries(chapters: &[Chapter]) -> (Vec<Entry<'_>>, u32) {
    let mut entries = Vec::new();
    let mut number = 0u32;
    for (index, chapter) in chapters.iter().enumerate() {
        number = number.saturating_add(chapter.unrecorded);
        for turn in chapter.turns.iter().filter(|turn| !turn.discarded) {
            number = number.saturating_add(turn.prompt.is_some().into());
            let has_work = turn.reply.is_some() || !turn.calls.is_empty() || turn.progress.error.is_some();
            if turn.prompt.is_some() || has_work || turn.notes != Default::default() {
                entries.push(Entry { turn, number, chapter: index });
            }
        }
    }
    (entries, number)
}

/// The first prompt. If that is only a greeting or a command's name, the request is in the next ones.
fn opening(entries: &[Entry<'_>]) -> Vec<usize> {
    let prompts = entries.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.turn.prompt.as_ref()?)));
    let mut indexes = Vec::new();
    for (index, prompt) in prompts.take(MAX_OPENING_PROMPTS) {
        indexes.push(index);
        if prompt.len() >= MIN_REQUEST {
            break;
        }
    }
    indexes
}

/// The files that were changed, or may have been.
fn files<'a>(entries: &[Entry<'a>]) -> Vec<Use<'a>> {
    let calls = entries.iter().flat_map(|entry| &entry.turn.calls);
    let changes = calls.filter(|call| matches!(call.status, CallStatus::Ok | CallStatus::Unknown)).flat_map(|call| {
        let status = call.status;
        call.files().map(move |(name, action)| Use { name, count: 1, status, is_deleted: action == FileAction::Delete })
    });
    by_latest_use(changes.collect())
}

/// The commands that may have done something.
fn commands<'a>(entries: &[Entry<'a>]) -> Vec<Use<'a>> {
    let calls = entries.iter().flat_map(|entry| &entry.turn.calls);
    let calls = calls.filter(|call| !call.command.as_deref().is_some_and(only_reads));
    let runs = calls.filter_map(|call| {
        Some(Use { name: call.command.as_deref()?, count: 1, status: call.status, is_deleted: false })
    });
    by_latest_use(runs.collect())
}

/// Whether a command line only looks at files. What it saw is not in the briefing, so it tells the reader nothing.
fn only_reads(command: &str) -> bool {
    let may_write = command.contains("> ") || command.contains("$(") || command.contains(" -i");
    let is_reader = |step: &str| {
        READERS
            .iter()
            .any(|reader| step.strip_prefix(reader).is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')))
    };
    let mut steps = command.split("&&").flat_map(|part| part.split("; ")).flat_map(|part| part.split(" | "));
    !may_write && steps.all(|step| is_reader(step.trim()))
}

/// One item for each name, latest first, with the count of all its uses.
fn by_latest_use(uses: Vec<Use<'_>>) -> Vec<Use<'_>> {
    let mut distinct: Vec<Use<'_>> = Vec::new();
    let mut indexes = HashMap::default();
    for one in uses.into_iter().rev() {
        let index = *indexes.entry(one.name).or_insert(distinct.len());
        match distinct.get_mut(index) {
            Some(latest) => latest.count += 1,
            None => distinct.push(one),
        }
    }
    distinct
}
