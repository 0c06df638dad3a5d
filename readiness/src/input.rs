//! From a prompt to the writes that type it.

use serde::{Deserialize, Serialize};
use threadline_core::{Code, Error, Result};

const MAX_TEXT_BYTES: usize = 1 << 20;
/// Agents take an Enter that follows a paste too closely as part of the paste.
const ENTER_DELAY_MS: u64 = 300;

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";

/// One write to the agent's terminal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InputWrite {
    /// How long to wait after the previous write, in milliseconds.
    pub delay_ms: u64,
    /// What to write, as UTF-8.
    pub data: String,
}

/// A bracketed paste of `text`, then Enter.
pub(crate) fn writes(text: &str) -> Result<Vec<InputWrite>> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("the prompt is {} bytes; the limit is {MAX_TEXT_BYTES}", text.len());
        return Err(Error::new(Code::TooLarge, message));
    }
    // Removing one marker can join two halves into another, but that one then loses its escape character.
    let mut text = text.replace(PASTE_START, "").replace(PASTE_END, "").replace("\r\n", "\n").replace('\r', "\n");
    text.retain(|c| !c.is_control() || matches!(c, '\n' | '\t'));

    let enter = |delay_ms| InputWrite { delay_ms, data: "\r".to_owned() };
    if text.is_empty() {
        return Ok(vec![enter(0)]);
    }
    Ok(vec![InputWrite { delay_ms: 0, data: format!("{PASTE_START}{text}{PASTE_END}") }, enter(ENTER_DELAY_MS)])
}
