//! The handle on a set of stores: listing them, and finding one conversation.

use std::{cmp::Reverse, collections::VecDeque, sync::Arc};

use foldhash::HashSet;
use threadline_core::{Agent, Code, Error, Finding, Location, Place, Places, Progress, Repository, Result, Stores};

use crate::{
    Events, Listing, Query, RegistryRow, Selector, Session, SessionSource, StoreKind, StoreReport, Wanted, chain,
    kept::Shelf,
    store::{self, Request, Scope, Store, is_uuid},
    studio::Studio,
    union::{Conversation, Known, Origin},
};

/// Up to so many directories get a pass over the stores each. For more, one pass over every conversation is quicker.
const MAX_DIRECTORY_PASSES: usize = 16;

/// The conversations in a set of [`Stores`].
///
/// It remembers what it has read, so keep one: a later listing only looks at each file's stamp and parses what was
/// appended. Clones share that memory, and any thread may use them.
#[derive(Clone, Debug)]
pub struct History {
    shared: Arc<Shared>,
    registry: Option<Arc<[RegistryRow]>>,
    pub(crate) progress: Progress,
}

#[derive(Debug)]
struct Shared {
    stores: Stores,
    agents: Vec<Box<dyn Store>>,
    studio: Studio,
    shelf: Shelf,
}

/// What [`History::find`] needs besides the id.
pub(crate) struct Lookup<'a> {
    pub(crate) near: Option<&'a Place>,
    pub(crate) scan_limit: u64,
    pub(crate) places: &'a Places,
}

impl History {
    /// A history of `stores`. Nothing is read yet.
    pub fn new(stores: Stores) -> History {
        let (agents, studio, shelf) = (store::all(&stores), Studio::new(&stores.state_root.path), Shelf::new(&stores));
        History {
            shared: Arc::new(Shared { stores, agents, studio, shelf }),
            registry: None,
            progress: Progress::default(),
        }
    }

    /// The same history, with a host's live registry rows in place of its file.
    #[must_use]
    pub fn with_registry(&self, rows: impl Into<Arc<[RegistryRow]>>) -> History {
        History { registry: Some(rows.into()), ..self.clone() }
    }

    /// The same history, reporting to `progress` and stopping when that is cancelled.
    #[must_use]
    pub fn with_progress(&self, progress: Progress) -> History {
        History { progress, ..self.clone() }
    }

    /// The stores that it reads.
    pub fn stores(&self) -> &Stores {
        &self.shared.stores
    }

    /// Lists conversations. Whatever cannot be read is a finding; the only error is cancellation.
    pub fn list(&self, query: &Query) -> Result<Listing> {
        let (directory, places, mut findings) = (query.cwd.as_ref().map(Place::new), Places::default(), Vec::new());
        let mut conversations = self.listed(query, directory.as_ref(), &places, &mut findings)?;
        let sources = self.sources(query.agent, &conversations);
        let in_other_worktrees = match &directory {
            Some(directory) if !query.worktrees => {
                self.count_in_worktrees(query, directory, &conversations, &places)?
            }
            _ => 0,
        };
        conversations.truncate(query.limit.unwrap_or(usize::MAX));
        let sessions = conversations.into_iter().map(|found| found.session).collect();
        Ok(Listing { sessions, in_other_worktrees, sources, findings })
    }

    /// One conversation's row. Fails if the id is invalid, unknown or ambiguous.
    pub fn session(&self, conversation: impl Into<Selector>) -> Result<Session> {
        Ok(self.find_quickly(&conversation.into(), &mut Vec::new())?.session)
    }

    /// One conversation's events, through any history that it builds on. Fails as [`session`](History::session) does.
    pub fn events(&self, conversation: impl Into<Selector>, wanted: Wanted) -> Result<Events> {
        let found = self.find_quickly(&conversation.into(), &mut Vec::new())?;
        self.events_of(&found, found.origin, wanted)
    }

