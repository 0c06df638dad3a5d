//! Where a value ends, and whether it is a credential.

use std::ops::Range;

use crate::{
    rules::Class,
    shape,
    text::{self, REACH, byte, byte_before, is_quote, rest},
};

/// How a value is tied to its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// What follows is text and never code: `NAME=value`, `--name value`, `<name>value`.
    Literal,
    /// What follows may be code, unless it is in quotes: `name = value`, `name: value`.
    Assignment,
    /// What follows may be anything: `name value`, `name is value`, `"name", "value"`.
    Loose,
}

/// A value in the text, without its quotes.
pub(crate) struct Value {
    pub(crate) range: Range<usize>,
    pub(crate) is_quoted: bool,
}

/// The credential that starts at `at`, if the value there is one.
pub(crate) fn credential(text: &[u8], at: usize, class: Class, syntax: Syntax) -> Option<Range<usize>> {
    // The start of a long value decides, so that one that is refused is never read to its end.
    let near = &text[..text.len().min(at + REACH)];
    let value = read(near, at, syntax)?;
    if !is_credential(text, &value, class, syntax) {
        return None;
    }
    read(text, at, syntax).map(|value| value.range)
}

/// The value at `at`: to its closing quote, or else to the end of the word.
pub(crate) fn read(text: &[u8], at: usize, syntax: Syntax) -> Option<Value> {
    let has_prefix = b"bfruN@$".contains(&byte(text, at)) && matches!(text::unescaped(text, at + 1).0, b'"' | b'\'');
    let value = quoted(text, at + usize::from(has_prefix)).or_else(|| typographic(text, at));
    let value = value.unwrap_or_else(|| Value { range: bare(text, at, syntax), is_quoted: false });
    (!value.range.is_empty()).then_some(value)
}

fn quoted(text: &[u8], at: usize) -> Option<Value> {
    let (quote, mut start) = text::unescaped(text, at);
    if !is_quote(quote) {
        return None;
    }
    let escapes = start - at - 1;
    if rest(text, start).starts_with(&[quote, quote]) {
        start += 2;
    }
    let mut end = start;
    while end < text.len() && text[end] != b'\n' {
        let backslashes = text[end..].iter().take_while(|byte| **byte == b'\\').count();
        let next = byte(text, end + backslashes);
        // Inside a string that is itself escaped, each backslash of the value is doubled once more.
        let period = 2 * (escapes + 1);
        let is_closing = next == quote && (quote != b'"' || backslashes % period == escapes);
        if is_closing && !byte(text, end + backslashes + 1).is_ascii_alphanumeric() {
            return Some(Value { range: start..end + backslashes.saturating_sub(escapes), is_quoted: true });
        }
        let leaves_string =
            escapes > 0 && backslashes <= escapes && (next == b'"' || (next == b'n' && backslashes > 0));
        if leaves_string && !is_closing {
            break;
        }
        end += backslashes + 1;
    }
    // The quote is never closed: it ended a string, or the text is cut short.
    let range = bare(text, start, Syntax::Loose);
    let is_after_string = b"),;]} ".contains(&byte(text, start)) || text::line_break(text, start).is_some();
    Some(Value { range: if is_after_string { start..start } else { range }, is_quoted: false })
}

fn typographic(text: &[u8], at: usize) -> Option<Value> {
    let pairs = [("“", "”"), ("‘", "’"), ("«", "»"), ("**", "**")];
    let (open, close) = pairs.into_iter().find(|(open, _)| rest(text, at).starts_with(open.as_bytes()))?;
    let start = at + open.len();
    let len = text::position(&text[start..text.len().min(start + REACH)], close.as_bytes())?;
    let is_word = len > 0 && !text[start..start + len].iter().any(u8::is_ascii_whitespace);
    is_word.then_some(Value { range: start..start + len, is_quoted: true })
}

/// A value without quotes. Punctuation ends it only where it plainly belongs to the text around.
fn bare(text: &[u8], start: usize, syntax: Syntax) -> Range<usize> {
    let start = start.min(text.len());
    let line = text::skip_back(text, start, |byte| byte != b'\n');
    let is_open = |quote: u8| start - line == REACH || text[line..start].contains(&quote);
    let mut end = start;
    while end < text.len() && text[end] > b' ' {
        let is_end = match text[end] {
            b'\\' => match text::unescaped(text, end) {
                (b'n' | b'r' | b't', _) => is_open(b'"') || is_open(b'\\') || is_open(b'\''),
                (b'u', after) => rest(text, after).starts_with(b"001b"),
                (next, after) => next <= b' ' || (is_quote(next) && is_open(next) && ends_string(text, after)),
            },
            quote @ (b'"' | b'\'' | b'`') => is_open(quote) && ends_string(text, end + 1),
            b'&' | b';' | b',' => starts_parameter(text, end + 1),
            b'<' => byte(text, end + 1) == b'/' && is_open(b'<'),
            b']' => rest(text, end).starts_with(b"]]>"),
            0xe3 | 0xef => ["。", "，", "、"].iter().any(|stop| rest(text, end).starts_with(stop.as_bytes())),
            _ => false,
        };
        if is_end {
            break;
        }
        end += 1;
    }
    for _ in 0..4 {
        let is_outside = match byte_before(text, end) {
            b';' => true,
            b',' => syntax != Syntax::Literal || byte(text, end) == b' ',
            b'.' => syntax == Syntax::Loose && !text[..end].ends_with(b".."),
            b')' => is_open(b'('),
            b'}' => is_open(b'{') && !text[start..end.max(start)].contains(&b'{'),
            _ => false,
        };
        end -= usize::from(is_outside && end > start);
    }
    start..end
}

