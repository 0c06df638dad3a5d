//! The ways in which a name is given a value: signs, tags, a `value` field, or the words of a sentence.

use std::ops::Range;

use crate::{
    Secret,
    names::Name,
    rules::Class,
    shape,
    text::{self, WordList, byte, byte_before, is_among, is_in_name, is_quote, rest, skip_blanks},
    value::{self, Syntax},
};

/// Signs of assignment, each before those that it starts with.
const SIGNS: &[&str] = &["===", "==", "=>", ":=", "?=", "||", "??", "->", "<-", ":-", "=", ":", "：", "→", "%3D"];
/// Words that stand between `Authorization` and its credential.
const SCHEMES: &WordList = &WordList::new("apikey api-key basic bearer bot digest key negotiate ntlm oauth ssws token");
/// Fields that hold the value when the name is itself the value of a field.
const VALUE_FIELDS: &WordList = &WordList::new("body default parametervalue secret-string string val value");
/// Words after which a sentence gives the value.
const VERBS: &WordList = &WordList::new("as be is now to was");
/// How many words may stand between a name and its value in a sentence.
const MAX_WORDS: usize = 7;

/// The credential that a name is given.
pub(crate) fn value_of(text: &[u8], name: &Name) -> Option<Secret> {
    let range = match name.keyword {
        "identified" => identified_by(text, name.range.end),
        "cookie" => cookies(text, name),
        "auth" | "credential" | "credentials" | "creds" => {
            after(text, name).or_else(|| pair(text, name)).or_else(|| in_sentence(text, name))
        }
        _ => after(text, name).or_else(|| in_sentence(text, name)).or_else(|| before(text, name)),
    }?;
    let bytes = &text[range.clone()];
    if name.is_vague && (bytes.len() < 20 || shape::is_uuid(bytes) || bytes.contains(&b':')) {
        return None;
    }
    let kind = if matches!(name.keyword, "authorization" | "bearer") { "bearer-token" } else { "assigned-secret" };
    Some(Secret::new(kind, range, text))
}

fn after(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let closed = skip_closers(text, name.range.end);
    let at = skip_blanks(text, closed);
    let is_flag = text[name.range.start] == b'-';
    let is_quoted = is_quote(text::unescaped(text, name.range.end).0);
    let credential = |at, syntax| value::credential(text, at, name.class, syntax);
    if let Some(found) = value_field(text, closed).and_then(|(at, syntax)| credential(at, syntax)) {
        return Some(found);
    }
    if let Some(sign) = SIGNS.iter().find(|sign| rest(text, at).starts_with(sign.as_bytes())) {
        return assigned(text, name, at, sign);
    }
    match byte(text, at) {
        b'>' if byte_before(text, name.range.start) != b'/' => element(text, at + 1, name.class),
        b',' | b'(' => {
            let start = skip_blanks(text, at + 1);
            let is_argument = is_quote(text::unescaped(text, start).0) && (is_quoted || text[at] == b'(');
            let is_row = start == at + 1 && text[at] == b',' && starts_line(text, name);
            let is_setter = text[at] == b'(' && text[name.range.clone()].starts_with(b"set");
            let is_password_flag = text[name.range.clone()].starts_with(b"--") && name.class == Class::Password;
            let syntax = if is_setter || is_password_flag { Syntax::Assignment } else { Syntax::Loose };
            if is_argument || is_row { credential(start, syntax) } else { None }
        }
        b'|' => credential(skip_blanks(text, at + 1), Syntax::Loose),
        0xe2 if rest(text, at).starts_with("│".as_bytes()) => credential(skip_blanks(text, at + 3), Syntax::Loose),
        b'-' if is_flag && (byte(text, at + 1) == b'-' || byte(text, at + 2) <= b' ') => None,
        b'\\' if is_flag => credential(next_line(text, at + 1)?, Syntax::Loose),
        _ if at == closed || name.is_vague && !is_flag => None,
        _ => {
            let is_string = matches!(text::unescaped(text, at).0, b'"' | b'\'') && !is_quoted;
            let is_setting = is_flag || name.is_variable || text[name.range.clone()].contains(&b'_');
            if name.class == Class::Key && !is_setting && name.keyword != "bearer" && !is_long(text, at) {
                return None;
            }
            let is_last =
                value::read(&text[..text.len().min(at + text::REACH)], at, Syntax::Loose).is_some_and(|value| {
                    let next = skip_blanks(text, value.range.end);
                    text::ends_line(text, next) || byte(text, next) == b'-'
                });
            let is_literal = (is_setting && is_string) || (is_flag && is_last && closed == name.range.end);
            credential(at, if is_literal { Syntax::Literal } else { Syntax::Loose }).or_else(|| typed(text, at, name))
        }
    }
}