    pub(crate) fn listed(
        &self,
        query: &Query,
        directory: Option<&Place>,
        places: &Places,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Conversation>> {
        let mut directories = Vec::from_iter(directory.cloned());
        if let Some(directory) = directory.filter(|_| query.worktrees) {
            directories.extend(worktree_directories(directory, findings));
        }
        self.listed_in(query, &directories, places, findings)
    }

    /// How many rows [`Query::worktrees`] would add to `listed`. Files are read only through windows.
    fn count_in_worktrees(
        &self,
        query: &Query,
        directory: &Place,
        listed: &[Conversation],
        places: &Places,
    ) -> Result<usize> {
        let directories = worktree_directories(directory, &mut Vec::new());
        if directories.is_empty() {
            return Ok(0);
        }
        let others = self.listed_in(&query.clone().scan_limit(0), &directories, places, &mut Vec::new())?;
        let listed: HashSet<_> = listed.iter().map(row_key).collect();
        Ok(others.iter().filter(|found| !listed.contains(&row_key(found))).count())
    }

    /// The rows of `directories`, newest first. With no directories, the rows of all.
    fn listed_in(
        &self,
        query: &Query,
        directories: &[Place],
        places: &Places,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Conversation>> {
        // A quick look tells which rows are shown, so that only those need be read whole.
        let reads_unshown_rows = query.limit.is_some() || directories.len() > MAX_DIRECTORY_PASSES;
        let mut shown = None;
        if reads_unshown_rows && query.scan_limit > 0 {
            let rows = self.listed_in(&query.clone().scan_limit(0), directories, places, &mut Vec::new())?;
            let limit = query.limit.unwrap_or(usize::MAX);
            shown = Some(rows.into_iter().take(limit).map(|found| found.session.id).collect());
        }
        let request = Request {
            scope: Scope::All,
            claimed: &HashSet::default(),
            subagents: query.subagents,
            scan_limit: query.scan_limit,
            shown: shown.as_ref(),
            places,
            progress: &self.progress,
        };
        let mut conversations = match directories {
            [] => self.gather(request, query.agent, findings)?,
            [only] => self.gather(Request { scope: Scope::Directory(only), ..request }, query.agent, findings)?,
            several => self.gather_in(several, request, query.agent, findings)?,
        };
        for native in conversations.iter_mut().filter_map(|found| found.native.as_mut()) {
            findings.append(&mut native.findings);
        }
        conversations.retain(|found| found.is_listed(query.subagents));
        conversations.sort_by_cached_key(|Conversation { session, .. }| {
            (Reverse(session.last_active_at), session.id.clone(), session.agent)
        });
        Ok(conversations)
    }

    /// Every conversation of several directories, once. The scope of `request` is [`Scope::All`].
    fn gather_in(
        &self,
        directories: &[Place],
        request: Request<'_>,
        agent: Option<Agent>,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Conversation>> {
        if directories.len() > MAX_DIRECTORY_PASSES {
            let is_wanted = |cwd: &str| request.places.ask(cwd, |place| directories.contains(place));
            let mut conversations = self.gather(request, agent, findings)?;
            conversations.retain(|found| found.session.cwd.as_deref().is_some_and(is_wanted));
            return Ok(conversations);
        }
        let mut conversations = Vec::new();
        for directory in directories {
            let mut problems = Vec::new();
            let request = Request { scope: Scope::Directory(directory), ..request };
            conversations.extend(self.gather(request, agent, &mut problems)?);
            // Each pass meets the same unreadable stores.
            problems.retain(|problem| !findings.contains(problem));
            findings.extend(problems);
        }
        // A transcript that was copied to another directory's folder is found twice. The latest copy is kept.
        conversations.sort_by_key(|found| Reverse(found.session.last_active_at));
        let mut seen = HashSet::default();
        conversations.retain(|found| seen.insert((found.session.agent, found.session.id.clone())));
        Ok(conversations)
    }

    /// Every conversation in the request's scope, listed or not.
    fn gather(
        &self,
        request: Request<'_>,
        agent: Option<Agent>,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Conversation>> {
        let mut known = self.known(&request, findings);
        let is_claimed = |id: &str, elsewhere: &crate::union::Elsewhere| match request.scope {
            Scope::Id { prefix, .. } => id.starts_with(prefix),
            _ => request.covers(elsewhere.cwd()),
        };
        let mut conversations = Vec::new();
        for store in self.shared.agents.iter().filter(|store| agent.is_none_or(|agent| agent == store.agent())) {
            let agent = store.agent();
            let ours = known.iter().filter(|((owner, id), elsewhere)| *owner == agent && is_claimed(id, elsewhere));
            let mut claimed: Vec<String> = ours.map(|((_, id), _)| id.clone()).collect();
            if let Scope::Id { prefix, .. } = request.scope {
                claimed.extend(hosted_as(&known, agent, prefix));
            }
            let natives = store.conversations(
                &Request { claimed: &claimed.iter().map(String::as_str).collect(), ..request },
                findings,
            );
            for native in natives {
                let key = (agent, native.session.id.clone());
                let elsewhere = known.remove(&key).unwrap_or_default();
                conversations.push(Conversation::new(agent, &key.1, Some(native), elsewhere, request.places));
            }
            for id in claimed {
                let elsewhere = known.remove(&(agent, id.clone()));
                conversations
                    .extend(elsewhere.map(|elsewhere| Conversation::new(agent, &id, None, elsewhere, request.places)));
            }
            let sessions = conversations.iter_mut().map(|found| &mut found.session);
            chain::link(&self.stores().own_dir.path, agent, sessions.filter(|session| session.agent == agent));
            // Agents do not share UUIDs, so there is no need to walk the other stores.
            if matches!(request.scope, Scope::Id { prefix, .. } if is_uuid(prefix)) && !conversations.is_empty() {
                break;
            }
        }
        self.progress.check()?;
        conversations.retain(|found| request.covers(found.session.cwd.as_deref()));
        Ok(conversations)
    }

    /// What the host and the kept records know.
    fn known(&self, request: &Request<'_>, findings: &mut Vec<Finding>) -> Known {
        let (Shared { studio, shelf, .. }, mut known) = (&*self.shared, Known::default());
        for row in self.registry.clone().unwrap_or_else(|| studio.registry(findings)).iter() {
            if let Some((agent, id)) = row.conversation() {
                known.entry((agent, id.to_owned())).or_default().rows.push(row.clone());
            }
        }
        for (key, record) in studio.records(&self.progress, findings) {
            known.entry(key).or_default().studio = Some(record);
        }
        let hosted: HashSet<String> = match request.scope {
            Scope::Id { prefix, .. } => {
                Agent::ALL.into_iter().filter_map(|agent| hosted_as(&known, agent, prefix)).collect()
            }
            _ => HashSet::default(),
        };
        for (key, record) in shelf.records(|id| request.admits(id) || hosted.contains(id), findings) {
            known.entry(key).or_default().kept = Some(record);
        }
        known
    }

    fn sources(&self, agent: Option<Agent>, conversations: &[Conversation]) -> Vec<StoreReport> {
        let report = |store, location: &Location, counts: &dyn Fn(&Conversation) -> bool| StoreReport {
            store,
            path: location.path.to_string_lossy().into_owned(),
            chosen_by: location.chosen_by,
            exists: location.path.is_dir(),
            rows: conversations.iter().filter(|found| counts(found)).count(),
        };
        let stores = self.stores();
        let agents = self.shared.agents.iter().filter(|store| agent.is_none_or(|agent| agent == store.agent()));
        let natives = agents.map(|store| {
            let is_its = |found: &Conversation| {
                found.session.agent == store.agent() && found.session.sources.contains(&SessionSource::Native)
            };
            report(store.kind(), stores.of(store.agent()), &is_its)
        });
        let studio =
            report(StoreKind::AgentStudio, &stores.state_root, &|found| found.session.host_session_id.is_some());
        natives
            .chain([studio, report(StoreKind::Threadline, &stores.own_dir, &|found| found.elsewhere.kept.is_some())])
            .collect()
    }

    pub(crate) fn find_quickly(&self, selector: &Selector, findings: &mut Vec<Finding>) -> Result<Conversation> {
        self.find(
            selector,
            &Lookup { near: None, scan_limit: Query::DEFAULT_SCAN_LIMIT, places: &Places::default() },
            findings,
        )
    }

    pub(crate) fn find(
        &self,
        selector: &Selector,
        lookup: &Lookup<'_>,
        findings: &mut Vec<Finding>,
    ) -> Result<Conversation> {
        let id = selector.id.as_str();
        if !Selector::is_valid(id) {
            return Err(Error::new(Code::InvalidId, format!("{id:?} is not a conversation id")));
        }
        let request = Request {
            scope: Scope::Id { prefix: id, near: lookup.near },
            claimed: &HashSet::default(),
            // Claude Code's subagents take a walk to find, which only their own kind of id is worth.
            subagents: id.starts_with("agent-"),
            scan_limit: lookup.scan_limit,
            shown: None,
            places: lookup.places,
            progress: &self.progress,
        };
        let mut matches = self.gather(request, selector.agent, findings)?;
        // An id is copied from a listing, so the whole id comes first, and then the rows that a listing shows.
        let rank = |found: &Conversation| (found.session.id == id, found.is_listed(false));
        let best = matches.iter().map(rank).max();
        matches.retain(|found| Some(rank(found)) == best);
        if let [first, second, ..] = matches.as_slice() {
            let (count, first, second) = (matches.len(), &first.session.id, &second.session.id);
            return Err(Error::new(
                Code::AmbiguousId,
                format!("{count} conversations match {id}, such as {first} and {second}"),
            ));
        }
        // "Could not look" is not "not there".
        let unreadable = || findings.iter().find(|finding| finding.code == Code::Unreadable).cloned();
        matches.pop().ok_or_else(|| {
            unreadable()
                .unwrap_or_else(|| Finding::new(Code::Missing, format!("no conversation has the id {id}")))
                .into()
        })
    }

    /// The events of one of a conversation's sources.
    pub(crate) fn events_of(&self, found: &Conversation, origin: Option<Origin>, wanted: Wanted) -> Result<Events> {
        let Conversation { native, elsewhere, session, .. } = found;
        match (origin, &elsewhere.kept, &elsewhere.studio) {
            (Some(Origin::Kept), Some(kept), _) => Ok(kept.events(wanted, &self.progress)),
            (Some(Origin::Studio), _, Some(record)) => {
                self.shared.studio.events(&session.id, record, wanted, &self.progress)
            }
            _ => match native {
                Some(crate::store::Native { parts, obstacle: Some(obstacle), .. }) if parts.is_empty() => {
                    Err(obstacle.clone().into())
                }
                _ => {
                    let parts = native.iter().flat_map(|native| &native.parts).map(|(part, _)| part.clone());
                    Ok(Events::new(VecDeque::new(), parts.collect(), wanted, &self.progress))
                }
            },
        }
    }

    pub(crate) fn store(&self, agent: Agent) -> &dyn Store {
        let store = self.shared.agents.iter().find(|store| store.agent() == agent);
        store.expect("`store::all` has a store for every agent").as_ref()
    }

    pub(crate) fn studio(&self) -> &Studio {
        &self.shared.studio
    }

    pub(crate) fn shelf(&self) -> &Shelf {
        &self.shared.shelf
    }
}

fn row_key(found: &Conversation) -> (Agent, &str) {
    (found.session.agent, &found.session.id)
}

/// The top of each other worktree of the repository around `directory`, and in each the subfolder that `directory` is.
fn worktree_directories(directory: &Place, findings: &mut Vec<Finding>) -> Vec<Place> {
    let Some(repository) = Repository::around(directory) else { return Vec::new() };
    let mut directories = repository.other_worktrees(findings);
    if let Ok(subfolder) = directory.real().strip_prefix(repository.top())
        && !subfolder.as_os_str().is_empty()
    {
        let below: Vec<Place> = directories.iter().map(|top| Place::new(top.real().join(subfolder))).collect();
        directories.extend(below);
    }
    directories
}

/// The conversation that the host's session `host_id` last held with `agent`.
fn hosted_as(known: &Known, agent: Agent, host_id: &str) -> Option<String> {
    let held =
        known.iter().filter(|((owner, _), elsewhere)| *owner == agent && elsewhere.host_ids().any(|id| id == host_id));
    let latest = held.max_by_key(|(_, elsewhere)| {
        (
            elsewhere.rows.iter().any(|row| row.id == host_id),
            elsewhere.studio.as_ref().map(|studio| studio.trace.last_active_at),
        )
    });
    latest.map(|((_, id), _)| id.clone())
}
