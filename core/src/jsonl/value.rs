//! A JSON value that is decoded only when it is asked for.

use std::{borrow::Cow, fmt, iter};

use serde::{
    Deserializer,
    de::{Error, Visitor},
};

use super::{FromJson, Scanner};

/// The length of the longest escape: a surrogate pair.
const LONGEST_ESCAPE: usize = 12;

/// Any JSON value, not yet decoded. An absent field and `null` are the same.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    /// The value that `text` spells, or an absent one if it is not JSON.
    pub fn of(text: &'a str) -> Json<'a> {
        let mut scanner = Scanner::new(text);
        match scanner.value() {
            Ok(value) if scanner.peek().is_none() => value,
            _ => Json::default(),
        }
    }

    #[inline]
    pub(super) fn from_scanned(text: &'a str) -> Json<'a> {
        Json(text)
    }

    /// Its JSON text; empty when absent.
    #[inline]
    pub fn raw(self) -> &'a str {
        self.0
    }

    /// Whether there is a value other than `null`.
    #[inline]
    pub fn is_present(self) -> bool {
        !self.0.is_empty()
    }

    /// Whether it is `true`.
    #[inline]
    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    /// Whether it is `false`, which an absent value is not.
    #[inline]
    pub fn is_false(self) -> bool {
        self.0 == "false"
    }

    /// This value, or `other` if it is absent.
    #[must_use]
    pub fn or(self, other: Json<'a>) -> Json<'a> {
        if self.is_present() { self } else { other }
    }

    /// A whole number that is not negative.
    #[inline]
    pub fn number(self) -> Option<u64> {
        self.0.strip_suffix(".0").unwrap_or(self.0).parse().ok()
    }

    /// A string without its quotes, and not unescaped; empty for anything else. For ids, names of types and prefixes.
    #[inline]
    pub fn word(self) -> &'a str {
        if self.0.starts_with('"') { &self.0[1..self.0.len() - 1] } else { "" }
    }

    /// A string's text, with U+FFFD for each lone surrogate. One with an invalid escape is given as it is spelled.
    pub fn text(self) -> Option<Cow<'a, str>> {
        if !self.0.starts_with('"') {
            return None;
        }
        let spelled = self.word();
        if memchr::memchr(b'\\', spelled.as_bytes()).is_none() {
            return Some(spelled.into());
        }
        Some(decode(self.0).map_or(spelled.into(), Cow::Owned))
    }

    /// The text that about the first `bytes` of a string spell; empty for anything else.
    pub fn text_start(self, bytes: usize) -> Cow<'a, str> {
        let spelled = self.word();
        if spelled.len() <= bytes {
            return self.text().unwrap_or_default();
        }
        // A cut inside an escape does not decode, and a slightly earlier one does.
        let mut starts = (0..LONGEST_ESCAPE).filter_map(|back| spelled.get(..bytes.saturating_sub(back)));
        starts.find_map(|start| decode(&format!("\"{start}\""))).unwrap_or_default().into()
    }

    /// A string's text, unless it is blank.
    pub fn string(self) -> Option<String> {
        self.text().filter(|text| !text.trim().is_empty()).map(Cow::into_owned)
    }

    /// The fields that `T` picks. They are all absent if the value has another shape.
    pub fn parse<T: FromJson<'a>>(self) -> T {
        Json::fields_of(self.0)
    }

    /// The fields that `T` picks from the value that starts `text`. They are all absent if that is not JSON.
    pub fn fields_of<T: FromJson<'a>>(text: &'a str) -> T {
        let mut fields = T::default();
        if fields.read(&mut Scanner::new(text)).is_ok() { fields } else { T::default() }
    }

    /// An array's items; none for anything else.
    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        let mut scanner = Scanner::new(self.0.strip_prefix('[').unwrap_or_default());
        iter::from_fn(move || {
            scanner.accept(b',');
            scanner.value().ok()
        })
    }

    /// An object's keys and values in order, repeated keys included; none for anything else.
    pub fn entries(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let mut scanner = Scanner::new(self.0.strip_prefix('{').unwrap_or_default());
        iter::from_fn(move || {
            scanner.accept(b',');
            let key = scanner.value().ok()?.text()?;
            scanner.accept(b':');
            Some((key, scanner.value().ok()?))
        })
    }

    /// The last value of an object's key. Each call is a pass over the object.
    #[must_use]
    pub fn get(self, key: &str) -> Json<'a> {
        let values = self.entries().filter(|(name, _)| name == key);
        values.last().unwrap_or_default().1
    }

    /// Calls `each` with the text of every string value in it, however deeply nested, and with no key.
    pub fn for_each_text(self, mut each: impl FnMut(&str)) {
        let mut rest = self.0;
        while let Some(quote) = rest.find('"') {
            let mut scanner = Scanner::new(&rest[quote..]);
            let Ok(string) = scanner.value() else { return };
            if !scanner.accept(b':') {
                each(&string.text().unwrap_or_default());
            }
            rest = scanner.rest();
        }
    }
}

/// Decodes a quoted string. JavaScript writes a lone surrogate when it cuts an emoji, which `String` would reject.
fn decode(quoted: &str) -> Option<String> {
    struct Lossy;

    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(without_surrogates(bytes))
        }
    }

    // Asked for bytes, serde_json encodes a lone surrogate instead of failing.
    serde_json::Deserializer::from_str(quoted).deserialize_bytes(Lossy).ok()
}

/// Decodes WTF-8, in which a lone surrogate is three invalid bytes that start with 0xED.
fn without_surrogates(bytes: &[u8]) -> String {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return text.to_owned();
    }
    let replacement = |invalid: &[u8]| if invalid.starts_with(&[0xed]) { "\u{fffd}" } else { "" };
    bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), replacement(chunk.invalid())]).collect()
}