fn is_long(text: &[u8], at: usize) -> bool {
    text::skip(text, at, |byte| byte > b' ' && byte != b'\\') - at >= 20
}

/// The end of the quotes, brackets, emphasis and colours that close a name.
fn skip_closers(text: &[u8], mut at: usize) -> usize {
    for _ in 0..6 {
        let (next, end) = text::unescaped(text, at);
        at = match next {
            b'"' | b'\'' | b'`' | b']' | b')' | b'*' => end,
            0x1b => text::skip(text, end, |byte| !byte.is_ascii_alphabetic()) + 1,
            _ => break,
        };
    }
    at
}

/// The value after a sign such as `=` or `:`.
fn assigned(text: &[u8], name: &Name, at: usize, sign: &str) -> Option<Range<usize>> {
    let mut end = at + sign.len();
    if sign == ":" && byte(text, end) == b':' {
        return None;
    }
    if rest(text, end).starts_with(b"** ") {
        end += 2;
    }
    let mut start = skip_blanks(text, end);
    let is_tight = at == name.range.end && start == end;
    let opener = byte_before(text, name.range.start);
    if sign == "=" && at == name.range.end && start > end && name.is_variable {
        return value::credential(text, start, name.class, Syntax::Loose);
    }
    let is_text = name.is_variable || text[name.range.start] == b'-' || b"?&;".contains(&opener);
    let mut syntax = match sign {
        "=" | "%3D" | ":-" if is_tight && is_text => Syntax::Literal,
        "=" | ":" | ":=" | "=>" | "?=" | "：" | "<-" if !(is_tight && sign == ":" && b"/.".contains(&opener)) => {
            Syntax::Assignment
        }
        _ => Syntax::Loose,
    };
    let block = text::skip(text, start, |byte| b"|>-(\\".contains(&byte));
    let continued = next_line(text, start).or_else(|| (start..=block).take(4).find_map(|at| next_line(text, at)));
    if let Some(next) = continued {
        if is_tight && sign == "=" && next_line(text, start).is_some() || is_field(text, next) {
            return None;
        }
        let is_block = b"|>".contains(&byte(text, start));
        syntax = if is_block { Syntax::Assignment } else { Syntax::Loose };
        start = next;
    }
    let scheme = text::skip(text, start, |byte| byte == b'\\' || is_quote(byte));
    let scheme_end = text::skip(text, scheme, is_in_name);
    if byte(text, scheme_end) == b' ' && is_among(&text[scheme..scheme_end], SCHEMES) {
        return value::credential(text, scheme_end + 1, Class::Secret, Syntax::Loose);
    }
    if sign == ":"
        && let Some(found) = typed(text, start, name)
    {
        return Some(found);
    }
    if name.keyword == "authorization" {
        syntax = Syntax::Loose;
    }
    let line = (syntax != Syntax::Loose).then(|| phrase(text, name, start)).flatten();
    line.or_else(|| value::credential(text, start, name.class, syntax))
}

/// The first character of the next line, if this one ends at `at`. Blank lines and a code fence are passed over.
fn next_line(text: &[u8], at: usize) -> Option<usize> {
    let mut start = skip_blanks(text, text::line_break(text, skip_blanks(text, at))?);
    for _ in 0..2 {
        let is_fence = rest(text, start).starts_with(b"```");
        let end = if is_fence { text::skip(text, start + 3, is_in_name) } else { start };
        start = text::line_break(text, end).map_or(start, |next| skip_blanks(text, next));
    }
    Some(start)
}

/// Whether another `name:` or `name=` starts at `at`, or a line's number.
fn is_field(text: &[u8], at: usize) -> bool {
    let start = text::skip(text, at, |byte| byte == b'\\' || byte == b'"');
    let end = text::skip(text, start, |byte| is_in_name(byte) || b"./".contains(&byte));
    let word = text.get(start..end).unwrap_or_default();
    let sign = skip_closers(text, end);
    (b":=".contains(&byte(text, sign)) && !shape::is_random(word))
        || (!word.is_empty() && word.iter().all(u8::is_ascii_digit) && byte(text, end) != b'+')
}

