//! Putting kept turns together with what their source holds now, so that nothing is lost or made worse.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use threadline_core::{Time, text};

use super::turn::{CallStatus, CompactCall, CompactResponse, CompactTurn};

/// How many characters at the start of two prompts must agree for them to be the same one.
const PROMPT_START: usize = 200;

/// How the current source relates to the one that the kept turns came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MergeRules {
    /// How many milliseconds its time for a prompt may differ by.
    pub(crate) slack: i64,
    /// Whether turns that it lacks were removed on purpose, by a revert.
    pub(crate) was_reverted: bool,
}

/// The current turns, each with what its kept copy adds, and with each kept turn that they lack back in its place.
pub(crate) fn merge(mut kept: Vec<CompactTurn>, current: Vec<CompactTurn>, source: MergeRules) -> Vec<CompactTurn> {
    adopt_new_wording(&mut kept, &current);
    let partners = pair(&kept, &current, source.slack);
    let paired: HashSet<usize> = partners.iter().flatten().copied().collect();
    let kept_until = kept.iter().filter_map(|turn| turn.progress.last_at).max();
    let lost =
        |(_, turn): (usize, CompactTurn)| CompactTurn { discarded: turn.discarded || source.was_reverted, ..turn };

    let mut kept = kept.into_iter().enumerate().peekable();
    let mut merged = Vec::new();
    for (turn, partner) in current.into_iter().zip(partners) {
        let comes_first = |(index, old): &(usize, CompactTurn)| match partner {
            Some(partner) => *index < partner,
            None => !paired.contains(index) && old.prompt_at.is_some() && old.prompt_at <= turn.prompt_at,
        };
        while let Some(old) = kept.next_if(comes_first) {
            merged.push(lost(old));
        }
        if let Some((_, old)) = kept.next_if(|(index, _)| Some(*index) == partner) {
            // If the next prompt's line is lost, the source runs the two turns together.
            let next_lost_at =
                kept.peek().filter(|(index, _)| !paired.contains(index)).and_then(|(_, it)| it.prompt_at);
            let runs_on = !source.was_reverted && next_lost_at.is_some_and(|at| turn.progress.last_at > Some(at));
            merged.push(if runs_on { CompactTurn { discarded: turn.discarded, ..old } } else { combine(old, turn) });
        } else if !is_kept_fragment(&turn, kept_until) {
            merged.push(turn);
        }
    }
    merged.extend(kept.map(lost));
    merged
}

/// Whether `turn` is only the end of a kept turn, in a source that has lost its start.
fn is_kept_fragment(turn: &CompactTurn, kept_until: Option<Time>) -> bool {
    turn.prompt_at.is_none() && turn.prompt.is_none() && kept_until.is_some() && turn.progress.last_at <= kept_until
}

/// Gives a kept prompt the wording that it has now, if another version masked or trimmed it differently.
fn adopt_new_wording(kept: &mut [CompactTurn], current: &[CompactTurn]) {
    let mut by_time = HashMap::<Time, Option<&String>>::default();
    for turn in current {
        if let Some(at) = turn.prompt_at {
            by_time.entry(at).and_modify(|only| *only = None).or_insert(turn.prompt.as_ref());
        }
    }
    for turn in kept {
        let Some(new) = turn.prompt_at.and_then(|at| *by_time.get(&at)?) else { continue };
        let is_altered = |text: &str| text.contains("[masked]") || text.ends_with("[truncated]");
        let is_same = |old: &String| is_altered(old) || is_altered(new) || old.trim_end().ends_with(new.as_str());
        if turn.prompt.as_ref().is_some_and(is_same) && !new.is_empty() {
            turn.prompt = Some(new.clone());
        }
    }
}

/// For each current turn, the index of the kept turn with the same prompt at the same time. The indexes ascend.
fn pair(kept: &[CompactTurn], current: &[CompactTurn], slack: i64) -> Vec<Option<usize>> {
    fn key(turn: &CompactTurn, slack: i64) -> (Option<Time>, Option<&str>) {
        (turn.prompt_at.filter(|_| slack == 0), turn.prompt.as_deref().map(|prompt| text::head(prompt, PROMPT_START)))
    }
    let millis = |turn: &CompactTurn| turn.prompt_at.unwrap_or_default().as_millis();
    let mut candidates = HashMap::<_, VecDeque<usize>>::default();
    for (index, turn) in kept.iter().enumerate() {
        candidates.entry(key(turn, slack)).or_default().push_back(index);
    }
    let mut next = 0;
    let partner = |turn| {
        let same = candidates.get_mut(&key(turn, slack))?;
        let lead = |index: &usize| millis(turn) - millis(&kept[*index]);
        while same.pop_front_if(|index| *index < next || lead(index) > slack).is_some() {}
        let index = same.pop_front_if(|index| lead(index) >= -slack)?;
        next = index + 1;
        Some(index)
    };
    current.iter().map(partner).collect()
}

