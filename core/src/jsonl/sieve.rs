//! Passing over lines without parsing them.
//!
//! Every format that Threadline reads names its records and their parts with a `"type"` key. Inside a JSON string
//! the quotes would be escaped, so a byte search finds exactly the keys, at many times the speed of a parse. Their
//! values say what a line could hold. A sieve may only skip: whatever it keeps, the parse decides.

use std::{fmt, sync::LazyLock};

use memchr::{memchr, memmem::Finder};

const KEY: &[u8] = b"\"type\"";
/// The most that a key, its separator and its value take up.
const REACH: usize = 96;

/// Whether a word makes its line worth parsing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    /// It does.
    Wanted,
    /// It does not.
    Unwanted,
    /// It does not, and it shows that the word just before it does not either.
    Overrules,
}

/// What a format makes of the value of a `"type"` key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    /// Whether it names a known kind of record, which an intact line does exactly once.
    pub names_record: bool,
    /// Whether it is wanted.
    pub interest: Interest,
}

/// Keeps the lines that hold a wanted word, and those that look damaged or are of no known type.
pub struct Sieve<'a>(&'a dyn Fn(&[u8]) -> Word);

impl fmt::Debug for Sieve<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Sieve")
    }
}

/// What the words of a line have shown so far.
#[derive(Default)]
pub(super) struct Tally {
    records: u32,
    certain: bool,
    /// The latest word is wanted, unless the next overrules it.
    pending: bool,
}

impl Tally {
    pub(super) fn keeps(&self) -> bool {
        self.certain || self.pending || self.records != 1
    }
}

impl<'a> Sieve<'a> {
    /// A sieve that judges each word with `rule`.
    pub fn new(rule: &'a dyn Fn(&[u8]) -> Word) -> Sieve<'a> {
        Sieve(rule)
    }

    pub(super) fn keeps(&self, line: &[u8]) -> bool {
        let mut tally = Tally::default();
        self.add_piece(&mut tally, line, true, true);
        tally.keeps()
    }

    /// Tallies one piece of a line, and returns where in it the next piece must start.
    pub(super) fn add_piece(&self, tally: &mut Tally, piece: &[u8], is_first: bool, is_last: bool) -> usize {
        static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(KEY));
        let end = if is_last { piece.len() } else { piece.len() - REACH };
        tally.certain |= (is_first && !piece.starts_with(b"{")) || (is_last && !piece.trim_ascii_end().ends_with(b"}"));
        tally.certain |= !is_utf8(piece, is_first && is_last);
        let mut from = 0;
        while !tally.certain
            && let Some(key) = FINDER.find(&piece[from..]).map(|at| from + at).filter(|key| *key < end)
        {
            from = key + KEY.len();
            let Some(value) = string_after(&piece[from..piece.len().min(key + REACH)]) else { continue };
            let word = (self.0)(value);
            tally.records += u32::from(word.names_record);
            tally.certain = tally.pending && word.interest != Interest::Overrules;
            tally.pending = word.interest == Interest::Wanted;
        }
        end
    }
}

/// The content of the string in `: "value"`.
fn string_after(key_end: &[u8]) -> Option<&[u8]> {
    let value = key_end.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start().strip_prefix(b"\"")?;
    Some(&value[..memchr(b'"', value)?])
}

/// A piece that is not a whole line may start or end inside a character.
fn is_utf8(piece: &[u8], is_whole: bool) -> bool {
    if is_whole {
        return simdutf8::basic::from_utf8(piece).is_ok();
    }
    let cut = piece.iter().take(3).take_while(|byte| **byte & 0xc0 == 0x80).count();
    simdutf8::compat::from_utf8(&piece[cut..]).err().is_none_or(|error| error.error_len().is_none())
}
