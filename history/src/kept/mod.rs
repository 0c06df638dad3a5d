//! Compact records of our own, which outlive the agents' clean-up: `<own dir>/records/<agent>/<id>.jsonl`.

mod format;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::HashMap;
use serde::Serialize;
use threadline_core::{
    Agent, Code, Error, Finding, IoContext, Lock, Optional, Place, Places, Progress, Result, Stores,
    durable::{self, Access},
    file,
    jsonl::Lines,
    parallel, text,
};

use self::format::{Head, KeptFormat, StoredTurn, VERSION, damaged};
use crate::{
    EventKind, Events, History, Query, Selector, Session, Wanted,
    brief::compact,
    memory::Memory,
    reader::Part,
    store::tolerate,
    transcript::Turns,
    union::{Conversation, Origin, Trace},
};

/// How far a host's time for a prompt may be from the agent's. It can take 15 seconds to find a rollout.
const HOST_DELAY_MS: i64 = 30_000;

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

/// The folder of kept records.
#[derive(Debug)]
pub(crate) struct Shelf {
    own_dir: PathBuf,
    heads: Memory<KeptRecord>,
}

/// A kept record's head.
#[derive(Debug)]
pub(crate) struct KeptRecord {
    path: Arc<Path>,
    pub(crate) trace: Trace,
    source_bytes: u64,
}

impl KeptRecord {
    fn read(path: &Path) -> Result<KeptRecord> {
        let (mut file, stamp) = file::open_stamped(path)?;
        let mut lines = Lines::new(0..stamp.len);
        let line = lines.next(&mut file).reading(path)?.ok_or_else(|| damaged(path))?;
        let Head { cwd, title, branch, created_at, last_active_at, turns, source_bytes, .. } =
            Head::parse(&text::lossy(line.bytes), path)?;
        Ok(KeptRecord {
            path: path.into(),
            trace: Trace { cwd, title, branch, created_at, last_active_at, turns },
            source_bytes,
        })
    }

    pub(crate) fn events(&self, wanted: Wanted, progress: &Progress) -> Events {
        let part = Part { path: self.path.clone(), len: None, format: Box::new(KeptFormat::default()) };
        Events::new(VecDeque::new(), vec![part], wanted, progress)
    }
}

impl Shelf {
    pub(crate) fn new(stores: &Stores) -> Shelf {
        Shelf { own_dir: stores.own_dir.path.clone(), heads: Memory::default() }
    }

    fn folder(&self, agent: Agent) -> PathBuf {
        self.own_dir.join("records").join(agent.as_str())
    }

    fn path(&self, session: &Session) -> PathBuf {
        self.folder(session.agent).join(format!("{}.jsonl", session.id))
    }

    fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.own_dir.join("locks/records.lock"), Lock::TIMEOUT)
    }

    /// The heads of the records whose ids `admits` accepts.
    pub(crate) fn records(
        &self,
        admits: impl Fn(&str) -> bool,
        findings: &mut Vec<Finding>,
    ) -> Vec<((Agent, String), Arc<KeptRecord>)> {
        let mut files = Vec::new();
        for agent in Agent::ALL {
            for entry in file::entries(&self.folder(agent), findings) {
                let id = entry
                    .file_name()
                    .to_str()
                    .and_then(|name| name.strip_suffix(".jsonl"))
                    .filter(|id| admits(id))
                    .map(str::to_owned);
                files.extend(id.map(|id| ((agent, id), entry.path())));
            }
        }
        let heads = parallel::map(&files, |(_, path)| self.heads.get(path, (), |_| true, |_| KeptRecord::read(path)));
        files.into_iter().zip(heads).filter_map(|((key, _), head)| Some((key, tolerate(head, findings)?))).collect()
    }
}

