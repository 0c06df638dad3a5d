//! What to audit: the homes and the filters.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::tz::TimeZone;
use serde::Deserialize;
use threadline_core::{Agent, Code, Error, Finding, Place, Places, Progress, Result, Stores, Time, parallel};
use threadline_history::{History, Query, plumbing::StoreFiles, secrets};

use crate::TimeBound;

/// One machine's or one person's stores, under a label that every row from them carries.
#[derive(Clone, Debug)]
pub struct Home {
    pub(crate) label: Arc<str>,
    pub(crate) history: History,
}

impl Home {
    /// The label of the current user's own home.
    pub const LOCAL: &str = "local";

    /// The stores of one home.
    pub fn new(label: &str, stores: Stores) -> Home {
        Home { label: label.into(), history: History::new(stores) }
    }

    /// The same home, reporting to `progress` and stopping when that is cancelled, in [`Audit::new`] too.
    #[must_use]
    pub fn with_progress(&self, progress: Progress) -> Home {
        Home { history: self.history.with_progress(progress), ..self.clone() }
    }

    pub(crate) fn files(&self) -> StoreFiles<'_> {
        StoreFiles(&self.history)
    }

    /// Whether any conversation belongs to `directory` or to one under it. What cannot be read adds to `findings`.
    fn has_conversation_within(&self, directory: &Place, findings: &mut Vec<Finding>) -> Result<bool> {
        let places = Places::default();
        let is_within = |cwd: Option<&str>| cwd.is_some_and(|cwd| places.ask(cwd, |place| place.is_within(directory)));
        // Outlines come first, because the audit needs them anyway and the history caches them.
        for agent in Agent::ALL {
            let files = self.files().transcripts(agent, &mut Vec::new());
            let outlines = parallel::filter_map(&files, |file| self.files().outline(file).ok());
            if outlines.iter().any(|outline| is_within(outline.cwd.as_deref())) {
                return Ok(true);
            }
        }
        // A registry row, a record or a logged prompt can outlive its transcript.
        let listing = self.history.list(&Query::all().scan_limit(0))?;
        findings.extend(listing.findings);
        let mut is_named = listing.sessions.iter().any(|session| is_within(session.cwd.as_deref()));
        for agent in Agent::ALL {
            let read = self.files().logged_prompts(agent, |prompt| {
                is_named |= prompt.is_ok_and(|prompt| is_within(prompt.cwd.as_deref()));
            });
            findings.extend(read.err().map(|error| error.warning()));
        }
        Ok(is_named)
    }
}

/// Which rows an audit gives, and how much they show.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct AuditOptions {
    /// Only what happened from this time on: RFC 3339, a date or local time in `tz`, or an age such as `7d`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub since: Option<TimeBound>,
    /// Only what happened before this time, spelled like `since`.
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub until: Option<TimeBound>,
    /// The IANA time zone of days and of times without an offset. The default is this machine's.
    pub tz: Option<String>,
    /// Only the conversations of this directory and of those under it. It must exist, or a conversation must name it.
    pub cwd: Option<PathBuf>,
    /// Only one agent's.
    pub agent: Option<Agent>,
    /// Whether credentials are shown as they are, and not masked.
    pub reveal: bool,
}

/// The transcripts of some homes, with whatever is repeated among them counted once.
#[derive(Clone, Debug)]
pub struct Audit {
    pub(crate) homes: Vec<Home>,
    pub(crate) agent: Option<Agent>,
    pub(crate) zone: TimeZone,
    pub(crate) reveal: bool,
    pub(crate) progress: Progress,
    pub(crate) since: Option<Time>,
    until: Option<Time>,
    directory: Option<Place>,
}