/// One turn from its kept copy and its current one, with the later or fuller of each part.
fn combine(old: CompactTurn, new: CompactTurn) -> CompactTurn {
    let discarded = new.discarded || old.discarded;
    let has_times = old.progress.last_at.is_some() && new.progress.last_at.is_some();
    let extent = |turn: &CompactTurn| {
        (turn.progress.last_at.filter(|_| has_times), turn.completed, turn.calls.len(), turn.reply.is_some())
    };
    let prompt =
        [&old.prompt, &new.prompt].into_iter().max_by_key(|it| it.as_ref().map(String::len)).cloned().flatten();
    let (mut ahead, behind) = if extent(&new) >= extent(&old) { (new, old) } else { (old, new) };
    if behind.reply.is_some()
        && (ahead.reply.is_none() || (has_times && behind.progress.reply_at > ahead.progress.reply_at))
    {
        ahead.reply = behind.reply;
        ahead.progress.reply_at = behind.progress.reply_at;
    }
    let notes = &mut ahead.notes;
    if notes.approved_plan.is_none() && notes.proposed_plan.is_none() {
        notes.proposed_plan = behind.notes.proposed_plan;
    }
    notes.approved_plan = notes.approved_plan.take().or(behind.notes.approved_plan);
    notes.tasks = notes.tasks.take().or(behind.notes.tasks);
    notes.summary = notes.summary.take().or(behind.notes.summary);
    notes.answers = union(std::mem::take(&mut notes.answers), behind.notes.answers, String::clone, |_, _| {});
    let calls = combine_calls(std::mem::take(&mut ahead.calls), behind.calls);
    let responses = combine_responses(std::mem::take(&mut ahead.responses), behind.responses);
    CompactTurn { prompt, discarded, calls, responses, ..ahead }
}

fn combine_calls(ahead: Vec<CompactCall>, behind: Vec<CompactCall>) -> Vec<CompactCall> {
    // Version 1 has no ids, and a host's log has others than the agent's, so such lists cannot be matched up.
    let ids: HashSet<&str> = ahead.iter().map(|call| call.id.as_str()).filter(|id| !id.is_empty()).collect();
    if !behind.iter().any(|call| ids.contains(call.id.as_str())) {
        return if behind.len() > ahead.len() { behind } else { ahead };
    }
    union(
        ahead,
        behind,
        |call| call.id.clone(),
        |call, other| {
            if call.status == CallStatus::Unknown {
                call.status = other.status;
            }
        },
    )
}

fn combine_responses(ahead: Vec<CompactResponse>, behind: Vec<CompactResponse>) -> Vec<CompactResponse> {
    union(
        ahead,
        behind,
        |response| response.id.clone(),
        |response, other| {
            if other.tokens().total() > response.tokens().total() {
                *response = other;
            }
        },
    )
}

/// The items of `ahead`, each improved by its namesake in `behind`, and in their places the other items of `behind`.
fn union<T>(ahead: Vec<T>, behind: Vec<T>, key: impl Fn(&T) -> String, improve: impl Fn(&mut T, T)) -> Vec<T> {
    let mut indexes = HashMap::<String, VecDeque<usize>>::default();
    for (index, item) in ahead.iter().enumerate() {
        indexes.entry(key(item)).or_default().push_back(index);
    }
    // Each item of `ahead`, and after it those that only `behind` has. The first slot is for those before any.
    let mut slots: Vec<Vec<T>> = std::iter::once(Vec::new()).chain(ahead.into_iter().map(|item| vec![item])).collect();
    let mut slot = 0;
    for item in behind {
        match indexes.get_mut(&key(&item)).and_then(VecDeque::pop_front) {
            Some(index) => {
                slot = index + 1;
                improve(&mut slots[slot][0], item);
            }
            None => slots[slot].push(item),
        }
    }
    slots.into_iter().flatten().collect()
}
