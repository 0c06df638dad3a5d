//! What every agent's store provides, and what it is asked.

use std::{fmt, path::PathBuf};

use foldhash::HashSet;
use threadline_core::{Agent, Finding, Place, Places, Progress, Result, Time, jsonl::Json};

use crate::{
    agents::NativeConversation,
    model::{LoggedPrompt, Outline, StoreKind, TranscriptFile},
    read::{Events, FilePart, ReadOptions},
};

/// An agent's own storage, read and never written. It may be files of any format, or a database.
pub(crate) trait Store: fmt::Debug + Send + Sync {
    fn agent(&self) -> Agent;
    fn kind(&self) -> StoreKind;
    /// One entry for each conversation in the request's scope, and perhaps for some outside it.
    fn conversations(&self, request: &StoreQuery<'_>, findings: &mut Vec<Finding>) -> Vec<NativeConversation>;
    /// Every transcript, subagents' and superseded ones included.
    fn files(&self, findings: &mut Vec<Finding>) -> Vec<TranscriptFile>;
    /// What a transcript is and where it belongs.
    fn outline(&self, file: &TranscriptFile, progress: &Progress) -> Result<Outline>;
    /// The events of the conversation `id` that `parts` hold, earliest first.
    fn events(&self, id: &str, parts: &[FilePart], options: &ReadOptions) -> Events;
    /// The agent's own sign that a live process has the conversation open.
    fn owner(&self, id: &str) -> Result<Ownership>;

    /// The size of `file`, if `may_match` is false for the raw JSON of each of its records. `None` if that is not known.
    fn rule_out(&self, _file: &TranscriptFile, _may_match: &dyn Fn(&[u8]) -> bool, _: &Progress) -> Option<u64> {
        None
    }

    /// The time of the last records of `file`, if that can be learned without reading all of it.
    fn last_record_time(&self, _file: &TranscriptFile, _: &Progress) -> Option<Time> {
        None
    }

    /// The agent's log of typed prompts, if it keeps one.
    fn prompt_log(&self) -> Option<PromptLog> {
        None
    }

    /// The files in which the agent saved tool output that was too large for the transcript `file`.
    fn spilled_outputs(&self, _file: &TranscriptFile, _findings: &mut Vec<Finding>) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The opening and closing tags of the text that the agent adds to messages for the model's benefit.
    fn injected_tags(&self) -> Option<(&'static str, &'static str)> {
        None
    }

    /// How the id of every subagent starts, if the agent marks them so.
    fn subagent_prefix(&self) -> Option<&'static str> {
        None
    }
}

/// A file of JSON Lines in which an agent logs what is typed into it.
pub(crate) struct PromptLog {
    pub(crate) path: PathBuf,
    pub(crate) parse: fn(Json<'_>) -> Option<LoggedPrompt>,
}

/// Whether a live process has a conversation open.
#[derive(Debug)]
pub(crate) enum Ownership {
    Free,
    /// The agent's idle background server holds it, and the finding says what that rules out.
    Idle(Finding),
    InUse(Finding),
}

/// The conversations that a request is about.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scope<'a> {
    All,
    Directory(&'a Place),
    /// Those whose id starts with `prefix`. A file that names no directory may be taken for one of `near`'s.
    Id {
        prefix: &'a str,
        near: Option<&'a Place>,
    },
}

/// What one pass over the stores looks for, and how much it may read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StoreQuery<'a> {
    pub(crate) scope: Scope<'a>,
    /// Ids that a host or a record places in the scope. Wherever the agent now has them decides.
    pub(crate) claimed: &'a HashSet<&'a str>,
    pub(crate) subagents: bool,
    pub(crate) scan_limit: u64,
    /// The only conversations that the scan limit is spent on. The others are read through windows.
    pub(crate) shown: Option<&'a HashSet<String>>,
    pub(crate) places: &'a Places,
    pub(crate) progress: &'a Progress,
}

impl StoreQuery<'_> {
    /// The whole UUID that is asked for, if no other conversation is.
    pub(crate) fn single_id(&self) -> Option<&str> {
        let Scope::Id { prefix, .. } = self.scope else { return None };
        (is_uuid(prefix) && self.claimed.iter().all(|id| *id == prefix)).then_some(prefix)
    }

    pub(crate) fn scan_limit(&self, id: &str) -> u64 {
        if self.shown.is_none_or(|shown| shown.contains(id)) { self.scan_limit } else { 0 }
    }

    /// Whether a conversation in `cwd` can be in the scope.
    pub(crate) fn covers(&self, cwd: Option<&str>) -> bool {
        let Scope::Directory(directory) = self.scope else { return true };
        cwd.is_some_and(|cwd| self.places.ask(cwd, |place| place == directory))
    }

    /// Whether a conversation with this id can be in the scope.
    pub(crate) fn admits(&self, id: &str) -> bool {
        !matches!(self.scope, Scope::Id { prefix, .. } if !id.starts_with(prefix)) || self.claimed.contains(id)
    }
}

/// Whether `id` has the shape of a UUID.
pub(crate) fn is_uuid(id: &str) -> bool {
    let Ok(bytes) = <&[u8; 36]>::try_from(id.as_bytes()) else { return false };
    // Counting has no branch for each byte, which matters for a store of many thousands of files.
    let digits = bytes.iter().filter(|byte| byte.is_ascii_hexdigit()).count();
    digits == 32 && [8, 13, 18, 23].iter().all(|index| bytes[*index] == b'-')
}