/// Whether what is at `at` can follow a string's closing quote.
fn ends_string(text: &[u8], at: usize) -> bool {
    let next = byte(text, at);
    next <= b' '
        || (b",;.:)]}>\\\"'".contains(&next) && !byte(text, at + 1).is_ascii_alphanumeric())
        || text::line_break(text, at).is_some()
}

/// Whether the next `name=` of a query or a connection string starts at `at`.
fn starts_parameter(text: &[u8], at: usize) -> bool {
    let end = text::skip(text, at, |byte| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'-'));
    let is_query = || text[text::skip_back(text, at, |byte| byte > b' ')..at].contains(&b'?');
    byte(text, end) == b'=' && (end - at >= 3 || (end > at && is_query())) && !shape::is_random(&text[at..end])
}

/// Whether a value under a name of this class is to be hidden.
pub(crate) fn is_credential(text: &[u8], value: &Value, class: Class, syntax: Syntax) -> bool {
    let bytes = &text[value.range.clone()];
    let shortest = match (class, syntax) {
        (Class::Password, Syntax::Loose) | (Class::Secret, _) => 6,
        (Class::Password, _) => 3,
        (Class::Key, _) => 12,
    };
    if bytes.len() < shortest || bytes[0] == b' ' || !bytes.iter().any(u8::is_ascii_alphanumeric) {
        return false;
    }
    let is_random = shape::is_random(bytes);
    let has_spaces = bytes.contains(&b' ');
    let is_plausible = match (class, syntax) {
        (Class::Key, _) => is_random && !has_spaces && is_token(bytes),
        (Class::Secret, Syntax::Loose) => is_random && !has_spaces && bytes.len() >= 10,
        (Class::Password, Syntax::Loose) => (is_random || shape::is_mixed(bytes) || is_number(bytes)) && !has_spaces,
        _ if value.is_quoted || syntax == Syntax::Literal => !shape::is_sentence(bytes),
        (Class::Secret, _) => is_random || shape::is_mixed(bytes) || (bytes.contains(&b'-') && is_alone(text, value)),
        (Class::Password, _) => is_random || shape::is_mixed(bytes) || is_alone(text, value),
    };
    if !is_plausible || shape::is_reference(bytes) || shape::is_path(bytes) {
        return false;
    }
    if value.is_quoted {
        let is_call = byte_before(text, value.range.start) == b'`' && bytes.ends_with(b"()");
        return !is_call && !is_other_text(bytes);
    }
    match syntax {
        Syntax::Literal if bytes.starts_with(b"--") => false,
        Syntax::Literal => !(shape::is_code(bytes) && bytes.iter().any(|byte| b"([".contains(byte))),
        _ => !shape::is_code(bytes) && !is_location(bytes),
    }
}

fn is_number(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_digit)
}

/// Whether most of a value is one random run, which a name with an id in it is not.
fn is_token(value: &[u8]) -> bool {
    let is_dated = value.starts_with(b"20") && byte(value, 4) == b'-';
    let has_capitals = value.iter().any(u8::is_ascii_uppercase);
    let has_long_run = value.split(|byte| !byte.is_ascii_alphanumeric()).any(|part| part.len() >= 12);
    !is_dated && (has_long_run || has_capitals)
}

/// Whether nothing but a comment follows a value on its line.
fn is_alone(text: &[u8], value: &Value) -> bool {
    let next = text::skip_blanks(text, value.range.end);
    text::ends_line(text, next) || byte(text, next) == b'#'
}

/// What is in quotes but is no value: a variable's name, a colour, or the code between two strings.
fn is_other_text(value: &[u8]) -> bool {
    let is_constant = value.contains(&b'_') && value.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_');
    let is_between = matches!(value, [b',' | b')' | b';' | b':' | b'+' | b'}' | b']', ..])
        && (value.contains(&b' ') || !shape::is_random(value) && !shape::is_mixed(value));
    let is_joined = value[0] == b'+' && shape::is_code(value);
    let is_colour = value[0] == b'#' && value.len() == 7 && value[1..].iter().all(u8::is_ascii_hexdigit);
    let is_field = shape::is_code(value) && text::words(value).last().is_some_and(|word| word == b"Password");
    is_constant
        || is_field
        || is_between
        || is_joined
        || is_colour
        || (text::contains(value, "${") && value.ends_with(b"}"))
}

/// `file.rs:12`, as grep and compilers print it.
fn is_location(value: &[u8]) -> bool {
    let end = text::skip(value, 0, |byte| text::is_in_name(byte) || b"./".contains(&byte));
    let is_file = value[..end].contains(&b'.') && !shape::is_random(&value[..end]);
    is_file && byte(value, end) == b':' && byte(value, end + 1).is_ascii_digit()
}
