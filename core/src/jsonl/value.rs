//! Field types for other programs' records.
//!
//! They accept any JSON, so a field that a new version reshapes costs only itself. They also accept the lone
//! surrogates that JavaScript writes when it cuts an emoji, which `String` and `serde_json::Value` reject.

use std::{borrow::Cow, fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{
        Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use serde_json::value::RawValue;

/// Any JSON value, not yet decoded. An absent field and `null` are the same.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Json<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Json<'a> {
    /// The value that `text` spells, or an absent one if it is not JSON.
    pub fn of(text: &'a str) -> Json<'a> {
        serde_json::from_str(text).unwrap_or_default()
    }

    /// Its JSON text; empty when absent.
    pub fn raw(self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }

    /// Whether there is a value other than `null`.
    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    /// Whether it is `true`.
    pub fn is_true(self) -> bool {
        self.raw() == "true"
    }

    /// A whole number that is not negative.
    pub fn number(self) -> Option<u64> {
        self.raw().strip_suffix(".0").unwrap_or(self.raw()).parse().ok()
    }

    /// A string as it is spelled, escapes and all; empty for anything else. For ids, names of types and prefixes.
    pub fn word(self) -> &'a str {
        self.raw().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default()
    }

    /// A string's text, with U+FFFD for each lone surrogate.
    pub fn text(self) -> Option<Cow<'a, str>> {
        if !self.raw().starts_with('"') {
            return None;
        }
        if !self.word().contains('\\') {
            return Some(self.word().into());
        }
        match serde_json::from_str(self.raw()) {
            Ok(TextOrList::<IgnoredAny>::Text(text)) => Some(text.into()),
            _ => None,
        }
    }

    /// A string's text, unless it is blank.
    pub fn string(self) -> Option<String> {
        self.text().filter(|text| !text.trim().is_empty()).map(Cow::into_owned)
    }

    /// An object's fields; `T::default()` for anything else.
    pub fn object<T: Deserialize<'a> + Default>(self) -> T {
        if self.raw().starts_with('{') { serde_json::from_str(self.raw()).unwrap_or_default() } else { T::default() }
    }

    /// An array's items; none for anything else.
    pub fn items(self) -> Vec<Json<'a>> {
        if self.raw().starts_with('[') { serde_json::from_str(self.raw()).unwrap_or_default() } else { Vec::new() }
    }

    /// An object's keys and values in order, repeated keys included; none for anything else.
    pub fn entries(self) -> Vec<(String, Json<'a>)> {
        self.object::<Entries<'a>>().0
    }

    /// The last value of an object's key.
    pub fn get(self, key: &str) -> Json<'a> {
        self.entries().into_iter().rfind(|(name, _)| name == key).unwrap_or_default().1
    }

    /// Calls `each` with the text of every string value in it, however deeply nested, and with no key.
    pub fn for_each_text(self, mut each: impl FnMut(&str)) {
        let mut rest = self.raw();
        while let Some(quote) = rest.find('"') {
            let mut stream = serde_json::Deserializer::from_str(&rest[quote..]).into_iter::<Json<'_>>();
            let Some(Ok(string)) = stream.next() else { return };
            rest = rest[quote + stream.byte_offset()..].trim_start();
            if !rest.starts_with(':') {
                each(&string.text().unwrap_or_default());
            }
        }
    }
}

#[derive(Default)]
struct Entries<'a>(Vec<(String, Json<'a>)>);

impl<'de> Deserialize<'de> for Entries<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect;
        impl<'de> Visitor<'de> for Collect {
            type Value = Entries<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Entries<'de>, A::Error> {
                let mut entries = Vec::new();
                while let Some((key, value)) = map.next_entry::<TextOrList<IgnoredAny>, _>()? {
                    if let TextOrList::Text(key) = key {
                        entries.push((key, value));
                    }
                }
                Ok(Entries(entries))
            }
        }
        deserializer.deserialize_map(Collect)
    }
}

/// A nested object, parsed in the same pass as its record. Any other value gives `None`.
#[derive(Debug)]
pub struct Object<T>(pub Option<T>);

impl<T> Default for Object<T> {
    fn default() -> Object<T> {
        Object(None)
    }
}

macro_rules! not_an_object {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E: Error>(self $(, _: $value)?) -> Result<Object<T>, E> {
            Ok(Object(None))
        }
    )*};
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Any<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Any<T> {
            type Value = Object<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("any value")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Object<T>, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(|fields| Object(Some(fields)))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Object<T>, A::Error> {
                IgnoredAny.visit_seq(items).map(|_| Object(None))
            }

            not_an_object!(
                visit_unit(),
                visit_bool(bool),
                visit_i64(i64),
                visit_u64(u64),
                visit_f64(f64),
                visit_str(&str)
            );
        }
        deserializer.deserialize_any(Any(PhantomData))
    }
}

/// A field that is a string in some records and an array in others, parsed in one pass.
#[derive(Debug)]
pub enum TextOrList<T> {
    /// The string's text, with U+FFFD for each lone surrogate.
    Text(String),
    /// The array's items.
    List(Vec<T>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOrList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = TextOrList<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string or an array")
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<TextOrList<T>, E> {
                Ok(TextOrList::Text(without_surrogates(bytes)))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<TextOrList<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items)).map(TextOrList::List)
            }
        }
        // Asked for bytes, serde_json takes a string or an array, and encodes a lone surrogate instead of failing.
        deserializer.deserialize_bytes(Either(PhantomData))
    }
}

/// Decodes WTF-8, in which a lone surrogate is three invalid bytes that start with 0xED.
fn without_surrogates(bytes: &[u8]) -> String {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return text.to_owned();
    }
    let replacement = |invalid: &[u8]| if invalid.starts_with(&[0xed]) { "\u{fffd}" } else { "" };
    bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), replacement(chunk.invalid())]).collect()
}