impl History {
    /// Saves a compact record of each conversation that `query` lists, so that it can be continued after the agent
    /// has deleted its transcript.
    ///
    /// Records are private to the user, with credentials masked and no tool output. A turn that an earlier record
    /// held is never lost. Fails if another `keep` holds the lock for too long.
    pub fn keep(&self, query: &Query) -> Result<Kept> {
        let (directory, mut kept) = (query.cwd.as_ref().map(Place::new), Kept::default());
        let query = query.clone().subagents(false);
        let mut conversations = self.listed(&query, directory.as_ref(), &Places::default(), &mut kept.findings)?;
        conversations.truncate(query.limit.unwrap_or(usize::MAX));
        conversations.retain(|found| found.origin.is_some());
        let listed = conversations.len();
        conversations.retain(|found| !is_up_to_date(found));
        kept.unchanged = listed - conversations.len();
        if conversations.is_empty() {
            return Ok(kept);
        }
        let _lock = self.shelf().lock()?;
        Agent::ALL.into_iter().try_for_each(|agent| durable::sweep(&self.shelf().folder(agent)))?;
        for (found, saved) in conversations.iter().zip(parallel::map(&conversations, |found| self.save(found))) {
            match saved {
                Ok(()) => kept.saved.push(found.session.id.clone()),
                Err(error) => kept.findings.push(error.finding()),
            }
        }
        self.progress.check()?;
        Ok(kept)
    }

    /// Removes the kept record of a conversation, and nothing else. Fails with [`Code::Missing`] if there is none.
    pub fn forget(&self, conversation: impl Into<Selector>) -> Result<Session> {
        let selector = conversation.into();
        // A record that cannot be read gives no row, and may be just the one that has to go.
        let unlisted = |error: Error| {
            let agents = Agent::ALL.into_iter().filter(|agent| selector.agent.is_none_or(|only| only == *agent));
            let mut sessions = agents.map(|agent| Session::new(agent, &selector.id));
            sessions.find(|session| error.code() == Code::Missing && self.shelf().path(session).is_file()).ok_or(error)
        };
        let session = self.session(selector.clone()).or_else(unlisted)?;
        let _lock = self.shelf().lock()?;
        if !(Selector::is_valid(&session.id) && durable::remove(&self.shelf().path(&session))?) {
            let finding = Finding::new(Code::Missing, format!("no record of {} is kept", session.id));
            return Err(finding.with_remedy("Nothing is needed.").into());
        }
        Ok(session)
    }

    /// Whether a conversation has a kept record that holds its latest turn.
    pub fn is_kept(&self, session: &Session) -> bool {
        let path = self.shelf().path(session);
        let head = self.shelf().heads.get(&path, (), |_| true, |_| KeptRecord::read(&path));
        head.is_ok_and(|head| head.trace.last_active_at >= session.last_active_at)
    }

    fn save(&self, found: &Conversation) -> Result<()> {
        let session = &found.session;
        if !Selector::is_valid(&session.id) {
            return Err(Error::new(Code::InvalidId, format!("{:?} cannot name a record", session.id)));
        }
        let mut fold = Turns::default();
        for event in self.own_events(found, Wanted::PROMPTS | Wanted::REPLIES | Wanted::TOOLS)? {
            // Only a turn's last message is kept.
            if let (EventKind::Reply(_), Some(turn)) = (&event.kind, fold.turns.last_mut()) {
                turn.reply = None;
            }
            fold.apply(compact(event));
        }
        self.progress.check()?;
        let path = self.shelf().path(session);
        let (turns, findings) = fold.finish();
        let is_intact = findings.is_empty() && session.reason != Some(Code::BaseMissing);
        let was_reverted = is_intact && found.native.as_ref().is_some_and(|native| native.parts.len() > 1);
        let slack = if found.origin == Some(Origin::Studio) { HOST_DELAY_MS } else { 0 };
        let current = turns.into_iter().map(StoredTurn::from).collect();
        let turns = merge(stored_turns(&path)?, current, slack, was_reverted);
        let head = Head {
            version: VERSION,
            agent: session.agent,
            id: session.id.clone(),
            cwd: session.cwd.clone(),
            title: session.title.clone(),
            branch: session.branch.clone(),
            created_at: session.created_at,
            last_active_at: session.last_active_at,
            turns: turns.iter().filter(|turn| turn.prompt.is_some() && !turn.discarded).count() as u32,
            source_bytes: source_bytes(found),
        };
        let lines = [serde_json::to_string(&head)].into_iter().chain(turns.iter().map(serde_json::to_string));
        let content: serde_json::Result<String> = lines.map(|line| Ok(line? + "\n")).collect();
        durable::create_folder(&self.shelf().folder(session.agent), Access::Private)?;
        durable::replace(&path, content.map_err(std::io::Error::from).writing(&path)?.as_bytes(), Access::Private)
    }
}

