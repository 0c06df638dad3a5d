//! Work that seems lost, soon will be, or cannot be read in full.

use std::collections::BTreeMap;

use threadline_core::{Agent, Code, Finding, Place, Repository, Result, file::Stamp, text};
use threadline_history::{Drift, History, Session};

use crate::settings;

/// How many of each agent's newest transcripts are searched for unknown types, and the largest that is.
const DRIFT_SAMPLE: usize = 20;
const MAX_DRIFT_BYTES: u64 = 32 << 20;

/// How many related directories are named.
const MAX_ELSEWHERE: usize = 3;

/// How many days before Claude Code's clean-up the warning starts.
const CLEANUP_NOTICE_DAYS: u64 = 7;

/// The directories, nearest first, that hold conversations which a person might expect to find in `directory`.
pub(super) fn elsewhere(sessions: &[Session], directory: &Place) -> Vec<Finding> {
    let mut counts = BTreeMap::<&str, usize>::new();
    sessions.iter().filter_map(|session| session.cwd.as_deref()).for_each(|cwd| *counts.entry(cwd).or_default() += 1);
    let own_repository = Repository::around(directory);
    let is_in_own_repository = |other: &Place| {
        let Some(own) = &own_repository else { return false };
        Repository::around(other).is_some_and(|repository| repository.is_same(own))
    };
    let relation = |other: &Place| match (other.exists(), other.real()) {
        _ if other == directory => None,
        (false, path) if path.file_name() == directory.real().file_name() => Some((0, "gone, perhaps moved here")),
        (true, _) if directory.is_within(other) => Some((1, "a parent of this one")),
        (true, _) if is_in_own_repository(other) => Some((2, "a worktree or folder of the same repository")),
        _ => None,
    };
    // A directory that is gone may have become this one under another name, but nothing says so.
    let gone = counts.keys().map(Place::new).filter(|other| !other.exists() && other != directory);
    let gone = gone.filter(|other| relation(other).is_none()).count();
    let mut related: Vec<_> = counts.into_iter().filter_map(|it| Some((relation(&Place::new(it.0))?, it))).collect();
    related.sort();
    let more = related.len().saturating_sub(MAX_ELSEWHERE) + gone;
    let named = related.into_iter().take(MAX_ELSEWHERE).map(|((_, relation), (cwd, count))| {
        let message = format!("holds {count} of the conversations; the directory is {relation}");
        let remedy = format!(
            "Run `threadline history {}`. `threadline continue ID .` carries one here.",
            threadline_core::text::shell_word(cwd)
        );
        Finding::new(Code::SavedElsewhere, message).with_path(cwd).with_remedy(remedy)
    });
    let rest = Finding::new(
        Code::SavedElsewhere,
        format!("other directories that are related or gone hold conversations: {more}"),
    );
    named.chain((more > 0).then(|| rest.with_remedy("Run `threadline history --all`."))).collect()
}

/// A warning if Claude Code is about to delete transcripts of which no record is kept. It goes by their mtime.
pub(super) fn near_cleanup(history: &History, sessions: &[Session]) -> Option<Finding> {
    let days = settings::cleanup_days(history.stores());
    let age_in_days = |session: &Session| {
        Some(Stamp::of(session.path.as_ref()?.as_ref()).ok()?.modified.elapsed().ok()?.as_secs() / 86_400)
    };
    let is_at_risk = |session: &&Session| {
        let is_old = || age_in_days(session).is_some_and(|age| age + CLEANUP_NOTICE_DAYS >= days);
        session.agent == Agent::ClaudeCode && is_old() && !history.is_kept(session)
    };
    let count = sessions.iter().filter(is_at_risk).count();
    let message = format!("Claude Code deletes transcripts after {days} days; {count} here are near that and not kept");
    (count > 0).then(|| Finding::new(Code::CleanupNear, message).with_path(&history.stores().claude_dir.path))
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
