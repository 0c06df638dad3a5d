//! Shortening and sanitising untrusted text.

use std::borrow::Cow;

/// Bytes as text, with U+FFFD for what is not UTF-8.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// A whole file as text, without a byte-order mark.
pub fn of_file(bytes: &[u8]) -> Cow<'_, str> {
    lossy(bytes.strip_prefix(crate::jsonl::BOM).unwrap_or(bytes))
}

/// At most the first `chars` characters.
pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// About `bytes` of `text`, half from each end, with a mark where the middle was.
///
/// ```
/// let text = format!("start {} end", "x".repeat(100));
/// assert_eq!(threadline_core::text::both_ends(&text, 12), "start  […cut…] xx end");
/// ```
pub fn both_ends(text: &str, bytes: usize) -> Cow<'_, str> {
    const MARK: &str = " […cut…] ";
    if text.len() <= bytes.saturating_add(MARK.len()) {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes.div_ceil(2))];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 2)..];
    format!("{start}{MARK}{end}").into()
}

/// One line of at most `chars` characters: runs of whitespace become a space, and a cut ends in `…`.
///
/// ```
/// assert_eq!(threadline_core::text::one_line(" fix\n the  login page", 12), "fix the log…");
/// ```
pub fn one_line(text: &str, chars: usize) -> String {
    let mut line = String::new();
    let (mut count, mut gap) = (0, false);
    for character in text.trim().chars() {
        if character.is_whitespace() {
            gap = true;
            continue;
        }
        if std::mem::take(&mut gap) {
            line.push(' ');
            count += 1;
        }
        line.push(character);
        count += 1;
        if count > chars {
            return format!("{}…", head(&line, chars.saturating_sub(1)));
        }
    }
    line
}

/// Text that cannot drive a terminal: control characters, except newline and tab, and the characters that
/// reverse the writing direction become U+FFFD.
pub fn without_controls(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.contains(acts) { text.replace("\r\n", "\n").replace(acts, "\u{fffd}").into() } else { text.into() }
}

/// The length of the longest run of `character`, which a Markdown fence around the text must exceed.
pub fn longest_run(text: &str, character: char) -> usize {
    text.split(|other| other != character).map(str::len).max().unwrap_or(0)
}

/// The name that a plain choice, such as a [`Severity`](crate::Severity), has in JSON.
pub fn name(choice: &impl serde::Serialize) -> String {
    std::fmt::from_fn(|f| choice.serialize(f)).to_string()
}

/// `word`, quoted if a POSIX shell needs that.
pub fn shell_word(word: &str) -> String {
    let is_bare =
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./=:".contains(&byte));
    if is_bare { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
