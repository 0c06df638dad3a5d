//! Saving and removing kept records, and reading a conversation together with its record.

use std::path::{Path, PathBuf};

use serde::Serialize;
use threadline_core::{
    Agent, Code, Error, Finding, IoContext, Place, Places, Result, Severity,
    durable::{self, Access},
    file, parallel,
};

use crate::{
    catalog::{Conversation, History, TurnSource},
    model::{Query, Reason, Selector, Session, Wanted},
    read::ok_or_report,
    records::{
        kept::CompactTurn,
        kept::format::Head,
        kept::format::Stored,
        kept::format::VERSION,
        kept::format::damaged,
        kept::format::{self},
        kept::merge,
        kept::turn,
    },
};

/// How far a host's time for a prompt may be from the agent's. It can take 15 seconds to find a rollout.
const HOST_DELAY_MS: i64 = 30_000;
/// The most bytes that a record keeps of one prompt, reply, plan or summary.
const MAX_TEXT: usize = 64 << 10;

/// What [`History::keep`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Kept {
    /// The ids of the conversations whose records were written.
    pub saved: Vec<String>,
    /// How many records were up to date already.
    pub unchanged: usize,
    /// What could not be read or saved. A finding of severity `error` is a conversation that was not kept.
    pub findings: Vec<Finding>,
}

impl History {
    /// Saves a compact record of each conversation that `query` lists, so that it can be continued after the agent
    /// has deleted its transcript.
    ///
    /// Records are private to the user, with credentials masked and no tool output. A turn that an earlier record
    /// held is never lost or made worse, and a damaged record is mended. Fails if another `keep` holds the lock for
    /// too long.
    pub fn keep(&self, query: &Query) -> Result<Kept> {
        let directory = query.cwd.as_ref().map(Place::new);
        let query = query.clone().subagents(false);
        let mut findings = Vec::new();
        let mut conversations = self.listed(&query, directory.as_ref(), &Places::default(), &mut findings)?;
        conversations.truncate(query.limit.unwrap_or(usize::MAX));
        self.keep_all(conversations, findings)
    }

    /// Saves a compact record of one conversation. Fails as [`keep`](History::keep) and
    /// [`session`](History::session) do.
    pub fn keep_conversation(&self, conversation: impl Into<Selector>) -> Result<Kept> {
        let mut findings = Vec::new();
        let found = self.find_quickly(&conversation.into(), &mut findings)?;
        self.keep_all(vec![found], findings)
    }

    fn keep_all(&self, mut conversations: Vec<Conversation>, mut findings: Vec<Finding>) -> Result<Kept> {
        conversations.retain(|found| found.turn_source.is_some());
        let listed = conversations.len();
        let mut is_up_to_date = parallel::map(&conversations, |found| self.is_up_to_date(found)).into_iter();
        conversations.retain(|_| is_up_to_date.next() == Some(false));
        let mut saved = Vec::new();
        let mut failures = Vec::new();
        if !conversations.is_empty() {
            let _lock = self.kept_store().lock()?;
            Agent::ALL.into_iter().try_for_each(|agent| durable::sweep(&self.kept_store().folder(agent)))?;
            for (found, result) in conversations.iter().zip(parallel::map(&conversations, |found| self.save(found))) {
                match result {
                    Ok(()) => saved.push(found.session.id.clone()),
                    Err(error) => failures.push(error.finding()),
                }
            }
        }
        self.progress.check()?;
        // What the listing said about a record is superseded by its being mended, or by the failure to save it.
        let tried: foldhash::HashSet<PathBuf> =
            conversations.iter().map(|found| self.kept_store().path(&found.session)).collect();
        findings.retain(|finding| finding.path.as_ref().is_none_or(|path| !tried.contains(Path::new(path))));
        let records = self.kept_store().root();
        for finding in &mut findings {
            // What cannot be read was not kept, and neither is a conversation whose only record is damaged.
            let is_record = finding.path.as_ref().is_some_and(|path| Path::new(path).starts_with(&records));
            if is_record || matches!(finding.code, Code::Unreadable | Code::NotAFile | Code::IsADirectory) {
                finding.severity = Severity::Error;
            }
        }
        findings.extend(failures);
        Ok(Kept { saved, unchanged: listed - conversations.len(), findings })
    }

    /// Removes the kept record of a conversation, and nothing else. Fails with [`Code::Missing`] if there is none.
    pub fn forget(&self, conversation: impl Into<Selector>) -> Result<Session> {
        let selector = conversation.into();
        // A record that cannot be read gives no row, and may be just the one that has to go.
        let unlisted = |error: Error| {
            let agents = Agent::ALL.into_iter().filter(|agent| selector.agent.is_none_or(|only| only == *agent));
            let mut sessions = agents.map(|agent| Session::new(agent, &selector.id));
            sessions
                .find(|session| error.code() == Code::Missing && self.kept_store().path(session).is_file())
                .ok_or(error)
        };
        let session = self.session(selector.clone()).or_else(unlisted)?;
        let _lock = self.kept_store().lock()?;
        if Selector::is_valid(&session.id) {
            durable::remove(&self.kept_store().path(&session).with_extension("damaged"))?;
        }
        if !(Selector::is_valid(&session.id) && durable::remove(&self.kept_store().path(&session))?) {
            let finding = Finding::new(Code::Missing, format!("no record of {} is kept", session.id));
            return Err(finding.with_remedy("Nothing is needed.").into());
        }
        Ok(session)
    }

