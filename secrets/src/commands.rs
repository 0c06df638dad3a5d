//! Passwords that a command takes under a flag such as `-p`.

use std::ops::Range;

use crate::{
    Secret,
    rules::{Argument, Class, Command},
    text::{self, REACH, byte, byte_before, is_quote, rest},
    value::{self, Syntax},
};

/// The password of the command whose program is named at `at`.
pub(crate) fn read(text: &[u8], at: usize, command: &Command) -> Option<Secret> {
    let program_end = text::skip(text, at, text::is_in_name);
    let is_program = text::starts_word(text, at) && b" \"'\\\0\n".contains(&byte(text, program_end));
    if !is_program {
        return None;
    }
    let end = command_end(text, program_end);
    let range = command.arguments.iter().find_map(|argument| match *argument {
        Argument::Piped => piped(text, at, command),
        Argument::Attached(flag) => flags(text, at..end, flag).find_map(|start| password(text, start)),
        Argument::Next(flag) => flags(text, at..end, flag).find_map(|start| password(text, next_word(text, start)?)),
        Argument::After(flag, delimiter) => {
            flags(text, at..end, flag).find_map(|start| after_user(text, start, delimiter))
        }
        Argument::Last(flag) => {
            flags(text, at..end, flag).next()?;
            let end = text::skip_back(text, end, |byte| byte == b' ');
            password(text, text::skip_back(text, end, |byte| byte != b' '))
        }
    })?;
    Some(Secret::new("command-password", range, text))
}

/// The end of the command: a line break without a backslash before it, or an operator.
fn command_end(text: &[u8], start: usize) -> usize {
    let limit = text.len().min(start + 2 * REACH);
    let is_end = |at: &usize| match (byte_before(text, *at), text[*at]) {
        (b'\\' | b'\r', b'\n') => false,
        (_, b'\n') | (b' ', b'|' | b'&') => true,
        (_, b';') => byte(text, at + 1) == b' ',
        (before, b'\\') => before != b'\\' && byte(text, at + 1) == b'n',
        _ => false,
    };
    (start..limit).find(is_end).unwrap_or(limit)
}

/// The end of each word in `range` that starts with `flag`.
fn flags<'a>(text: &'a [u8], range: Range<usize>, flag: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_flag = move |at: &usize| {
        text[*at] == b'-' && b" \t\"'".contains(&byte_before(text, *at)) && text[*at..].starts_with(flag.as_bytes())
    };
    range.filter(is_flag).map(move |at| at + flag.len())
}

/// The start of the argument after a flag, on a command line or in an array of strings.
fn next_word(text: &[u8], flag_end: usize) -> Option<usize> {
    let (next, end) = text::unescaped(text, flag_end);
    let start = match next {
        b' ' | b'=' => text::skip_blanks(text, end),
        b'"' | b'\'' if byte(text, end) == b',' => text::skip_blanks(text, end + 1),
        _ => return None,
    };
    Some(start)
}

fn password(text: &[u8], at: usize) -> Option<Range<usize>> {
    let range = value::credential(text, at, Class::Password, Syntax::Literal)?;
    let is_port = text[range.clone()].iter().all(|byte| byte.is_ascii_digit() || b":.".contains(byte));
    let is_flag = rest(text, at).starts_with(b"--");
    (!is_flag && !(is_port && (range.len() <= 5 || text[range.clone()].contains(&b':')))).then_some(range)
}

/// The part of `user:password` after the delimiter.
fn after_user(text: &[u8], flag_end: usize, delimiter: u8) -> Option<Range<usize>> {
    let word = next_word(text, flag_end).unwrap_or(flag_end);
    let user_end = text::skip(text, word, |byte| byte > b' ' && byte != delimiter);
    if byte(text, user_end) != delimiter {
        return None;
    }
    let found = password(text, user_end + 1)?;
    let quoted = is_quote(text::unescaped(text, word).0).then(|| value::read(text, word, Syntax::Literal)).flatten();
    let end = quoted.map(|value| value.range.end).filter(|end| *end > found.start);
    Some(found.start..end.unwrap_or(found.end))
}

/// The argument of the `echo` that is piped into the command at `at`.
fn piped(text: &[u8], at: usize, command: &Command) -> Option<Range<usize>> {
    let pipe = text::skip_back(text, at, |byte| byte.is_ascii_alphabetic() || byte == b' ');
    if byte_before(text, pipe) != b'|' {
        return None;
    }
    let line = text::skip_back(text, pipe, |byte| byte != b'\n');
    let echo = line + text[line..pipe].windows(5).rposition(|word| word == b"echo ")?;
    let start = echo + if rest(text, echo).starts_with(b"echo -n ") { 8 } else { 5 };
    let text = &text[..pipe - 1];
    if command.program == "chpasswd" { after_user(text, start - 1, b':') } else { password(text, start) }
}
