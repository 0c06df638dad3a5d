//! What a person sent to Codex, apart from what an editor added to it.

use threadline_core::{
    Time, json_object,
    jsonl::{Json, TextOrList},
};

use crate::{
    model::{LoggedPrompt, Prompt, Sender},
    read::Sink,
};

/// What an editor puts between its own sections and the text that the person typed.
const REQUEST_HEADING: &str = "## My request for Codex:";
/// The section that only describes the editor's state.
const EDITOR_STATE: &str = "# Context from my IDE setup:";
/// The sections that hold what the person attached or wrote.
const ATTACHED: &[&str] = &["# Files mentioned by the user:", "# Diff comments:", "# Selected text:"];

json_object! {
    /// A part of a `UserMessage`.
    struct MessagePart<'a> { "type" => kind, "text" => text, "name" => name }
}

/// The text of a prompt: a string, or the parts of a `UserMessage`. Parts of an unknown type are reported.
pub(super) fn typed_text(content: Json<'_>, sink: &mut Sink<'_>) -> String {
    let content: TextOrList<'_, MessagePart<'_>> = content.parse();
    let mut text = content.text.text().unwrap_or_default().into_owned();
    let mut names = String::new();
    for part in content.items() {
        match part.kind.word() {
            "text" | "input_text" => {
                text.extend([if text.is_empty() { "" } else { "\n" }, &part.text.text().unwrap_or_default()]);
            }
            "skill" => names.extend([" $", &part.name.text().unwrap_or_default()]),
            "mention" => names.extend([" @", &part.name.text().unwrap_or_default()]),
            "image" | "local_image" | "audio" | "local_audio" | "" => {}
            kind => sink.unknown_part("UserMessage", kind),
        }
    }
    // Text that names a skill or a file already spells it out.
    if text.trim().is_empty() { names.trim_start().to_owned() } else { text }
}

/// A prompt without the editor's state, whose subject is the request that follows any attachments.
pub(super) fn prompt(text: String, sender: Sender) -> Prompt {
    let sections = text.trim_start();
    let is_from_editor = sections.starts_with("# ");
    let Some((before, request)) = sections.rsplit_once(REQUEST_HEADING).filter(|_| is_from_editor) else {
        return Prompt::new(text, sender);
    };
    let request = request.trim();
    let attached = without_editor_state(before);
    if attached.trim().is_empty() {
        return Prompt::new(request.to_owned(), sender);
    }
    let text = format!("{attached}{REQUEST_HEADING}\n{request}");
    Prompt::new(text, sender).with_subject(|text| match request.len() {
        0 => text.split_once('\n').map_or(text, |(_, rest)| rest),
        len => &text[text.len() - len..],
    })
}

fn without_editor_state(sections: &str) -> String {
    let Some((before, state)) = sections.split_once(EDITOR_STATE) else { return sections.to_owned() };
    let end = ATTACHED.iter().filter_map(|heading| state.find(heading)).min().unwrap_or(state.len());
    format!("{before}{}", &state[end..])
}

/// Reads a line of `history.jsonl`, which logs what was typed in the terminal interface.
pub(super) fn logged_prompt(line: Json<'_>) -> Option<LoggedPrompt> {
    let at = line.get("ts").number().map(|seconds| Time::from_millis((seconds as i64).saturating_mul(1000)));
    let text = line.get("text").string()?;
    let is_command = text.starts_with('!') || text.starts_with("/goal ");
    Some(LoggedPrompt { id: line.get("session_id").string(), cwd: None, at, is_command, text, line: 0 })
}