    /// Whether a conversation has a kept record that holds its latest turn.
    pub fn is_kept(&self, session: &Session) -> bool {
        let path = self.kept_store().path(session);
        let head = self.kept_store().head(&path);
        head.is_ok_and(|head| head.summary.last_active_at >= session.last_active_at)
    }

    /// A conversation's turns from its transcript, or else from the host's log, with all that its kept record adds.
    pub(crate) fn compact_turns(
        &self,
        found: &Conversation,
        max_text: usize,
    ) -> Result<(Vec<CompactTurn>, Vec<Finding>)> {
        let mut findings = Vec::new();
        let path = self.kept_store().path(&found.session);
        let stored = ok_or_report(Stored::read(&path), &mut findings).unwrap_or_default();
        if stored.is_damaged {
            findings.push(damaged(&path).warning());
        }
        let (turns, damage) = self.merged(found, stored.turns, max_text)?;
        findings.extend(damage);
        Ok((turns, findings))
    }

    /// The turns of a conversation's source, merged with the `kept` ones, and what could not be read of the source.
    fn merged(
        &self,
        found: &Conversation,
        kept: Vec<CompactTurn>,
        max_text: usize,
    ) -> Result<(Vec<CompactTurn>, Vec<Finding>)> {
        let turn_source = source_of(found);
        if turn_source.is_none() && !kept.is_empty() {
            return Ok((kept, Vec::new()));
        }
        let wanted = Wanted::PROMPTS | Wanted::REPLIES | Wanted::TOOLS | Wanted::NOTES | Wanted::USAGE;
        let (current, findings) = turn::compact(self.own_events(found, turn_source, wanted)?, max_text);
        self.progress.check()?;
        let is_intact = findings.is_empty() && found.session.reason != Some(Reason::BaseMissing);
        let has_base = found.native.as_ref().is_some_and(|native| native.parts.len() > 1);
        let kept_until = kept.iter().filter_map(|turn| turn.progress.last_at.or(turn.prompt_at)).max();
        let source = merge::MergeRules {
            slack: if turn_source == Some(TurnSource::Studio) { HOST_DELAY_MS } else { 0 },
            // A file that ends before the record does was cut, and not reverted.
            was_reverted: is_intact && has_base && Some(found.session.last_active_at) >= kept_until,
        };
        Ok((merge::merge(kept, current, source), findings))
    }

    /// Whether the record is intact, and holds all that the conversation's source does.
    fn is_up_to_date(&self, found: &Conversation) -> bool {
        let Some(kept) = &found.records.kept else { return false };
        let Ok(Stored { head: Some(head), is_damaged: false, .. }) = Stored::read(&kept.path) else { return false };
        let session = &found.session;
        let is_unchanged = kept.summary.last_active_at >= session.last_active_at
            && kept.source_bytes == source_bytes(found)
            && kept.summary.title == session.title;
        source_of(found).is_none() || (is_unchanged && head.version == VERSION)
    }

    fn save(&self, found: &Conversation) -> Result<()> {
        let session = &found.session;
        if !Selector::is_valid(&session.id) {
            return Err(Error::new(Code::InvalidId, format!("{:?} cannot name a record", session.id)));
        }
        let path = self.kept_store().path(session);
        let Stored { head: earlier, turns: kept, is_damaged } = Stored::read(&path)?;
        if is_damaged && source_of(found).is_none() {
            return Err(damaged(&path));
        }
        let (turns, findings) = self.merged(found, kept, MAX_TEXT)?;
        if let Some(failure) = findings.into_iter().find(|finding| finding.code == Code::Unreadable) {
            return Err(failure.into());
        }
        let counted = turns.iter().filter(|turn| turn.is_counted()).count();
        durable::create_folder(&self.kept_store().folder(session.agent), Access::Private)?;
        if is_damaged && earlier.as_ref().is_none_or(|head| counted < head.turns as usize) {
            // The damaged part may hold a turn that the source no longer does.
            durable::replace(&path.with_extension("damaged"), &file::read(&path, u64::MAX - 1)?, Access::Private)?;
        }
        let content = format::render(head(found, earlier), &turns).writing(&path)?;
        durable::replace(&path, content.as_bytes(), Access::Private)
    }
}

/// The source that a record is brought up to date from, if there still is one.
fn source_of(found: &Conversation) -> Option<TurnSource> {
    if found.native.as_ref().is_some_and(|native| native.may_be_prompted) {
        return Some(TurnSource::Native);
    }
    found.records.studio.as_ref().filter(|studio| studio.summary.turns > 0).map(|_| TurnSource::Studio)
}

/// The head of a conversation's record. A transcript that was written anew does not move its start or its end back.
fn head(found: &Conversation, earlier: Option<Head>) -> Head {
    let session = &found.session;
    let earlier = earlier.as_ref();
    let starts = [session.created_at, earlier.and_then(|head| head.created_at)];
    Head {
        version: VERSION,
        agent: session.agent,
        id: session.id.clone(),
        cwd: session.cwd.clone(),
        title: session.title.clone(),
        branch: session.branch.clone().or_else(|| earlier?.branch.clone()),
        created_at: starts.into_iter().flatten().min(),
        last_active_at: session.last_active_at.max(earlier.map(|head| head.last_active_at).unwrap_or_default()),
        turns: 0,
        source_bytes: source_bytes(found),
        continues: session.continues.clone().map(|earlier| (earlier.agent, earlier.id)),
        checksum: None,
    }
}

fn source_bytes(found: &Conversation) -> u64 {
    found.native.iter().flat_map(|native| &native.parts).map(|(part, stamp)| part.len.unwrap_or(stamp.len)).sum()
}
