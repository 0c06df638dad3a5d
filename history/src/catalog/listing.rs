//! Listing the conversations of one directory, of its worktrees or of every directory.

use std::cmp::Reverse;

use foldhash::HashSet;
use threadline_core::{Agent, Finding, Location, Place, Places, Repository, Result};

use crate::{
    agents::{Scope, StoreQuery},
    catalog::{Conversation, History},
    model::{Listing, Query, SessionSource, StoreKind, StoreReport},
};

/// Up to so many directories get a pass over the stores each. For more, one pass over every conversation is quicker.
const MAX_DIRECTORY_PASSES: usize = 16;

impl History {
    /// Lists conversations. Whatever cannot be read is a finding; the only error is cancellation.
    pub fn list(&self, query: &Query) -> Result<Listing> {
        let directory = query.cwd.as_ref().map(Place::new);
        let places = Places::default();
        let mut findings = Vec::new();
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
        if reads_unshown_rows && query.scan_limit_bytes() > 0 {
            let rows = self.listed_in(&query.clone().scan_limit(0), directories, places, &mut Vec::new())?;
            let limit = query.limit.unwrap_or(usize::MAX);
            shown = Some(rows.into_iter().take(limit).map(|found| found.session.id).collect());
        }
        let request = StoreQuery {
            scope: Scope::All,
            claimed: &HashSet::default(),
            subagents: query.subagents,
            scan_limit: query.scan_limit_bytes(),
            shown: shown.as_ref(),
            places,
            progress: &self.progress,
        };
        let mut conversations = match directories {
            [] => self.gather(request, query.agent, findings)?,
            [only] => self.gather(StoreQuery { scope: Scope::Directory(only), ..request }, query.agent, findings)?,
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
        request: StoreQuery<'_>,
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
            let request = StoreQuery { scope: Scope::Directory(directory), ..request };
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

    fn sources(&self, agent: Option<Agent>, conversations: &[Conversation]) -> Vec<StoreReport> {
        let report = |store, location: &Location, counts: &dyn Fn(&Conversation) -> bool| StoreReport {
            store,
            path: location.path.to_string_lossy().into_owned(),
            chosen_by: location.chosen_by,
            exists: location.path.is_dir(),
            rows: conversations.iter().filter(|found| counts(found)).count(),
        };
        let stores = self.stores();
        let natives = self.stores_of(agent).map(|store| {
            let is_its = |found: &Conversation| {
                found.session.agent == store.agent() && found.session.sources.contains(&SessionSource::Native)
            };
            report(store.kind(), stores.of(store.agent()), &is_its)
        });
        let studio =
            report(StoreKind::AgentStudio, &stores.state_root, &|found| found.session.host_session_id.is_some());
        natives
            .chain([studio, report(StoreKind::Threadline, &stores.own_dir, &|found| found.records.kept.is_some())])
            .collect()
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
