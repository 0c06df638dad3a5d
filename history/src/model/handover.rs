//! How a briefing names the conversation that it is about.
//!
//! An agent that chooses its own id saves the briefing in its transcript, so a reader can tell what it continues.

use threadline_core::jsonl::Json;

use crate::model::{ConversationId, Selector, text_of};

/// The first line of every briefing, and the start of the line that names its source.
pub(crate) const BRIEFING_HEADING: &str = "# Briefing on earlier work";
pub(crate) const SOURCE_LABEL: &str = "- Conversation: ";

/// The source of the briefing in the content of a message, if it holds one.
pub(crate) fn briefing_source(content: Json<'_>) -> Option<ConversationId> {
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

/// The conversation that an agent's name and an id stand for, if both are valid.
pub(crate) fn conversation_id(agent: &str, id: &str) -> Option<ConversationId> {
    let agent = agent.parse().ok()?;
    Selector::is_valid(id).then(|| ConversationId { agent, id: id.to_owned() })
}
