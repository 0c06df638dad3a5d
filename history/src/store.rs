//! What every agent's store provides. A third agent is one module that implements [`Store`], and a line in [`all`].

use std::{fmt, iter, path::Path, sync::Arc, vec};

use foldhash::HashSet;
use threadline_core::{
    Agent, Code, Finding, Optional, Place, Places, Progress, Result, Severity, Stores, file::Stamp, jsonl::Json,
};

use crate::{
    LoggedPrompt, Outline, Session, SessionKind, SessionSource, StoreKind, TranscriptFile,
    claude::Claude,
    codex::Codex,
    digest::Scan,
    reader::{Format, Part},
};

/// One store for each agent.
pub(crate) fn all(stores: &Stores) -> Vec<Box<dyn Store>> {
    vec![Box::new(Claude::new(stores)), Box::new(Codex::new(stores))]
}

/// An agent's own files, read and never written.
pub(crate) trait Store: fmt::Debug + Send + Sync {
    fn agent(&self) -> Agent;
    fn kind(&self) -> StoreKind;
    /// One entry for each conversation in the request's scope, and perhaps for some outside it.
    fn conversations(&self, request: &Request<'_>, findings: &mut Vec<Finding>) -> Vec<Native>;
    /// Every transcript, subagents' and superseded ones included.
    fn files(&self, findings: &mut Vec<Finding>) -> Vec<TranscriptFile>;
    fn outline(&self, file: &TranscriptFile, progress: &Progress) -> Result<Outline>;
    fn format(&self, path: &Path) -> Box<dyn Format>;
    /// Reads one line of the agent's log of typed prompts.
    fn logged_prompt(&self, line: Json<'_>) -> Option<LoggedPrompt>;
    /// The agent's own sign that a live process has the conversation open.
    fn owner(&self, id: &str) -> Result<Ownership>;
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

/// One pass over the stores.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request<'a> {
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

impl Request<'_> {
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

/// A conversation as its agent has it.
#[derive(Debug)]
pub(crate) struct Native {
    pub(crate) session: Session,
    /// Why the agent would not resume it, wherever it was asked to.
    pub(crate) obstacle: Option<Finding>,
    pub(crate) may_be_prompted: bool,
    /// Whether it goes on in another conversation, which a listing shows in its place.
    pub(crate) is_superseded: bool,
    /// Its files, earliest first, as they were when read.
    pub(crate) parts: Parts,
    pub(crate) findings: Vec<Finding>,
}

impl Native {
    /// What one file's scan says. The store adds its own rules.
    pub(crate) fn new(file: &TranscriptFile, scan: &Result<Arc<Scan>>, format: Box<dyn Format>) -> Native {
        let path = Some(file.path.to_string_lossy().into_owned());
        let row = Session { path, sources: vec![SessionSource::Native], ..Session::new(file.agent, &file.id) };
        let scan = match scan {
            Ok(scan) => scan,
            Err(error) => {
                let obstacle = Some(Finding::new(Code::Unreadable, error.finding().message).with_path(&file.path));
                return Native {
                    session: row,
                    obstacle,
                    may_be_prompted: false,
                    is_superseded: false,
                    parts: Parts::default(),
                    findings: vec![error.warning()],
                };
            }
        };
        let digest = &scan.digest;
        let is_subagent = digest.is_subagent()
            || (digest.has_subagent_record && !digest.has_loadable_record && digest.prompts.sent() == 0);
        let nickname = digest.header.as_ref().map_or(&None, |header| &header.nickname);
        let titles = [&digest.named, &digest.generated, &digest.first_prompt, &digest.task, nickname];
        let session = Session {
            cwd: digest.cwd().map(str::to_owned),
            title: titles.into_iter().find_map(Option::clone),
            last_active_at: scan.last_active_at(),
            branch: digest.branch.clone(),
            turns: (scan.is_whole || is_subagent).then_some(digest.prompts.in_effect()),
            kind: if is_subagent { SessionKind::Subagent } else { SessionKind::Conversation },
            created_at: digest.first_at,
            continues: digest.continues.clone(),
            ..row
        };
        Native {
            session,
            obstacle: None,
            may_be_prompted: scan.may_be_prompted(),
            is_superseded: false,
            parts: Parts::default().followed_by(Part { path: file.path.clone(), len: None, format }, scan.stamp),
            findings: digest.findings.as_slice().to_vec(),
        }
    }

    /// Notes why it cannot be resumed if `condition` holds, unless a reason is known already.
    pub(crate) fn refuse_if(&mut self, condition: bool, code: Code, message: &str) {
        if condition && self.obstacle.is_none() {
            let finding = Finding::new(code, message).with_severity(Severity::Error);
            self.obstacle = Some(finding.with_path(self.session.path.as_deref().unwrap_or_default()));
        }
    }

    pub(crate) fn refuse_if_subagent(&mut self) {
        self.refuse_if(self.session.kind == SessionKind::Subagent, Code::Subagent, "it is a subagent's transcript");
    }

    pub(crate) fn refuse_if_unprompted(&mut self) {
        self.refuse_if(!self.may_be_prompted, Code::Empty, "it holds no prompt from a person");
    }
}

/// The files of a conversation, with their stamps. It is a linked list, so that forks share their earlier files.
#[derive(Clone, Default)]
pub(crate) struct Parts(Option<Arc<Link>>);

struct Link {
    file: (Part, Stamp),
    earlier: Parts,
}

impl Parts {
    pub(crate) fn followed_by(&self, part: Part, stamp: Stamp) -> Parts {
        Parts(Some(Arc::new(Link { file: (part, stamp), earlier: self.clone() })))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn len(&self) -> usize {
        self.latest_first().count()
    }

    pub(crate) fn last(&self) -> Option<&(Part, Stamp)> {
        self.latest_first().next()
    }

    fn latest_first(&self) -> impl Iterator<Item = &(Part, Stamp)> {
        iter::successors(self.0.as_deref(), |link| link.earlier.0.as_deref()).map(|link| &link.file)
    }
}

/// Gives the earliest file first.
impl<'a> IntoIterator for &'a Parts {
    type Item = &'a (Part, Stamp);
    type IntoIter = iter::Rev<vec::IntoIter<Self::Item>>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from_iter(self.latest_first()).into_iter().rev()
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

/// Frees the links in a loop, since a long list would overflow the stack.
impl Drop for Parts {
    fn drop(&mut self) {
        while let Some(mut link) = self.0.take().and_then(Arc::into_inner) {
            self.0 = link.earlier.0.take();
        }
    }
}

/// Whether `id` has the shape of a UUID.
pub(crate) fn is_uuid(id: &str) -> bool {
    let fits = |(index, byte): (usize, u8)| {
        if matches!(index, 8 | 13 | 18 | 23) { byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    id.len() == 36 && id.bytes().enumerate().all(fits)
}

/// Whether a file was deleted after its folder was listed, which the agents do all the time.
pub(crate) fn has_vanished<T>(read: &Result<T>) -> bool {
    read.as_ref().is_err_and(|error| error.code() == Code::Missing)
}

/// Whether an agent's `version` is earlier than `other`. An unknown one is.
pub(crate) fn is_before(version: &str, other: &[u32]) -> bool {
    version.split('.').map(|part| part.parse().unwrap_or(0)).lt(other.iter().copied())
}

/// An absent file is normal, and one that cannot be read costs only itself.
pub(crate) fn tolerate<T>(read: Result<T>, findings: &mut Vec<Finding>) -> Option<T> {
    read.optional().map_err(|error| findings.push(error.warning())).ok().flatten()
}
