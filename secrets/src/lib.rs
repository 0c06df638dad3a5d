//! Finds and masks credentials in text: plain, or escaped inside a JSON string.
//!
//! A credential is known by a provider's format, by the name beside it, or by its place in a URL, a command or a
//! private key. One with none of these is not found. Time is linear in the text, and nothing is built at start-up.
//!
//! ```
//! let text = format!("export GITHUB_TOKEN=ghp_{}", "aB3dE6gH9".repeat(4));
//! assert_eq!(threadline_secrets::mask(&text), "export GITHUB_TOKEN=ghp_…[masked]");
//! ```

mod columns;
mod commands;
mod formats;
mod keywords;
mod names;
mod prefilter;
mod private_key;
mod rules;
mod separator;
mod shape;
mod text;
mod url;
mod value;

use std::{borrow::Cow, ops::Range};

use keywords::Rule;

/// A credential in some text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Secret {
    /// What it is, such as `github-token`.
    pub kind: &'static str,
    /// Its bytes in the text.
    pub range: Range<usize>,
    /// Whether it reads like a test's stand-in, such as `test-token`. It is masked all the same.
    pub is_doubtful: bool,
    /// How many of its bytes only name the provider, and stay when it is masked.
    public: usize,
}

impl Secret {
    fn new(kind: &'static str, range: Range<usize>, text: &[u8]) -> Secret {
        let is_doubtful = shape::is_stand_in(&text[range.clone()]);
        Secret { kind, range, is_doubtful, public: 0 }
    }

    /// What stands for it in masked text.
    pub fn masked(&self, text: &str) -> String {
        match &text[self.range.start..self.range.start + self.public] {
            "" => "[masked]".to_owned(),
            prefix => format!("{prefix}…[masked]"),
        }
    }
}

/// The credentials in `text`, in order and without overlaps.
pub fn find(text: &str) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let mut found: Vec<Secret> = Vec::new();
    let mut columns = columns::Reader::default();
    let mut keys = private_key::Reader::default();
    let mut name_end = 0;
    keywords::for_each(bytes, |at, rule| {
        // A value is read once. Only a provider's format at its start is still tried, because that names its kind.
        if let Some(last) = found.last().filter(|last| last.range.contains(&at)) {
            let may_name_it = matches!(rule, Rule::Format(_)) && at == last.range.start;
            if !may_name_it && !matches!(rule, Rule::PrivateKey) {
                return;
            }
        }
        match rule {
            Rule::Format(format) => found.extend(formats::read(bytes, at, format)),
            Rule::Command(command) => found.extend(commands::read(bytes, at, command)),
            Rule::Url => found.extend(url::read(bytes, at)),
            Rule::PrivateKey => found.extend(keys.read(bytes, at)),
            Rule::Name(_) if at < name_end => {}
            Rule::Name(keyword) => {
                let Some(name) = names::read(bytes, at, keyword) else { return };
                name_end = name.range.end;
                match separator::value_of(bytes, &name) {
                    Some(secret) => found.push(secret),
                    None => columns.read(bytes, &name, &mut found),
                }
            }
        }
    });
    for secret in &mut found {
        secret.range = text.floor_char_boundary(secret.range.start)..text.ceil_char_boundary(secret.range.end);
    }
    merge(found)
}

/// `text` with each credential replaced by `[masked]`, after its provider's prefix if it has one.
pub fn mask(text: &str) -> Cow<'_, str> {
    let found = find(text);
    if found.is_empty() {
        return text.into();
    }
    let mut masked = String::with_capacity(text.len());
    let mut from = 0;
    for secret in found {
        masked.push_str(&text[from..secret.range.start]);
        masked.push_str(&secret.masked(text));
        from = secret.range.end;
    }
    masked.push_str(&text[from..]);
    masked.into()
}

/// Sorts the matches and joins those that overlap. Of two with the same start, a provider's format gives the kind.
fn merge(mut found: Vec<Secret>) -> Vec<Secret> {
    found.sort_by_key(|secret| (secret.range.start, std::cmp::Reverse(secret.public)));
    found.dedup_by(|later, first| {
        let overlaps = later.range.start < first.range.end;
        if overlaps {
            first.range.end = first.range.end.max(later.range.end);
        }
        overlaps
    });
    found
}
