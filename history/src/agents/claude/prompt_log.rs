//! `history.jsonl`, which logs what was typed in every interactive session.

use threadline_core::{Time, jsonl::Json};

use super::user_text::is_slash_command;
use crate::model::LoggedPrompt;

/// How many pasted texts are put back into one prompt. Each takes a pass over it.
const MAX_PASTES: usize = 256;

pub(super) fn parse(line: Json<'_>) -> Option<LoggedPrompt> {
    let mut text = line.get("display").string()?;
    // Built-in commands and shell escapes are logged too, and look like custom commands.
    let is_command = text.trim_start().starts_with('!') || is_slash_command(&text);
    for (number, pasted) in line.get("pastedContents").entries().take(MAX_PASTES) {
        let start =
            text.find(&format!("[Pasted text #{number} ")).or_else(|| text.find(&format!("[Pasted text #{number}]")));
        if let (Some(start), Some(content)) = (start, pasted.get("content").text())
            && let Some(len) = text[start..].find(']')
        {
            text.replace_range(start..=start + len, &content);
        }
    }
    Some(LoggedPrompt {
        id: line.get("sessionId").string(),
        cwd: line.get("project").string(),
        at: line.get("timestamp").number().map(|millis| Time::from_millis(millis as i64)),
        text,
        is_command,
        line: 0,
    })
}
