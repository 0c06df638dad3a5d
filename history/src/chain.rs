//! Which conversation another one continues.
//!
//! A launch records that in `<own dir>/launches/<agent>/<id>/origin.json` if it knows the new conversation's id. An
//! agent that chooses its own id saves the briefing in its transcript, and the briefing names its source.

use std::path::Path;

use foldhash::HashSet;
use threadline_core::{Agent, file, jsonl::Json, text};

use crate::{ConversationId, Selector, Session, tools::text_of};

/// The first line of every briefing, and the start of the line that names its source.
pub(crate) const BRIEFING_HEADING: &str = "# Briefing on earlier work";
pub(crate) const SOURCE_LABEL: &str = "- Conversation: ";
/// The largest `origin.json` that is read.
const MAX_ORIGIN: u64 = 1 << 20;

/// The source of the briefing in the content of a message, if it holds one.
pub(crate) fn source_in(content: Json<'_>) -> Option<ConversationId> {
    memchr::memmem::find(content.raw().as_bytes(), BRIEFING_HEADING.as_bytes())?;
    let instructions = text_of(content);
    let mut lines = instructions.lines().skip_while(|line| *line != BRIEFING_HEADING);
    let (agent, id) = lines.find_map(|line| line.strip_prefix(SOURCE_LABEL))?.split_once(' ')?;
    conversation_id(agent, id)
}

/// The lines of `briefing` by which a transcript that holds them is known to continue the briefing's source.
pub fn briefing_reference(briefing: &str) -> String {
    let source = briefing.lines().find(|line| line.starts_with(SOURCE_LABEL)).unwrap_or_default();
    format!("{BRIEFING_HEADING}\n\n{source}")
}

/// Fills in what each of one agent's `sessions` continues, where a launch recorded it.
pub(crate) fn link<'a>(own_dir: &Path, agent: Agent, sessions: impl Iterator<Item = &'a mut Session>) {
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

fn conversation_id(agent: &str, id: &str) -> Option<ConversationId> {
    let agent = agent.parse().ok()?;
    Selector::is_valid(id).then(|| ConversationId { agent, id: id.to_owned() })
}
