//! What Agent Studio would put in the context file, worked out from its state.

use std::path::Path;

use threadline_context_file::{ContextProject, ContextSession, ContextSpec, Workspace};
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
    // Where Studio has no list, or its list lacks the bound project, the context file's values are kept.
    let saved = Workspace::new(stores, cwd).context()?;
    let (saved_binding, saved_agents) = saved.map(|saved| (saved.bound_agent, saved.agents)).unwrap_or_default();
    let agents = projects(stores)?.unwrap_or(saved_agents);
    let bound_agent = session.binding.as_ref().map(|path| {
        let known = agents.iter().chain(&saved_binding).find(|project| project.path == *path);
        known.cloned().unwrap_or_else(|| {
            let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
            ContextProject { name, path: path.clone(), definition_id: None }
        })
    });
    let session = ContextSession { id: id.clone(), cwd: own.clone(), harness: agent };
    Ok(Some(ContextSpec { session, bound_agent, agents }))
}

/// Every project that Studio knows, or `None` if it has no list.
pub(crate) fn projects(stores: &Stores) -> Result<Option<Vec<ContextProject>>> {
    let path = &stores.state_root.path.join("workflows.json");
    let Some(bytes) = file::read(path, MAX_PROJECTS).optional()? else { return Ok(None) };
    serde_json::from_str(&text::of_file(&bytes)).map(Some).map_err(|error| {
        let message = format!("not a list of projects (line {}, column {})", error.line(), error.column());
        let remedy = "Stop Agent Studio and correct the file, or restore it from a backup.";
        Finding::new(Code::Damaged, message).with_path(path).with_remedy(remedy).into()
    })
}