/// The string after a type: `name: &str = "value"`.
fn typed(text: &[u8], at: usize, name: &Name) -> Option<Range<usize>> {
    let end = text::skip(text, at, |byte| byte.is_ascii_alphanumeric() || b"&'[]<>?_".contains(&byte));
    let is_string = rest(text, end).starts_with(b" = ") && is_quote(text::unescaped(text, end + 3).0);
    is_string.then(|| value::credential(text, end + 3, name.class, Syntax::Assignment))?
}

fn starts_line(text: &[u8], name: &Name) -> bool {
    let start = text::skip_back(text, name.range.start, |byte| byte == b' ' || byte == b'\t');
    start == 0 || text[start - 1] == b'\n' || text[..start].ends_with(b"\\n")
}

/// A password of several words without quotes, which takes the rest of its line.
fn phrase(text: &[u8], name: &Name, start: usize) -> Option<Range<usize>> {
    if name.class != Class::Password || name.keyword == "pass" || !starts_line(text, name) {
        return None;
    }
    let end = text::skip(text, start, |byte| byte.is_ascii_alphanumeric() || b" !-".contains(&byte));
    let words = text.get(start..end)?.trim_ascii_end();
    let is_phrase = words.contains(&b' ') && text::ends_line(text, end) && !text::contains(words, " -");
    let first = words.split(|byte| *byte == b' ').next()?;
    let is_command = name.is_variable
        && (shape::is_random(first) || shape::is_mixed(first) || words.split(|byte| *byte == b' ').count() < 3);
    (is_phrase && !is_command && !shape::is_sentence(words) && !shape::is_reference(first))
        .then(|| start..start + words.len())
}

/// The text of an XML element.
fn element(text: &[u8], at: usize, class: Class) -> Option<Range<usize>> {
    let mut start = next_line(text, at).unwrap_or(at);
    if rest(text, start).starts_with(b"<![CDATA[") {
        start += b"<![CDATA[".len();
    }
    let near = text.get(start..text.len().min(start + text::REACH))?;
    let Some(len) = text::position(near, b"]]>").or_else(|| text::position(near, b"</")) else {
        return value::credential(text, start, class, Syntax::Loose);
    };
    if start > at && text[start - 1] != b'[' {
        return value::credential(text, start, class, Syntax::Loose);
    }
    let found = value::Value { range: start..start + len, is_quoted: true };
    let is_text = !near[..len].contains(&b'\n') && !near[..len].contains(&b' ');
    (is_text && value::is_credential(text, &found, class, Syntax::Literal)).then_some(found.range)
}

/// Where the value starts when a field of its own holds it: `name: NAME, value: …` or `<key>NAME</key><string>…`.
fn value_field(text: &[u8], mut at: usize) -> Option<(usize, Syntax)> {
    let name_end = at;
    if rest(text, at).starts_with(b"</") {
        at = text::skip(text, at + 2, is_in_name) + 1;
    }
    at = next_line(text, text::skip(text, at, |byte| b" ,{".contains(&byte))).unwrap_or(at);
    at = text::skip(text, at, |byte| b" \t,{<\\\"'-+".contains(&byte));
    // A numbered listing puts the line's number first.
    at = skip_blanks(text, text::skip(text, at, |byte| byte.is_ascii_digit() || !byte.is_ascii()));
    let end = text::skip(text, at, is_in_name);
    if at == name_end || !is_among(text.get(at..end)?, VALUE_FIELDS) {
        return None;
    }
    let sign = skip_blanks(text, skip_closers(text, end));
    match byte(text, sign) {
        b':' | b'=' => Some((skip_blanks(text, sign + 1), Syntax::Assignment)),
        b'>' => Some((sign + 1, Syntax::Literal)),
        _ => (text[at - 1] == b'-').then_some((sign, Syntax::Literal)),
    }
}

/// The password after a user's name: `auth=("user", "value")`, `credentials: user:value`, `creds are user / value`.
fn pair(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let mut at = skip_closers(text, name.range.end);
    if rest(text, at).starts_with(b" are ") {
        at += " are".len();
    } else if !b":=(".contains(&byte(text, skip_blanks(text, at))) {
        return None;
    }
    let user = text::skip(text, at, |byte| b" :=([*\\".contains(&byte) || is_quote(byte));
    let user_end = text::skip(text, user, |byte| is_in_name(byte) || b".@".contains(&byte));
    let sign = skip_blanks(text, skip_closers(text, user_end));
    let start = skip_blanks(text, sign + 1);
    let is_pair = match byte(text, sign) {
        b',' => is_quote(text::unescaped(text, start).0),
        b':' => start == user_end + 1,
        b'/' => sign > user_end,
        _ => false,
    };
    if user == user_end || !is_pair {
        return None;
    }
    value::credential(text, start, Class::Password, Syntax::Loose)
}

