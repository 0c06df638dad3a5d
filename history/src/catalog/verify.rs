//! Whether a resume would really work.

use std::{path::Path, sync::Arc};

use serde::Serialize;
use threadline_core::{Agent, Code, Error, Finding, Place, Places, Result, Severity, file::Stamp};

use crate::{
    agents::Ownership,
    catalog::{FindOptions, History},
    model::{Reason, Selector, Session},
};

/// The answer to "would the agent resume this conversation here?".
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Verification {
    /// Whether it would.
    pub resumable: bool,
    /// Why not.
    pub reason: Option<Reason>,
    /// The directory in which it can be resumed, if it can be anywhere.
    pub resume_in: Option<String>,
    /// The conversation, if there is one with that id.
    pub session: Option<Session>,
    /// The refusal with its remedy, first, and then any damage that was seen.
    pub findings: Vec<Finding>,
    /// The files that the answer rests on.
    #[serde(skip)]
    pub evidence: VerifiedFiles,
}

/// The files that a [`Verification`] read, as they were then.
#[derive(Clone, Debug, Default)]
pub struct VerifiedFiles(Vec<(Arc<Path>, Stamp)>);

impl VerifiedFiles {
    /// Whether none of them has changed since.
    pub fn is_current(&self) -> bool {
        self.0.iter().all(|(path, stamp)| Stamp::of(path).is_ok_and(|now| now == *stamp))
    }
}

impl History {
    /// The `in-use` finding, if the agent's own signs of life say that it has the conversation open.
    ///
    /// Fails with [`Code::Unreadable`], naming the path, if they cannot be checked. It may be open then.
    pub fn owner(&self, agent: Agent, id: &str) -> Result<Option<Finding>> {
        Ok(match self.ownership(agent, id)? {
            Ownership::InUse(finding) => Some(finding),
            Ownership::Free | Ownership::Idle(_) => None,
        })
    }

    fn ownership(&self, agent: Agent, id: &str) -> Result<Ownership> {
        self.store(agent).owner(id).map_err(|error| unknown_owner(agent, &error))
    }

    /// Says whether the agent would resume a conversation in `cwd`, or with `None`, in its own directory.
    ///
    /// It reads the whole transcript and looks for a live owner. A "no" is an answer, not an error; it fails only
    /// if the id is ambiguous or the work is cancelled.
    pub fn verify(&self, conversation: impl Into<Selector>, cwd: Option<&Path>) -> Result<Verification> {
        let directory = cwd.map(Place::new);
        let places = Places::default();
        let mut findings = Vec::new();
        let lookup = FindOptions { near: directory.as_ref(), scan_limit: u64::MAX, places: &places };
        let (refusal, session, evidence) = match self.find(&conversation.into(), &lookup, &mut findings) {
            Ok(found) => {
                let Session { agent, id, .. } = &found.session;
                let mut refusal = found.obstacle(directory.as_ref(), &places);
                if refusal.is_none() {
                    match self.ownership(*agent, id) {
                        Ok(Ownership::Free) => {}
                        Ok(Ownership::Idle(note)) => findings.push(note),
                        Ok(Ownership::InUse(owner)) => refusal = Some(owner),
                        Err(error) => refusal = Some(error.finding()),
                    }
                }
                let parts = found.native.iter().flat_map(|native| &native.parts);
                let evidence = VerifiedFiles(parts.map(|(part, stamp)| (part.path.clone(), *stamp)).collect());
                findings.extend(found.native.into_iter().flat_map(|native| native.findings));
                (refusal, Some(found.session), evidence)
            }
            Err(error) if matches!(error.code(), Code::AmbiguousId | Code::Cancelled) => return Err(error),
            Err(error) => (Some(error.finding()), None, VerifiedFiles::default()),
        };
        let reason = refusal.as_ref().map(|finding| Reason::of(finding.code));
        if let Some(refusal) = refusal {
            findings.retain(|finding| !repeats(finding, &refusal));
            findings.insert(0, refusal.with_severity(Severity::Error));
        }
        let can_resume_somewhere = matches!(reason, None | Some(Reason::OtherDirectory));
        let resume_in = session.as_ref().filter(|_| can_resume_somewhere).and_then(|session| session.cwd.clone());
        Ok(Verification { resumable: reason.is_none(), reason, resume_in, session, findings, evidence })
    }
}

/// Whether `finding` reports the fault that `refusal` gives as its reason.
fn repeats(finding: &Finding, refusal: &Finding) -> bool {
    match refusal.code {
        Code::BaseMissing => finding.code == Code::BaseMissing,
        Code::Unreadable => finding.path == refusal.path && finding.offset.is_none(),
        _ => false,
    }
}

fn unknown_owner(agent: Agent, cause: &Error) -> Error {
    let cause = cause.finding();
    let message = format!("cannot tell whether {} has the conversation open: {}", agent.label(), cause.message);
    let remedy = format!("Make that path readable, or remove it once no {} is running.", agent.label());
    let mut finding = Finding::new(Code::Unreadable, message).with_remedy(remedy);
    finding.path = cause.path;
    finding.into()
}
