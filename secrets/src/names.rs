//! Whether the name around a keyword is a credential's.

use std::ops::Range;

use crate::{
    rules::{Class, Keyword, OTHER_QUALIFIERS, OTHER_SUFFIXES, QUALIFIERS, SUFFIXES},
    text::{self, WordList, byte, byte_before, is_among, is_in_name},
};

/// The longest name that is read, on each side of its keyword.
const MAX_NAME: usize = 64;

/// A credential's name in the text.
pub(crate) struct Name {
    pub(crate) range: Range<usize>,
    pub(crate) class: Class,
    pub(crate) keyword: &'static str,
    /// It is written in capitals, as an environment variable is.
    pub(crate) is_variable: bool,
    /// It is only `key` or a word as common, with nothing that says whose.
    pub(crate) is_vague: bool,
}

/// The name around the keyword at `at`.
pub(crate) fn read(text: &[u8], at: usize, keyword: &'static Keyword) -> Option<Name> {
    let keyword_end = at + keyword.word.len();
    let (last, next) = (text[keyword_end - 1], byte(text, keyword_end));
    if next.is_ascii_lowercase() || (last.is_ascii_uppercase() && next.is_ascii_uppercase()) {
        return None;
    }
    let is_camel_case = text[at].is_ascii_uppercase() && text[at + 1].is_ascii_lowercase();
    let is_joined = !text::starts_word(text, at) && !is_camel_case;
    if is_joined && !keyword.joins {
        return None;
    }
    let range = text::word_start(text, at, is_in_name)..text::skip(text, keyword_end, is_in_name);
    if range.start > at || at - range.start > MAX_NAME || range.end - keyword_end > MAX_NAME {
        return None;
    }
    let qualifier = text::words(&text[range.start..at]).last();
    let is_alone = qualifier.is_none();
    let qualifier = qualifier.unwrap_or_else(|| previous_word(text, range.start));
    let is_variable = !text[range.clone()].iter().any(u8::is_ascii_lowercase);
    let is_qualified = is_among(qualifier, QUALIFIERS);
    let is_other = !is_qualified && is_among(qualifier, OTHER_QUALIFIERS);
    if is_other && (!is_alone || keyword.word == "key") && (is_joined || keyword.class == Class::Key) {
        return None;
    }
    let mut class = match keyword.word {
        "key" | "token" if is_qualified => Class::Secret,
        "token" if is_variable => Class::Secret,
        "pass" | "pwd" if is_ordinary_word(text, &range, at) => Class::Key,
        "passwd" if byte_before(text, range.start) == b'/' => return None,
        _ => keyword.class,
    };
    for suffix in text::words(&text[keyword_end..range.end]) {
        // A later keyword decides, as in `SECRET_ACCESS_KEY`.
        if is_among(suffix, OTHER_SUFFIXES)
            || is_among(suffix, &const { WordList::new("key token secret password pass passwd pwd") })
        {
            return None;
        }
        if !is_among(suffix, SUFFIXES) {
            class = Class::Key;
        }
    }
    let before = &text[range.start.saturating_sub(MAX_NAME / 2)..range.start];
    if class == Class::Key && is_alone && keyword.word == "key" && text::contains(before, "cache") {
        return None;
    }
    let is_common = matches!(keyword.word, "key" | "sig" | "pass" | "pat" | "salt");
    let is_vague = class == Class::Key && is_alone && is_common;
    Some(Name { range, class, keyword: keyword.word, is_variable, is_vague })
}

/// The word before a name, as in `API key` and `api.key`.
fn previous_word(text: &[u8], start: usize) -> &[u8] {
    if !matches!(byte_before(text, start), b' ' | b'.') {
        return &[];
    }
    &text[text::word_start(text, start - 1, |byte| byte.is_ascii_alphabetic())..start - 1]
}

/// Whether `pass` or `pwd` at `at` is the verb or the command: `two-pass scan`, `all tests pass:`, `PASS: TestName`.
fn is_ordinary_word(text: &[u8], name: &Range<usize>, at: usize) -> bool {
    let next = text::unescaped(text, name.end).0;
    if at > name.start {
        return text[name.start] != b'-' && text[at - 1] == b'-' && next == b' ';
    }
    match next {
        b'=' | b'>' => false,
        b':' => {
            text[at + 1] == b'A'
                || is_among(
                    previous_word(text, at),
                    &const { WordList::new("all checks must should tests to will would") },
                )
        }
        _ => !text::is_quote(next) || byte(text, name.end + 1) == b' ',
    }
}
