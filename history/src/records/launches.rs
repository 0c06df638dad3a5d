//! What a launch recorded about the conversation that it started.
//!
//! `<own dir>/launches/<agent>/<id>/origin.json` names the conversation that the new one continues.

use std::path::Path;

use foldhash::HashSet;
use threadline_core::{Agent, file, jsonl::Json, text};

use crate::model::{ConversationId, Session, conversation_id};

/// The largest `origin.json` that is read.
const MAX_ORIGIN: u64 = 1 << 20;

/// Fills in what each of one agent's `sessions` continues, where a launch recorded it.
pub(crate) fn link_continuations<'a>(own_dir: &Path, agent: Agent, sessions: impl Iterator<Item = &'a mut Session>) {
    let folder = own_dir.join("launches").join(agent.as_str());
    let launched: HashSet<_> = file::entries(&folder, &mut Vec::new()).iter().map(|entry| entry.file_name()).collect();
    for session in sessions.filter(|session| launched.contains(std::ffi::OsStr::new(&session.id))) {
        if let Some(origin) = read_origin(&folder.join(&session.id).join("origin.json")) {
            session.continues = Some(origin);
        }
    }
}

fn read_origin(path: &Path) -> Option<ConversationId> {
    let bytes = file::read(path, MAX_ORIGIN).ok()?;
    let content = text::of_file(&bytes);
    let origin = Json::of(&content).get("data");
    conversation_id(origin.get("agent").word(), origin.get("id").word())
}
