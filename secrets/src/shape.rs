//! What a value looks like: random, words, a reference, a placeholder or code.

use crate::{
    rules::{NON_VALUES, PLACEHOLDERS, STAND_INS, STOP_WORDS},
    text::{self, REACH, WordList, contains, is_among, words},
};

/// For each letter, the letters that commonly follow it in English and in code.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeilorusy",
    "acehiklortuy",
    "abdeilorsuy",
    "acdefgilmnpqrstvwxy",
    "aefilortuy",
    "aeghilnorsu",
    "aeiortu",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeinsu",
    "adefilostuy",
    "abeilmopsu",
    "acdefgiknostuvy",
    "abcdfgiklmnoprstuvw",
    "aehiloprstuy",
    "lu",
    "acdegikmnorstuvy",
    "acehiklopstuwy",
    "acehiloprstuy",
    "abcdegilmnprst",
    "aeio",
    "aehinors",
    "aceipt",
    "elmnopst",
    "aeio",
];

/// Whether a third of the pairs of neighbours in a value are pairs that words and names do not have.
pub(crate) fn is_random(value: &[u8]) -> bool {
    let mut pairs = 0;
    let mut odd_halves = 0;
    for pair in value[..value.len().min(REACH)].windows(2) {
        let (left, right) = (pair[0], pair[1]);
        if !left.is_ascii_alphanumeric() || !right.is_ascii_alphanumeric() {
            continue;
        }
        if left.is_ascii_digit() && right.is_ascii_digit() {
            continue;
        }
        pairs += 1;
        odd_halves += if left.is_ascii_digit() || right.is_ascii_digit() {
            2
        } else if left.is_ascii_lowercase() && right.is_ascii_uppercase() {
            1
        } else {
            let followers = FOLLOWERS[usize::from(left.to_ascii_lowercase() - b'a')];
            if followers.as_bytes().contains(&right.to_ascii_lowercase()) { 0 } else { 2 }
        };
    }
    odd_halves >= 5 && odd_halves * 3 >= pairs * 2
}

/// Whether a value has letters and also digits or symbols that names and paths lack, as a chosen password has.
pub(crate) fn is_mixed(value: &[u8]) -> bool {
    let value = value.strip_suffix(b"**").unwrap_or(value);
    let is_unusual = |byte: &u8| byte.is_ascii_digit() || b"!@#$%^&*+~".contains(byte);
    value.iter().any(u8::is_ascii_alphabetic) && value.iter().any(is_unusual)
}

fn has_word(value: &[u8], list: &WordList) -> bool {
    words(&value[..value.len().min(REACH)]).any(|word| is_among(word, list))
}

/// Whether a value has no digit, and is as short as `foo` or has a word such as `test` or `password`.
pub(crate) fn is_stand_in(value: &[u8]) -> bool {
    let has_digit = value.iter().any(u8::is_ascii_digit);
    !has_digit && (value.len() <= 3 || (!is_random(value) && has_word(value, STAND_INS)))
}

/// Whether a value has spaces and reads as a sentence or a label.
pub(crate) fn is_sentence(value: &[u8]) -> bool {
    let is_common = |word: &[u8]| is_among(word, STOP_WORDS) || is_among(word, STAND_INS);
    value.contains(&b' ') && value.split(|byte| b" :.,".contains(byte)).any(is_common)
}

/// Whether a value stands for a credential that is kept elsewhere, or for none.
pub(crate) fn is_reference(value: &[u8]) -> bool {
    let word = &value[..text::skip_back(value, value.len(), |byte| b")]:;,".contains(&byte))];
    is_variable(value) || is_placeholder(value) || is_among(word, NON_VALUES)
}

