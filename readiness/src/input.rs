//! From a prompt to the writes that type it.

use serde::{Deserialize, Serialize};
use threadline_core::{Code, Error, Finding, Result};

use crate::typing::Typing;

const MAX_TEXT_BYTES: usize = 1 << 20;

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";

/// One step of typing a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InputWrite {
    /// What to write to the terminal now, as UTF-8. Empty while the step only waits for the agent.
    pub data: String,
    /// How many milliseconds to go on feeding output before submitting the same text again. Null once the agent has
    /// taken the prompt.
    pub again_in_ms: Option<u64>,
}

/// What to do with text that is already in the composer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum DraftPolicy {
    /// Type nothing, and fail with `draft-present`.
    #[default]
    Refuse,
    /// Add the prompt at the end of the draft, with nothing between them, and send both.
    Append,
    /// Delete the draft first.
    Clear,
}

/// How to submit a prompt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SubmitOptions {
    /// What to do with text that is already in the composer. The default is `refuse`.
    pub draft: DraftPolicy,
    /// Whether to type while the agent works. The agent holds the prompt until it can take it up.
    pub queue: bool,
}

impl SubmitOptions {
    /// Sets what to do with text that is already in the composer.
    #[must_use]
    pub fn draft(self, draft: DraftPolicy) -> SubmitOptions {
        SubmitOptions { draft, ..self }
    }

    /// Sets whether to type while the agent works.
    #[must_use]
    pub fn queue(self, queue: bool) -> SubmitOptions {
        SubmitOptions { queue, ..self }
    }
}

/// `text` without anything that could end a paste or press a key, if it is fit to be a prompt.
pub(crate) fn sanitize(text: &str, typing: &Typing) -> Result<String> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("the prompt is {} bytes; the limit is {MAX_TEXT_BYTES}", text.len());
        return Err(Error::new(Code::TooLarge, message));
    }
    // Removing one marker can join two halves into another, but that one then loses its escape character.
    let mut prompt = text.replace(PASTE_START, "").replace(PASTE_END, "").replace("\r\n", "\n").replace('\r', "\n");
    prompt.retain(|c| !c.is_control() || matches!(c, '\n' | '\t'));
    if !text.is_empty() && prompt.trim().is_empty() {
        let finding = Finding::new(Code::InvalidArgument, "the prompt is only whitespace and control characters");
        return Err(finding.with_remedy("Submit some text.").into());
    }
    if let Some(hazard) = typing.hazard(&prompt) {
        return Err(Error::new(Code::UnsafePrompt, format!("the prompt {hazard}; nothing was typed")));
    }
    Ok(prompt)
}

/// A bracketed paste of sanitized text.
pub(crate) fn paste(text: &str) -> String {
    format!("{PASTE_START}{text}{PASTE_END}")
}
