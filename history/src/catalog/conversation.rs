//! One row for each conversation, from everything that knows of it.

use threadline_core::{Agent, Code, Finding, Place, Places, Time};

use crate::{
    agents::NativeConversation,
    catalog::HostAndKeptRecords,
    model::{Continuation, Reason, Session, SessionKind, SessionSource},
    records::{RecordSummary, RegistryRow},
};

/// Which of a conversation's sources gives its turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TurnSource {
    Native,
    Kept,
    Studio,
}

/// A row, and all that went into it.
#[derive(Debug)]
pub(crate) struct Conversation {
    pub(crate) session: Session,
    pub(crate) native: Option<NativeConversation>,
    pub(crate) records: HostAndKeptRecords,
    /// `None` when no source holds a turn.
    pub(crate) turn_source: Option<TurnSource>,
}

impl Conversation {
    /// Merges what the agent's store and the records say into one row.
    pub(crate) fn new(
        agent: Agent,
        id: &str,
        native: Option<NativeConversation>,
        records: HostAndKeptRecords,
        places: &Places,
    ) -> Conversation {
        let mut session = match &native {
            Some(native) => native.session.clone(),
            None => Session::new(agent, id),
        };
        let is_prompted = native.as_ref().is_some_and(|native| native.may_be_prompted);
        if !is_prompted {
            replace_from_records(&mut session, &records);
        }
        fill_gaps_from_records(&mut session, &records);
        add_host_fields(&mut session, &records, places);

        let turn_source = fullest_source(native.as_ref(), &records);
        let mut conversation = Conversation { session, native, records, turn_source };
        conversation.session.reason = conversation.obstacle(None, places).map(|finding| Reason::of(finding.code));
        conversation.session.continuation = match (conversation.session.reason, turn_source) {
            (None, _) => Continuation::Resume,
            (Some(Reason::Subagent), _) | (_, None) => Continuation::None,
            (Some(_), Some(_)) => Continuation::Continue,
        };
        conversation
    }

    /// Whether it gets a row: a file that no person prompted gets one only if the host's registry names it.
    pub(crate) fn is_listed(&self, subagents: bool) -> bool {
        match self.session.kind {
            SessionKind::Subagent => subagents,
            SessionKind::Conversation => {
                let is_superseded = self.native.as_ref().is_some_and(|native| native.is_superseded);
                (self.turn_source.is_some() && !is_superseded) || !self.records.rows.is_empty()
            }
        }
    }

    /// Why it could not be resumed in `directory`, or else in its own, leaving aside whether it is in use.
    pub(crate) fn obstacle(&self, directory: Option<&Place>, places: &Places) -> Option<Finding> {
        let Some(native) = &self.native else {
            let finding =
                Finding::new(Code::Missing, format!("{} no longer holds its transcript", self.session.agent.label()));
            return Some(if self.turn_source.is_some() {
                finding.with_remedy("Run `threadline continue` to start anew with a briefing.")
            } else {
                finding
            });
        };
        if native.obstacle.is_some() {
            return native.obstacle.clone();
        }
        let Some(cwd) = &self.session.cwd else {
            return Some(Finding::new(
                Code::DirectoryMissing,
                "the transcript does not say which directory it belongs to",
            ));
        };
        places.ask(cwd, |own| match directory {
            _ if !own.exists() => Some(Finding::new(Code::DirectoryMissing, "its directory is gone").with_path(cwd)),
            Some(asked) if asked != own => {
                let finding = Finding::new(Code::OtherDirectory, format!("it belongs to {cwd}"));
                Some(finding.with_remedy(format!("Resume it in {cwd}.")))
            }
            _ => None,
        })
    }
}

/// Takes a conversation's activity from its records, for want of a transcript that holds a prompt.
fn replace_from_records(session: &mut Session, records: &HostAndKeptRecords) {
    let summaries = records.summaries();
    if session.branch.is_none() {
        session.branch = summaries.iter().find_map(|summary| summary.branch.clone());
    }
    if session.kind == SessionKind::Subagent {
        return;
    }
    let last_in_registry = records.rows.last().and_then(|row| parse_time(row.last_active_at.as_deref()));
    for time in summaries.iter().map(|summary| summary.last_active_at).chain(last_in_registry) {
        session.last_active_at = session.last_active_at.max(time);
    }
    if let Some(fullest) = summaries.first() {
        session.turns = Some(fullest.turns);
    } else if session.turns.is_none() && records.studio.is_some() {
        session.turns = Some(0);
    }
    if let Some(cwd) = records.cwd() {
        session.cwd = Some(cwd.to_owned());
    }
}

/// Fills in the fields that the transcript does not give.
fn fill_gaps_from_records(session: &mut Session, records: &HostAndKeptRecords) {
    let summaries = records.summaries();
    let kept = records.kept.as_deref();
    if session.cwd.is_none() {
        session.cwd = records.cwd().map(str::to_owned);
    }
    if session.title.is_none() {
        let kept_title = kept.and_then(|kept| kept.summary.title.clone());
        let host_title = records.rows.last().and_then(RegistryRow::own_title);
        let first_prompt = summaries.iter().find_map(|summary| summary.title.clone());
        session.title = kept_title.or(host_title).or(first_prompt);
    }
    if session.created_at.is_none() {
        let recorded = summaries.iter().find_map(|summary| summary.created_at);
        let registered = records.rows.first().and_then(|row| parse_time(row.created_at.as_deref()));
        session.created_at = recorded.or(registered);
    }
    if session.continues.is_none() {
        session.continues = kept.and_then(|kept| kept.continues.clone());
    }
}

/// Adds the sources besides the transcript, the host's id, and the project that the host has bound to it.
fn add_host_fields(session: &mut Session, records: &HostAndKeptRecords, places: &Places) {
    if !records.rows.is_empty() {
        session.sources.push(SessionSource::Registry);
    }
    if !records.summaries().is_empty() {
        session.sources.push(SessionSource::Record);
    }
    session.host_session_id = records.host_ids().next_back().cloned();
    session.binding = session.cwd.as_ref().and_then(|cwd| records.binding_in(cwd, places));
}

fn parse_time(text: Option<&str>) -> Option<Time> {
    text?.parse().ok()
}

/// The transcript is the fullest source, unless it has lost turns that a record still holds.
fn fullest_source(native: Option<&NativeConversation>, records: &HostAndKeptRecords) -> Option<TurnSource> {
    let kept = records.kept.as_ref().map(|kept| &kept.summary).filter(|summary| summary.turns > 0);
    let studio = records.studio.as_ref().map(|studio| &studio.summary).filter(|summary| summary.turns > 0);
    match native {
        Some(NativeConversation { session, may_be_prompted, obstacle, .. })
            if *may_be_prompted || session.kind == SessionKind::Subagent =>
        {
            let has_lost_turns = |kept: &RecordSummary| {
                // Turns that were not counted are lost only if part of the transcript is.
                let is_broken = |obstacle: &Finding| matches!(obstacle.code, Code::BaseMissing | Code::Damaged);
                let has_fewer = |obstacle| session.turns.map_or(is_broken(obstacle), |turns| turns < kept.turns);
                obstacle.as_ref().is_some_and(has_fewer) && kept.last_active_at >= session.last_active_at
            };
            Some(if kept.is_some_and(has_lost_turns) { TurnSource::Kept } else { TurnSource::Native })
        }
        _ => match (kept, studio) {
            (Some(kept), Some(studio)) if studio.turns > kept.turns => Some(TurnSource::Studio),
            (Some(_), _) => Some(TurnSource::Kept),
            (None, studio) => studio.map(|_| TurnSource::Studio),
        },
    }
}
