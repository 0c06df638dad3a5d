//! What Agent Studio would put in the context file, worked out from its state.

use std::path::Path;

use threadline_context_file::{ContextProject, ContextSession, ContextSpec};
use threadline_core::{Agent, Code, Finding, Optional, Place, Result, Stores, file, text};
use threadline_history::{Session, SessionSource};

/// The largest list of projects that is read.
const MAX_PROJECTS: u64 = 16 << 20;

/// The context for running `agent` on `session` in `cwd`. `None` unless Studio's registry knows it there.
pub(crate) fn context(stores: &Stores, session: &Session, agent: Agent, cwd: &Path) -> Result<Option<ContextSpec>> {
    let (Some(id), Some(own)) = (&session.host_session_id, &session.cwd) else { return Ok(None) };
    if !session.sources.contains(&SessionSource::Registry) || Place::new(own) != Place::new(cwd) {
        return Ok(None);
    }
    let agents = projects(stores)?;
    let bound_agent = agents.iter().find(|project| Some(&project.path) == session.binding.as_ref()).cloned();
    let session = ContextSession { id: id.clone(), cwd: own.clone(), harness: agent };
    Ok(Some(ContextSpec { session, bound_agent, agents }))
}

/// Every project that Studio knows.
pub(crate) fn projects(stores: &Stores) -> Result<Vec<ContextProject>> {
    let path = &stores.state_root.path.join("workflows.json");
    let Some(bytes) = file::read(path, MAX_PROJECTS).optional()? else { return Ok(Vec::new()) };
    serde_json::from_str(&text::of_file(&bytes)).map_err(|error| {
        let message = format!("not a list of projects (line {}, column {})", error.line(), error.column());
        let remedy = "Stop Agent Studio and correct the file, or restore it from a backup.";
        Finding::new(Code::Damaged, message).with_path(path).with_remedy(remedy).into()
    })
}
