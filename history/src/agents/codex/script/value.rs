//! The values of a script's constant expressions.

use std::str::Chars;

use serde::{Serialize, Serializer};

use super::{MAX_DEPTH, NODE_WORK};

/// What is known of an expression's value.
#[derive(Clone, Default, Serialize)]
#[serde(untagged)]
pub(super) enum Value {
    #[default]
    Computed,
    Boolean(bool),
    Number(serde_json::Number),
    String(String),
    Array(Vec<Value>),
    #[serde(serialize_with = "serialize_entries")]
    Object(Vec<(String, Value)>),
}

fn serialize_entries<S: Serializer>(entries: &[(String, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
}

impl Value {
    /// The work of copying the value; `None` if it is deeper than [`MAX_DEPTH`].
    pub(super) fn size(&self, depth: usize) -> Option<usize> {
        if depth > MAX_DEPTH {
            return None;
        }
        let contents: Option<usize> = match self {
            Self::String(string) => Some(string.len()),
            Self::Array(items) => items.iter().map(|item| item.size(depth + 1)).sum(),
            Self::Object(entries) => entries.iter().map(|(key, value)| Some(key.len() + value.size(depth + 1)?)).sum(),
            _ => Some(0),
        };
        Some(NODE_WORK + contents?)
    }

    /// The value as JavaScript would put it in a string.
    pub(super) fn into_string(self) -> Option<String> {
        match self {
            Self::String(string) => Some(string),
            Self::Number(number) => Some(number.to_string()),
            Self::Boolean(boolean) => Some(boolean.to_string()),
            _ => None,
        }
    }

    pub(super) fn property(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Array(items) => items.get(key.parse::<usize>().ok()?),
            Self::Object(entries) => entries.iter().find(|entry| entry.0 == key).map(|entry| &entry.1),
            _ => None,
        }
    }
}

/// A decimal literal that Rust prints as JavaScript does.
pub(super) fn number(literal: &str) -> Option<Value> {
    let number: f64 = literal.replace('_', "").parse().ok()?;
    if number != 0.0 && !(1e-4..1e15).contains(&number.abs()) {
        return None;
    }
    if number.fract() == 0.0 {
        return Some(Value::Number((number as i64).into()));
    }
    serde_json::Number::from_f64(number).map(Value::Number)
}

/// Decodes the escape sequences of a string or template. An unpaired surrogate becomes U+FFFD.
pub(super) fn unescape(literal: &str) -> Option<String> {
    let mut units = Vec::new();
    let mut characters = literal.chars();
    while let Some(character) = characters.next() {
        let code = match character {
            '\\' => match characters.next()? {
                '\n' | '\u{2028}' | '\u{2029}' => continue,
                'b' => 0x08,
                't' => 0x09,
                'n' => 0x0a,
                'v' => 0x0b,
                'f' => 0x0c,
                'r' => 0x0d,
                'x' => take_hex(&mut characters, 2)?,
                'u' => take_hex(&mut characters, 4)?,
                '0' if !characters.as_str().starts_with(|next: char| next.is_ascii_digit()) => 0,
                '0'..='9' => return None,
                other => other.into(),
            },
            other => other.into(),
        };
        match char::from_u32(code) {
            Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
            None => units.push(u16::try_from(code).ok()?),
        }
    }
    Some(String::from_utf16_lossy(&units))
}

/// Consumes `length` hexadecimal digits, or any number of them in braces.
fn take_hex(characters: &mut Chars, length: usize) -> Option<u32> {
    let (digits, rest) = match characters.as_str().strip_prefix('{') {
        Some(braced) => braced.split_once('}')?,
        None => characters.as_str().split_at_checked(length)?,
    };
    *characters = rest.chars();
    u32::from_str_radix(digits, 16).ok()
}