impl Audit {
    /// An audit of `homes`. Nothing is read yet, unless the options name a directory that does not exist.
    ///
    /// Fails if a time or the time zone is not valid, if there is no home or one is not a directory, or if the
    /// directory neither exists nor has a conversation at or under it: a mistyped path must not pass for a clean audit.
    pub fn new(homes: impl IntoIterator<Item = Home>, options: &AuditOptions) -> Result<Audit> {
        let homes: Vec<Home> = homes.into_iter().collect();
        if homes.is_empty() {
            return Err(invalid("there is no home to audit".into()));
        }
        for home in &homes {
            let stores = home.history.stores();
            if Agent::ALL.iter().any(|agent| stores.home.path.ends_with(agent.default_store())) {
                return Err(invalid(format!("{} is a store: name the home that holds it", stores.home.path.display())));
            }
            if !stores.home.path.is_dir() && !Agent::ALL.iter().any(|agent| stores.of(*agent).path.is_dir()) {
                return Err(invalid(format!("the home {} is not a directory", stores.home.path.display())));
            }
        }
        let zone = match &options.tz {
            Some(name) => TimeZone::get(name)
                .map_err(|_| invalid(format!("{name:?} is not a time zone, such as UTC or Europe/Paris")))?,
            None => TimeZone::try_system().unwrap_or(TimeZone::UTC),
        };
        let time = |bound: &Option<TimeBound>| bound.as_ref().map(|bound| bound.in_zone(&zone)).transpose();
        let since = time(&options.since)?;
        let until = time(&options.until)?;
        let directory = options.cwd.as_deref().map(|cwd| known_directory(cwd, &homes)).transpose()?;
        Ok(Audit {
            homes,
            agent: options.agent,
            reveal: options.reveal,
            progress: Progress::default(),
            since,
            until,
            directory,
            zone,
        })
    }

    /// The same audit, reporting to `progress` and stopping when that is cancelled.
    #[must_use]
    pub fn with_progress(&self, progress: Progress) -> Audit {
        let watched = |home: &Home| home.with_progress(progress.clone());
        Audit { homes: self.homes.iter().map(watched).collect(), progress, ..self.clone() }
    }

    /// Whether some of `first..=last` is in the time range. A row without a time is in no range.
    pub(crate) fn covers_time(&self, first: Option<Time>, last: Option<Time>) -> bool {
        self.since.is_none_or(|since| last >= Some(since))
            && self.until.is_none_or(|until| first.is_some_and(|first| first < until))
    }

    pub(crate) fn covers_directory(&self, cwd: Option<&str>, places: &Places) -> bool {
        let Some(directory) = &self.directory else { return true };
        cwd.is_some_and(|cwd| places.ask(cwd, |place| place.is_within(directory)))
    }

    /// `text` with its credentials masked, unless the audit reveals them.
    pub(crate) fn masked(&self, text: String) -> String {
        match (!self.reveal).then(|| secrets::mask(&text)) {
            Some(Cow::Owned(masked)) => masked,
            _ => text,
        }
    }
}

pub(crate) fn invalid(message: String) -> Error {
    Error::new(Code::InvalidArgument, message)
}

/// The directory at `path`, if it exists or has a conversation at or under it, whatever the other filters say.
fn known_directory(path: &Path, homes: &[Home]) -> Result<Place> {
    let directory = Place::new(path);
    if directory.exists() {
        return Ok(directory);
    }
    let mut findings = Vec::new();
    for home in homes {
        if home.has_conversation_within(&directory, &mut findings)? {
            return Ok(directory);
        }
    }
    let argument = path.to_string_lossy();
    let mut message = format!("{argument} is not a directory, and no conversation was found in or under it");
    if let Some(unreadable) = findings.iter().find(|finding| finding.code == Code::Unreadable) {
        message += &format!(" (not searched: {unreadable})");
    }
    let remedy = if homes.iter().any(|home| looks_like_id(home.files().strip_subagent_prefix(&argument))) {
        format!("It looks like a conversation's id. Run `threadline show {argument}` to read that conversation.")
    } else {
        "Check the path. `threadline usage --by project` lists the directories that have conversations.".to_owned()
    };
    Err(Finding::new(Code::InvalidArgument, message).with_remedy(remedy).into())
}

/// Whether `text` could be the start of a UUID.
fn looks_like_id(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}
