//! One row for each conversation, from everything that knows of it.

use std::{
    path::{Component, Path},
    sync::Arc,
};

use foldhash::HashMap;
use threadline_core::{Agent, Code, Finding, Place, Places, Time};

use crate::{
    Continuation, RegistryRow, Session, SessionKind, SessionSource, kept::KeptRecord, store::Native,
    studio::StudioRecord,
};

/// What a record, Studio's or ours, says about a conversation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub(crate) cwd: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) branch: Option<String>,
    pub(crate) created_at: Option<Time>,
    pub(crate) last_active_at: Time,
    pub(crate) turns: u32,
}

/// What is known of a conversation besides its transcript.
#[derive(Debug, Default)]
pub(crate) struct Elsewhere {
    /// The host's rows, oldest first.
    pub(crate) rows: Vec<RegistryRow>,
    pub(crate) studio: Option<StudioRecord>,
    pub(crate) kept: Option<Arc<KeptRecord>>,
}

pub(crate) type Known = HashMap<(Agent, String), Elsewhere>;

impl Elsewhere {
    /// The records that hold a turn, the fuller one first.
    fn traces(&self) -> Vec<&Trace> {
        let all = self.kept.iter().map(|kept| &kept.trace).chain(self.studio.iter().map(|studio| &studio.trace));
        let mut traces: Vec<_> = all.filter(|trace| trace.turns > 0).collect();
        traces.sort_by_key(|trace| std::cmp::Reverse(trace.turns));
        traces
    }

    /// A kept record was made from the transcript, so it knows of a move that the host does not.
    pub(crate) fn cwd(&self) -> Option<&str> {
        let kept = self.kept.as_ref().and_then(|kept| kept.trace.cwd.as_deref());
        kept.or(self.rows.last().map(|row| row.cwd.as_str()))
            .or(self.studio.as_ref().and_then(|studio| studio.trace.cwd.as_deref()))
    }

    /// The host's ids for it, oldest first.
    pub(crate) fn host_ids(&self) -> impl DoubleEndedIterator<Item = &String> {
        self.studio.iter().flat_map(|studio| &studio.host_ids).chain(self.rows.iter().map(|row| &row.id))
    }

    /// The latest binding, from a row of that directory. As in Studio, it must lie within it.
    pub(crate) fn binding_in(&self, cwd: &str, places: &Places) -> Option<String> {
        let row = self.rows.iter().rfind(|row| places.same(&row.cwd, cwd))?;
        let stays_inside = |rest: &Path| rest.components().all(|part| part != Component::ParentDir);
        row.bound_workflow_path.clone().filter(|path| Path::new(path).strip_prefix(&row.cwd).is_ok_and(stays_inside))
    }
}

/// Which of a conversation's sources gives its turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Native,
    Kept,
    Studio,
}

/// A row, and all that went into it.
#[derive(Debug)]
pub(crate) struct Conversation {
    pub(crate) session: Session,
    pub(crate) native: Option<Native>,
    pub(crate) elsewhere: Elsewhere,
    /// `None` when no source holds a turn.
    pub(crate) origin: Option<Origin>,
}

impl Conversation {
    pub(crate) fn new(
        agent: Agent,
        id: &str,
        native: Option<Native>,
        elsewhere: Elsewhere,
        places: &Places,
    ) -> Conversation {
        let mut session = native.as_ref().map_or_else(|| Session::new(agent, id), |native| native.session.clone());
        let (row, traces) = (elsewhere.rows.last(), elsewhere.traces());
        let is_prompted = native.as_ref().is_some_and(|native| native.may_be_prompted);
        let time = |text: &Option<String>| text.as_ref()?.parse::<Time>().ok();
        if !is_prompted && session.kind == SessionKind::Conversation {
            let recorded = traces.iter().map(|trace| trace.last_active_at);
            session.last_active_at =
                recorded.chain(row.and_then(|row| time(&row.last_active_at))).fold(session.last_active_at, Time::max);
            session.turns =
                traces.first().map(|trace| trace.turns).or(session.turns).or(elsewhere.studio.as_ref().map(|_| 0));
            session.cwd = elsewhere.cwd().map(str::to_owned).or(session.cwd);
        }
        session.cwd = session.cwd.or_else(|| elsewhere.cwd().map(str::to_owned));
        let kept_title = elsewhere.kept.as_ref().and_then(|kept| kept.trace.title.clone());
        let recorded_title = || traces.iter().find_map(|trace| trace.title.clone());
        session.title = session.title.or(kept_title).or_else(|| row?.own_title()).or_else(recorded_title);
        session.branch =
            session.branch.or_else(|| traces.iter().find_map(|trace| trace.branch.clone()).filter(|_| !is_prompted));
        session.created_at = session
            .created_at
            .or_else(|| traces.iter().find_map(|trace| trace.created_at))
            .or_else(|| time(&elsewhere.rows.first()?.created_at));
        session.sources.extend(
            row.map(|_| SessionSource::Registry).into_iter().chain(traces.first().map(|_| SessionSource::Record)),
        );
        session.continues = session.continues.or_else(|| elsewhere.kept.as_ref()?.continues.clone());
        session.host_session_id = elsewhere.host_ids().next_back().cloned();
        session.binding = session.cwd.as_ref().and_then(|cwd| elsewhere.binding_in(cwd, places));

        let origin = origin(native.as_ref(), &elsewhere);
        let mut conversation = Conversation { session, native, elsewhere, origin };
        conversation.session.reason = conversation.obstacle(None, places).map(|finding| finding.code);
        conversation.session.continuation = match (conversation.session.reason, origin) {
            (None, _) => Continuation::Resume,
            (Some(Code::Subagent), _) | (_, None) => Continuation::None,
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
                (self.origin.is_some() && !is_superseded) || !self.elsewhere.rows.is_empty()
            }
        }
    }

    /// Why it could not be resumed in `directory`, or else in its own, leaving aside whether it is in use.
    pub(crate) fn obstacle(&self, directory: Option<&Place>, places: &Places) -> Option<Finding> {
        let Some(native) = &self.native else {
            let finding =
                Finding::new(Code::Missing, format!("{} no longer holds its transcript", self.session.agent.label()));
            return Some(if self.origin.is_some() {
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

/// The transcript is the fullest source, unless it has lost turns that a record still holds.
fn origin(native: Option<&Native>, elsewhere: &Elsewhere) -> Option<Origin> {
    let kept = elsewhere.kept.as_ref().map(|kept| &kept.trace).filter(|trace| trace.turns > 0);
    let studio = elsewhere.studio.as_ref().map(|studio| &studio.trace).filter(|trace| trace.turns > 0);
    match native {
        Some(Native { session, may_be_prompted, obstacle, .. })
            if *may_be_prompted || session.kind == SessionKind::Subagent =>
        {
            let has_lost_turns = |kept: &Trace| {
                // Turns that were not counted are lost only if part of the transcript is.
                let is_broken = |obstacle: &Finding| matches!(obstacle.code, Code::BaseMissing | Code::Damaged);
                let has_fewer = |obstacle| session.turns.map_or(is_broken(obstacle), |turns| turns < kept.turns);
                obstacle.as_ref().is_some_and(has_fewer) && kept.last_active_at >= session.last_active_at
            };
            Some(if kept.is_some_and(has_lost_turns) { Origin::Kept } else { Origin::Native })
        }
        _ => match (kept, studio) {
            (Some(kept), Some(studio)) if studio.turns > kept.turns => Some(Origin::Studio),
            (Some(_), _) => Some(Origin::Kept),
            (None, studio) => studio.map(|_| Origin::Studio),
        },
    }
}
