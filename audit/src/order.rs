//! The order in which transcripts are read: originals before their copies, and subagents right after their parent.

use std::{cmp::Reverse, sync::Arc};

use foldhash::HashMap;
use threadline_core::{Time, parallel};
use threadline_history::{EventKind, Wanted};

use crate::sources::{Source, TranscriptWithLineage};

/// What orders conversations, most significant first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    says_it_is_a_copy: bool,
    created_at: Option<Time>,
    names_a_parent: bool,
    /// The times of its records, if another conversation starts with the same record. The two share these times up
    /// to the fork, so the one whose own records begin first, or that has none, comes first.
    record_times: Vec<Option<Time>>,
    id: Arc<str>,
}

/// Sorts sources that are all transcripts.
pub(crate) fn sort(sources: &mut [Source]) {
    let positions = conversation_positions(sources);
    sources.sort_by_cached_key(|source| {
        source
            .transcript()
            .map(|transcript| (positions[&transcript.conversation], rank_within_conversation(transcript)))
    });
}

/// Of two copies of one file, the longer was taken later and holds all that the other does.
fn rank_within_conversation(transcript: &TranscriptWithLineage) -> impl Ord + use<> {
    let outline = &transcript.outline;
    (outline.is_subagent, outline.created_at, Reverse(outline.len))
}

/// The place of each conversation in the order.
fn conversation_positions(sources: &[Source]) -> HashMap<Arc<str>, usize> {
    let firsts = first_files(sources);
    let mut starts = HashMap::<_, usize>::default();
    for (_, transcript) in &firsts {
        *starts.entry(start_of(transcript)).or_default() += 1;
    }
    let shares_its_start = |transcript: &TranscriptWithLineage| {
        let start = start_of(transcript);
        start.0.is_some() && starts[&start] > 1
    };
    let mut ranks = parallel::map(&firsts, |(source, transcript)| Rank {
        says_it_is_a_copy: transcript.outline.starts_with_copy,
        created_at: transcript.outline.created_at,
        names_a_parent: transcript.outline.copied_from.is_some(),
        record_times: if shares_its_start(transcript) { record_times(source, transcript) } else { Vec::new() },
        id: transcript.conversation.clone(),
    });
    ranks.sort_unstable();
    ranks.into_iter().map(|rank| rank.id).zip(0..).collect()
}

/// The file that comes first in each conversation.
fn first_files(sources: &[Source]) -> Vec<(&Source, &TranscriptWithLineage)> {
    let mut firsts = HashMap::<&str, (&Source, &TranscriptWithLineage)>::default();
    for source in sources {
        let Some(transcript) = source.transcript() else { continue };
        let first = firsts.entry(&transcript.conversation).or_insert((source, transcript));
        if rank_within_conversation(transcript) < rank_within_conversation(first.1) {
            *first = (source, transcript);
        }
    }
    firsts.into_values().collect()
}

/// What an unmarked fork has in common with its parent.
fn start_of(transcript: &TranscriptWithLineage) -> (Option<u64>, Option<Time>, bool) {
    let outline = &transcript.outline;
    (outline.first_record, outline.created_at, outline.starts_with_copy)
}

fn record_times(source: &Source, transcript: &TranscriptWithLineage) -> Vec<Option<Time>> {
    let events = source.home.files().events(&transcript.file, Wanted::RECORDS);
    let records = events.filter(|event| matches!(&event.kind, EventKind::Record(record) if record.is_conversation));
    records.map(|event| event.at).collect()
}
