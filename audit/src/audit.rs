//! What to audit: the homes and the filters.

use std::{borrow::Cow, path::PathBuf, sync::Arc};

use jiff::{Span, Timestamp, civil::DateTime, tz::TimeZone};
use serde::Deserialize;
use threadline_core::{Agent, Code, Error, Place, Places, Progress, Result, Stores, Time};
use threadline_history::{History, secrets};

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
}

/// Which rows an audit gives, and how much they show.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct AuditOptions {
    /// Only what happened from this time on: RFC 3339, a date or local time in `tz`, or an age such as `7d`.
    pub since: Option<String>,
    /// Only what happened before this time, spelled like `since`.
    pub until: Option<String>,
    /// The IANA time zone of days and of times without an offset. The default is this machine's.
    pub tz: Option<String>,
    /// Only the conversations of this directory and of those under it.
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
    since: Option<Time>,
    until: Option<Time>,
    directory: Option<Place>,
}

impl Audit {
    /// An audit of `homes`. Nothing is read yet.
    ///
    /// Fails if a time or the time zone is not valid, or if there is no home or one is not a directory: a mistyped path must not
    /// pass for a clean audit.
    pub fn new(homes: impl IntoIterator<Item = Home>, options: &AuditOptions) -> Result<Audit> {
        let homes: Vec<Home> = homes.into_iter().collect();
        if homes.is_empty() {
            return Err(invalid("there is no home to audit".into()));
        }
        for home in &homes {
            let stores = home.history.stores();
            if stores.home.path.ends_with(".claude") || stores.home.path.ends_with(".codex") {
                return Err(invalid(format!("{} is a store: name the home that holds it", stores.home.path.display())));
            }
            if ![&stores.home, &stores.claude_dir, &stores.codex_dir].iter().any(|store| store.path.is_dir()) {
                return Err(invalid(format!("the home {} is not a directory", stores.home.path.display())));
            }
        }
        let zone = match &options.tz {
            Some(name) => TimeZone::get(name)
                .map_err(|_| invalid(format!("{name:?} is not a time zone, such as UTC or Europe/Paris")))?,
            None => TimeZone::try_system().unwrap_or(TimeZone::UTC),
        };
        let time = |text: &Option<String>| text.as_deref().map(|text| parse_time(text, &zone)).transpose();
        Ok(Audit {
            homes,
            agent: options.agent,
            reveal: options.reveal,
            progress: Progress::default(),
            since: time(&options.since)?,
            until: time(&options.until)?,
            directory: options.cwd.as_ref().map(Place::new),
            zone,
        })
    }

    /// The same audit, reporting to `progress` and stopping when that is cancelled.
    #[must_use]
    pub fn with_progress(&self, progress: Progress) -> Audit {
        let watched = |home: &Home| Home { history: home.history.with_progress(progress.clone()), ..home.clone() };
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

    /// Text as a row shows it.
    pub(crate) fn shown(&self, text: String) -> String {
        match (!self.reveal).then(|| secrets::mask(&text)) {
            Some(Cow::Owned(masked)) => masked,
            _ => text,
        }
    }
}

pub(crate) fn invalid(message: String) -> Error {
    Error::new(Code::InvalidArgument, message)
}

fn parse_time(text: &str, zone: &TimeZone) -> Result<Time> {
    let local = || text.parse::<DateTime>()?.to_zoned_datetime(zone.clone());
    let age = || Timestamp::now().to_zoned_datetime(zone.clone()).checked_sub(text.parse::<Span>()?.abs());
    let time = text.parse::<Timestamp>().or_else(|_| local().or_else(|_| age()).map(|time| time.timestamp()));
    time.map(Time::from).map_err(|_| invalid(format!("{text:?} is not a time, such as 2026-08-20 or 7d")))
}