/// `$NAME`, `${name}`, `$(command)`, `{{ name }}`, `%NAME%`, `<name>` and the like.
fn is_variable(value: &[u8]) -> bool {
    let is_plain = |name: &[u8]| {
        let is_constant = name.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || *byte == b'_');
        is_constant || is_expression(name)
    };
    match value {
        [b'\\', ..] => {
            let rest = &value[text::skip(value, 0, |byte| byte == b'\\')..];
            rest.starts_with(b"$") && is_variable(rest)
        }
        [b'$', b'{', b'{', ..]
        | [b'{', b'{', b' ' | b'.', ..]
        | [b'<', b'%', b'=', ..]
        | [b'%', b's' | b'v' | b'q'] => true,
        [b'$' | b'#' | b'%', b'{' | b'(', name @ ..] => {
            let len = text::skip(name, 0, text::is_in_name);
            let is_closed = len == name.len() || b" }):.[(#%/".contains(&name[len]);
            is_closed && (is_plain(&name[..len]) || value.ends_with(b"}") || value.ends_with(b")"))
        }
        [b'$', name @ ..] | [b'%', name @ .., b'%'] => is_plain(name) || is_path(name),
        [b'{', name @ .., b'}'] | [b'<', name @ .., b'>'] | [b'[', name @ .., b']'] => !is_random(name),
        [b'<' | b'{' | b'[', name @ ..] => name.iter().all(|byte| text::is_in_name(*byte)) && !is_random(name),
        _ => false,
    }
}

/// A blank to fill in, or a value that is already hidden or cut short.
pub(crate) fn is_placeholder(value: &[u8]) -> bool {
    let is_blanked = ["[masked]", "****", "xxxxx", "XXXXX", "…", "•••"].iter().any(|mark| contains(value, mark));
    let is_repeated = value.iter().all(|byte| *byte == value[0]);
    let is_cut = value.ends_with(b"...") || value.ends_with(b"xxx") || value.ends_with(b"EXAMPLE");
    is_blanked
        || is_repeated
        || is_cut
        || (has_word(value, PLACEHOLDERS) && !is_random(value) && !has_inner_digit(value))
}

fn has_inner_digit(value: &[u8]) -> bool {
    value.windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic())
}

/// A file's path, or a URL.
pub(crate) fn is_path(value: &[u8]) -> bool {
    let starts =
        ["/", "./", "../", "~/", "C:\\", "HOME/", "PWD/"].iter().any(|start| value.starts_with(start.as_bytes()));
    let first_folder = value.split(|byte| *byte == b'/').find(|part| part.len() > 1).unwrap_or_default();
    let has_symbols = value.iter().any(|byte| b"!#&()<>?[]^|;".contains(byte));
    let is_usual =
        is_among(first_folder, &const { WordList::new("etc home mnt opt private root run tmp users usr var") });
    (starts && (is_usual || !(is_random(value) || has_symbols))) || contains(value, "://") || value.starts_with(b"arn:")
}

/// Whether a value is made of names and of the punctuation that code puts between names.
pub(crate) fn is_expression(value: &[u8]) -> bool {
    let is_code = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.:()[]{}<>&*!?,;'\"`\\/|=$-".contains(byte);
    let has_random_part =
        value.split(|byte| !byte.is_ascii_alphanumeric()).any(|part| part.len() >= 12 && is_random(part));
    value.iter().all(is_code) && !is_random(value) && !has_random_part
}

/// Whether a value without quotes is plainly code: a call, a field, an index, a type or a variable.
pub(crate) fn is_code(value: &[u8]) -> bool {
    if value.ends_with(b"()") && value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.:()".contains(byte)) {
        return true;
    }
    let start = text::skip(value, 0, |byte| b"&*!([{@:+".contains(&byte));
    let end = text::skip(value, start, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (name, after) = (&value[start..end], &value[end..]);
    if name.is_empty() || name[0].is_ascii_digit() || has_inner_digit(name) && !name.contains(&b'_') {
        return name.is_empty() && !is_random(value) && !is_mixed(value);
    }
    let is_applied =
        [".", "(", "[", "<", "::", "->", "?.", "!(", "{"].iter().any(|sign| after.starts_with(sign.as_bytes()));
    if is_applied {
        let callee =
            &value[start..text::skip(value, start, |byte| byte.is_ascii_alphabetic() || b"_.:".contains(&byte))];
        let is_known_call = callee.len() >= 5 && !is_random(callee) && text::byte(value, start + callee.len()) == b'(';
        return is_known_call || is_expression(value);
    }
    let is_camel_case = name[0].is_ascii_lowercase() && name.iter().any(u8::is_ascii_uppercase);
    let is_variable = name.contains(&b'_') || is_camel_case || start > 0 || has_word(name, STAND_INS);
    is_variable && is_expression(value) && !is_mixed(&value[start..])
}

pub(crate) fn is_uuid(value: &[u8]) -> bool {
    value.split(|byte| *byte == b'-').map(<[u8]>::len).eq([8, 4, 4, 4, 12])
}