fn source_bytes(found: &Conversation) -> u64 {
    found.native.iter().flat_map(|native| &native.parts).map(|(part, stamp)| part.len.unwrap_or(stamp.len)).sum()
}

fn is_up_to_date(found: &Conversation) -> bool {
    let has_not_changed = |kept: &Arc<KeptRecord>| {
        (kept.trace.last_active_at, kept.source_bytes, &kept.trace.title)
            == (found.session.last_active_at, source_bytes(found), &found.session.title)
    };
    found.origin == Some(Origin::Kept) || found.elsewhere.kept.as_ref().is_some_and(has_not_changed)
}

/// The turns of an existing record. One that cannot be read in full is an error, so that it is never replaced.
fn stored_turns(path: &Path) -> Result<Vec<StoredTurn>> {
    let Some((mut file, stamp)) = file::open(path).optional()? else { return Ok(Vec::new()) };
    let (mut lines, mut turns) = (Lines::new(0..stamp.len), Vec::new());
    let head = lines.next(&mut file).reading(path)?.ok_or_else(|| damaged(path))?;
    Head::parse(&text::lossy(head.bytes), path)?;
    while let Some(line) = lines.next(&mut file).reading(path)? {
        turns.push(serde_json::from_slice(line.bytes).map_err(|_| damaged(path))?);
    }
    Ok(turns)
}

/// The current turns, with each earlier one that the source has since lost put back in its place.
///
/// Two turns are one if they have the same prompt at the same time, give or take `slack` milliseconds.
/// A revert removes turns from Codex's history, so with `was_reverted` the lost ones are marked as discarded.
fn merge(earlier: Vec<StoredTurn>, current: Vec<StoredTurn>, slack: i64, was_reverted: bool) -> Vec<StoredTurn> {
    let lost =
        |turns: &[StoredTurn]| turns.iter().map(|turn| turn.clone().discarded_if(was_reverted)).collect::<Vec<_>>();
    let key = |turn: &StoredTurn| (turn.prompt_at.filter(|_| slack == 0), turn.prompt.clone());
    let millis = |turn: &StoredTurn| turn.prompt_at.unwrap_or_default().as_millis();
    let mut places: HashMap<_, VecDeque<usize>> = HashMap::default();
    for (index, turn) in earlier.iter().enumerate() {
        places.entry(key(turn)).or_default().push_back(index);
    }
    let (mut merged, mut next) = (Vec::new(), 0);
    for turn in current {
        let same = places.get_mut(&key(&turn)).and_then(|same| {
            let lead = |index: &usize| millis(&turn) - millis(&earlier[*index]);
            while same.pop_front_if(|index| *index < next || lead(index) > slack).is_some() {}
            same.pop_front_if(|index| lead(index) >= -slack)
        });
        let Some(index) = same else {
            let before =
                earlier[next..].iter().take_while(|old| old.prompt_at.is_some() && old.prompt_at < turn.prompt_at);
            let end = next + before.count();
            merged.extend(lost(&earlier[next..end]));
            next = end;
            merged.push(turn);
            continue;
        };
        merged.extend(lost(&earlier[next..index]));
        let is_poorer = turn.fullness() < earlier[index].fullness();
        merged.push(if is_poorer { earlier[index].clone().discarded_if(turn.discarded) } else { turn });
        next = index + 1;
    }
    merged.extend(lost(&earlier[next..]));
    merged
}
