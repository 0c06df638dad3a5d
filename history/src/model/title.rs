//! Making a title from a name or a prompt.

use std::sync::LazyLock;

use regex::Regex;
use threadline_core::text;
use threadline_secrets as secrets;

use crate::model::Prompt;

/// The longest title, in characters.
const MAX_TITLE: usize = 120;
/// How much of a text a title is made from.
const TITLE_SOURCE: usize = 4096;

/// Text as a title, unless it is blank. Titles end up on shared screens, so credentials are masked, before any cut.
pub(crate) fn title(text: &str) -> Option<String> {
    Some(text::one_line(&secrets::mask(text::head(text.trim_start(), TITLE_SOURCE)), MAX_TITLE))
        .filter(|title| !title.is_empty())
}

/// The title that a prompt gives: its subject, without the heading marks or the tags that wrap it.
///
/// A tag wraps it if it is alone on its line. In `<div>Why…`, the tag is the subject.
pub(crate) fn title_from(prompt: &Prompt) -> Option<String> {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)^(?:\s|#+\s|<[A-Za-z][\w-]*(?: [ -;=?-~]*)?>\r?\n)+").expect("the pattern is tested")
    });
    let subject = prompt.subject();
    if !subject.trim_start().starts_with(['<', '#']) {
        return title(subject);
    }
    let start = MARKUP.find(subject).map_or(0, |markup| markup.end());
    let (markup, rest) = subject.split_at(start);
    // A heading is a title already.
    let rest = if markup.contains('#') { rest.lines().next().unwrap_or(rest) } else { rest };
    title(rest).or_else(|| title(subject))
}
