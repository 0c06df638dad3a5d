//! From a prompt to the writes that type it.

use serde::{Deserialize, Serialize};
use threadline_core::{Code, Error, Result};

const MAX_TEXT_BYTES: usize = 1 << 20;

const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";

/// One step of typing a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InputWrite {
    /// What to write to the terminal now, as UTF-8. Empty while Enter has to wait.
    pub data: String,
    /// How many milliseconds to go on feeding output before submitting the same text again. Null once it is sent.
    pub again_in_ms: Option<u64>,
}

/// A bracketed paste of `text`, or `None` if nothing is left of it.
pub(crate) fn paste(text: &str) -> Result<Option<String>> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("the prompt is {} bytes; the limit is {MAX_TEXT_BYTES}", text.len());
        return Err(Error::new(Code::TooLarge, message));
    }
    // Removing one marker can join two halves into another, but that one then loses its escape character.
    let mut text = text.replace(PASTE_START, "").replace(PASTE_END, "").replace("\r\n", "\n").replace('\r', "\n");
    text.retain(|c| !c.is_control() || matches!(c, '\n' | '\t'));
    Ok((!text.is_empty()).then(|| format!("{PASTE_START}{text}{PASTE_END}")))
}