/// SQL's `IDENTIFIED [WITH plugin] BY 'value'`.
fn identified_by(text: &[u8], at: usize) -> Option<Range<usize>> {
    let end = text::skip(text, at, |byte| is_in_name(byte) || byte == b' ');
    let clause = text[at..end].to_ascii_lowercase();
    let start = at + text::position(&clause, b" by ").filter(|by| *by == 0 || clause.starts_with(b" with "))? + 4;
    let is_string = matches!(text::unescaped(text, start).0, b'"' | b'\'');
    let is_sql = text[at - 1] == b'D' || byte(text, start) == b'\'';
    let syntax = if is_string { Syntax::Literal } else { Syntax::Loose };
    is_sql.then(|| value::credential(text, start, Class::Password, syntax))?
}

/// A `Cookie` header's values, from the first random one to the last.
fn cookies(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let mut at = text::skip(text, name.range.end, |byte| b"\\\"': ".contains(&byte));
    let mut found: Option<Range<usize>> = None;
    for _ in 0..16 {
        let sign = text::skip(text, at, |byte| is_in_name(byte) || byte == b'.');
        if byte(text, sign) != b'=' || sign == at {
            break;
        }
        let secret = value::credential(text, sign + 1, Class::Key, Syntax::Literal);
        let end = secret
            .as_ref()
            .map_or_else(|| text::skip(text, sign, |byte| byte > b' ' && byte != b';'), |secret| secret.end);
        if let Some(secret) = secret {
            found = Some(found.map_or(secret.start, |first| first.start)..secret.end);
        }
        if byte(text, end) != b';' {
            break;
        }
        at = skip_blanks(text, end + 1);
    }
    found.or_else(|| after(text, name))
}

/// `the password for the database is VALUE`.
fn in_sentence(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let mut at = skip_closers(text, name.range.end);
    for index in 0..MAX_WORDS {
        if byte(text, at) != b' ' {
            return None;
        }
        let end = text::skip(text, at + 1, |byte| is_in_name(byte) || b"()@'/%=".contains(&byte) || !byte.is_ascii());
        let word = &text[at + 1..end];
        let is_linked = is_among(word, VERBS) || matches!(word, b"-" | b"=" | [0xe2, 0x80, 0x93 | 0x94]);
        if index == 0
            && !is_linked
            && !is_among(
                word,
                &const { WordList::new("for of on has i we you that should will from in here below value") },
            )
            && !word.starts_with(b"(")
        {
            return None;
        }
        let has_colon = byte(text, end) == b':';
        at = end + usize::from(has_colon);
        if !is_linked && !has_colon {
            continue;
        }
        let start = next_line(text, at).filter(|_| has_colon).unwrap_or_else(|| skip_blanks(text, at));
        let is_stated =
            word == b"is" && name.class == Class::Password && matches!(text::unescaped(text, start).0, b'"' | b'\'');
        let syntax = if is_stated { Syntax::Literal } else { Syntax::Loose };
        let found = (start > at).then(|| value::credential(text, start, name.class, syntax)).flatten();
        if found.is_some() {
            return found;
        }
    }
    None
}

/// `use VALUE as the password`.
fn before(text: &[u8], name: &Name) -> Option<Range<usize>> {
    let mut end = name.range.start;
    let mut has_article = false;
    for _ in 0..5 {
        if byte_before(text, end) != b' ' || name.is_vague {
            return None;
        }
        let start = text::word_start(text, end - 1, |byte| byte > b' ' && byte != b'\\');
        let word = &text[start..end - 1];
        if has_article && is_among(word, &const { WordList::new("as is") }) && byte_before(text, start) == b' ' {
            let value_start = text::word_start(text, start - 1, |byte| byte > b' ' && byte != b'\\');
            return value::credential(&text[..start - 1], value_start, name.class, Syntax::Loose);
        }
        has_article = is_among(word, &const { WordList::new("my our the your") });
        end = start;
    }
    None
}
