//! Conversations that are in another directory, are about to be deleted, or hold unknown records.

use std::collections::BTreeMap;

use threadline_core::{Agent, Code, Finding, Place, Repository, Result, file::Stamp, text};
use threadline_history::{Drift, History, Session};

use crate::agents::driver;

/// How many of each agent's newest transcripts are searched for unknown types, and the largest that is.
const DRIFT_SAMPLE: usize = 20;
const MAX_DRIFT_BYTES: u64 = 32 << 20;

/// How many related directories are named.
const MAX_RELATED: usize = 3;

/// How many days before an agent's clean-up the warning starts.
const CLEANUP_NOTICE_DAYS: u64 = 7;

/// How another directory is related to the examined one. The closest relation comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Moved,
    Parent,
    SameRepository,
}

impl Relation {
    /// How `other` is related to `directory`, which lies in `repository`.
    fn of(other: &Place, directory: &Place, repository: Option<&Repository>) -> Option<Relation> {
        if !other.exists() {
            let has_same_name = other.real().file_name() == directory.real().file_name();
            return has_same_name.then_some(Relation::Moved);
        }
        if directory.is_within(other) {
            return Some(Relation::Parent);
        }
        let repository = repository?;
        Repository::around(other)?.is_same(repository).then_some(Relation::SameRepository)
    }

    fn description(self) -> &'static str {
        match self {
            Relation::Moved => "gone, perhaps moved here",
            Relation::Parent => "a parent of this one",
            Relation::SameRepository => "a worktree or folder of the same repository",
        }
    }
}

/// The directories, nearest first, that hold conversations which a person might expect to find in `directory`.
pub(super) fn in_related_directories(sessions: &[Session], directory: &Place) -> Vec<Finding> {
    let mut counts = BTreeMap::<&str, usize>::new();
    for cwd in sessions.iter().filter_map(|session| session.cwd.as_deref()) {
        *counts.entry(cwd).or_default() += 1;
    }
    let repository = Repository::around(directory);
    let mut related = Vec::new();
    let mut gone = 0;
    for (cwd, count) in counts {
        let other = Place::new(cwd);
        if other == *directory {
            continue;
        }
        match Relation::of(&other, directory, repository.as_ref()) {
            Some(relation) => related.push((relation, cwd, count)),
            // A directory that is gone may have been renamed to this one, so it is counted, though not named.
            None if !other.exists() => gone += 1,
            None => {}
        }
    }
    related.sort();

    let mut findings = Vec::new();
    for (relation, cwd, count) in related.iter().take(MAX_RELATED) {
        let message = format!("holds {count} of the conversations; the directory is {}", relation.description());
        let remedy =
            format!("Run `threadline history {}`. `threadline continue ID .` carries one here.", text::shell_word(cwd));
        findings.push(Finding::new(Code::SavedElsewhere, message).with_path(cwd).with_remedy(remedy));
    }
    let unnamed = related.len().saturating_sub(MAX_RELATED) + gone;
    if unnamed > 0 {
        let message = format!("other directories that are related or gone hold conversations: {unnamed}");
        findings.push(Finding::new(Code::SavedElsewhere, message).with_remedy("Run `threadline history --all`."));
    }
    findings
}

/// A warning if `agent` is about to delete transcripts of which no record is kept.
pub(super) fn near_cleanup(history: &History, agent: Agent, sessions: &[Session]) -> Option<Finding> {
    let days = driver(agent).retention_days(history.stores())?;
    let is_old = |session: &Session| days_since_modified(session).is_some_and(|age| age + CLEANUP_NOTICE_DAYS >= days);
    let is_at_risk = |session: &&Session| session.agent == agent && is_old(session) && !history.is_kept(session);
    let count = sessions.iter().filter(is_at_risk).count();
    if count == 0 {
        return None;
    }
    let message =
        format!("{} deletes transcripts after {days} days; {count} here are near that and not kept", agent.label());
    Some(Finding::new(Code::CleanupNear, message).with_path(&history.stores().of(agent).path))
}

fn days_since_modified(session: &Session) -> Option<u64> {
    let path = session.path.as_ref()?;
    let stamp = Stamp::of(path.as_ref()).ok()?;
    let age = stamp.modified.elapsed().ok()?;
    Some(age.as_secs() / 86_400)
}

/// A warning for each version of an agent that has lately written types which Threadline does not know.
pub(super) fn drift(history: &History, newest_first: &[Session]) -> Result<Vec<Finding>> {
    let is_small = |session: &&Session| {
        session.path.as_ref().is_some_and(|path| Stamp::of(path.as_ref()).is_ok_and(|it| it.len <= MAX_DRIFT_BYTES))
    };
    let latest_of = |agent| {
        newest_first.iter().filter(move |session| session.agent == agent).filter(is_small).take(DRIFT_SAMPLE).cloned()
    };
    let sample: Vec<Session> = Agent::ALL.into_iter().flat_map(latest_of).collect();
    let describe = |drift: Drift| {
        let version = drift.version.as_deref().map_or("of an unknown version", |version| text::head(version, 40));
        let types: Vec<_> = drift.types.iter().map(|(kind, count)| format!("{count} of `{kind}`")).collect();
        let message = format!("{} {version} wrote unknown types: {}", drift.agent.label(), types.join(", "));
        Finding::new(Code::UnknownRecords, message).with_path(&history.stores().of(drift.agent).path)
    };
    Ok(history.drift(&sample)?.into_iter().map(describe).collect())
}
