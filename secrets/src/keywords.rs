//! The one pass over the text, which finds every rule's keyword.
//!
//! At each offset that passes the prefilter, three bytes are hashed into a table that the compiler builds. There are too
//! many keywords for Aho-Corasick's SIMD searcher, and its automaton is slower and would be built anew by every process.

use crate::{
    prefilter::{BATCH, Buckets, MIN_TOKEN, Prefilter},
    rules::{Alphabet, COMMANDS, Command, FORMATS, Format, KEYWORDS, Keyword},
    text,
};

/// What to check where a keyword is found.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    Format(&'static Format),
    Name(&'static Keyword),
    Command(&'static Command),
    Url,
    PrivateKey,
}

const FIXED: [(&str, Rule); 3] =
    [("://", Rule::Url), ("PRIVATE KEY", Rule::PrivateKey), ("Private-Lines:", Rule::PrivateKey)];
const COUNT: usize = FORMATS.len() + KEYWORDS.len() + COMMANDS.len() + FIXED.len();
const HASH_BITS: u32 = 15;

struct Index {
    rules: [(&'static str, Rule); COUNT],
    heads: [Head; COUNT],
    /// For each hash, the number of the first rule that has it, counted from 1.
    first: [u8; 1 << HASH_BITS],
    /// For each rule, the number of the next one with the same hash.
    next: [u8; COUNT],
}

static INDEX: Index = {
    assert!(COUNT <= u8::MAX as usize);
    let mut index = Index {
        rules: [FIXED[0]; COUNT],
        heads: [Head { bytes: 0, mask: 0, follower: None }; COUNT],
        first: [0; 1 << HASH_BITS],
        next: [0; COUNT],
    };
    let mut number = 0;
    while number < COUNT {
        index.rules[number] = rule(number);
        let keyword = index.rules[number].0.as_bytes();
        index.heads[number] = Head::new(keyword, index.rules[number].1);
        if keyword.len() > 2 {
            let slot = hash(u32::from_le_bytes([keyword[0], keyword[1], keyword[2], 0]));
            index.next[number] = index.first[slot];
            index.first[slot] = number as u8 + 1;
        } else {
            // A keyword of two bytes is entered once for each byte that can follow it.
            let is_name = matches!(index.rules[number].1, Rule::Name(_));
            let followers: &[u8] = if is_name { b" =:\"'\\" } else { b"0123456789abcdef" };
            let mut follower = 0;
            while follower < followers.len() {
                let slot = hash(u32::from_le_bytes([keyword[0], keyword[1], followers[follower], 0]));
                assert!(index.first[slot] == 0, "a keyword of two bytes must be the first with its hash");
                index.first[slot] = number as u8 + 1;
                follower += 1;
            }
        }
        number += 1;
    }
    index
};

static PREFILTER: Prefilter = {
    let mut prefilter = Prefilter { keywords: Buckets::EMPTY, prefixes: Buckets::EMPTY };
    let mut number = 0;
    while number < COUNT {
        let (keyword, rule) = rule(number);
        match rule {
            Rule::Format(format) if format.before == 0 && !matches!(format.alphabet, Alphabet::Path) => {
                assert!(keyword.len() + format.after >= MIN_TOKEN);
                prefilter.prefixes.add(keyword.as_bytes(), false);
            }
            _ => prefilter.keywords.add(keyword.as_bytes(), matches!(rule, Rule::Name(_))),
        }
        number += 1;
    }
    prefilter
};

const fn rule(mut number: usize) -> (&'static str, Rule) {
    if number < FORMATS.len() {
        return (FORMATS[number].marker, Rule::Format(&FORMATS[number]));
    }
    number -= FORMATS.len();
    if number < KEYWORDS.len() {
        return (KEYWORDS[number].word, Rule::Name(&KEYWORDS[number]));
    }
    number -= KEYWORDS.len();
    if number < COMMANDS.len() {
        return (COMMANDS[number].program, Rule::Command(&COMMANDS[number]));
    }
    FIXED[number - COMMANDS.len()]
}

/// Hashes the low three bytes, ignoring case. The factor's low byte is zero, which shifts the fourth byte out.
const fn hash(bytes: u32) -> usize {
    ((bytes | 0x0020_2020).wrapping_mul(0x9E37_7900) >> (32 - HASH_BITS)) as usize
}

/// Calls `each` with the offset and the rule of every keyword that may give a credential, in order.
pub(crate) fn for_each(text: &[u8], mut each: impl FnMut(usize, Rule)) {
    let mut offsets = [0; _];
    for start in (0..text.len()).step_by(BATCH) {
        let count = PREFILTER.scan(text, start, &mut offsets);
        // Offsets with no rule are dropped without a branch, which could not be predicted.
        let mut kept = 0;
        for index in 0..count {
            let offset = offsets[index];
            offsets[kept] = offset;
            kept += usize::from(first_rule(text, start + usize::from(offset)) != 0);
        }
        for offset in &offsets[..kept] {
            let at = start + usize::from(*offset);
            let mut number = first_rule(text, at);
            while number != 0 {
                let (keyword, rule) = INDEX.rules[number - 1];
                if INDEX.heads[number - 1].matches(word(text, at))
                    && matches(text::rest(text, at), keyword.as_bytes(), rule)
                {
                    each(at, rule);
                }
                number = usize::from(INDEX.next[number - 1]);
            }
        }
    }
}

/// The eight bytes at `at`, with zeros past the end.
#[inline]
fn word(text: &[u8], at: usize) -> u64 {
    match text.get(at..at + 8).and_then(<[u8]>::first_chunk) {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => u64::from_le_bytes(std::array::from_fn(|index| text::byte(text, at + index))),
    }
}

/// The number of the first rule with the hash of the bytes at `at`, or 0.
#[inline]
fn first_rule(text: &[u8], at: usize) -> usize {
    usize::from(INDEX.first[hash(word(text, at) as u32)])
}

/// A test of the first eight bytes that refuses most false matches, such as `path` and `tokens`, in one step.
#[derive(Clone, Copy)]
struct Head {
    /// The keyword's bits under the mask.
    bytes: u64,
    /// The bits that are compared: all of the keyword's but those for case.
    mask: u64,
    /// The offset of the byte after a name, which must not be a small letter.
    follower: Option<u8>,
}

impl Head {
    const fn new(keyword: &[u8], rule: Rule) -> Head {
        let len = if keyword.len() < 8 { keyword.len() } else { 8 };
        let mut bytes = [0; 8];
        bytes.split_at_mut(len).0.copy_from_slice(keyword.split_at(len).0);
        let mask = (u64::MAX >> (64 - 8 * len)) & !0x2020_2020_2020_2020;
        let follower = if len < 8 && matches!(rule, Rule::Name(_)) { Some(len as u8) } else { None };
        Head { bytes: u64::from_le_bytes(bytes) & mask, mask, follower }
    }

    #[inline]
    fn matches(&self, word: u64) -> bool {
        let next = self.follower.map_or(0, |at| (word >> (8 * at)) as u8);
        (word & self.mask == self.bytes) & !next.is_ascii_lowercase()
    }
}

/// Whether `text` starts with `keyword`. Only names match in any case.
#[inline]
fn matches(text: &[u8], keyword: &[u8], rule: Rule) -> bool {
    let fold = if matches!(rule, Rule::Name(_)) { 0x20 } else { 0 };
    text.len() >= keyword.len() && keyword.iter().zip(text).all(|(wanted, byte)| byte | fold == *wanted)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{commands, formats, names};

    /// Whether a rule's check takes its keyword at `at`.
    fn is_accepted(text: &[u8], at: usize, rule: Rule) -> bool {
        match rule {
            Rule::Format(format) => formats::read(text, at, format).is_some(),
            Rule::Name(keyword) if keyword.word.len() == 2 && !b" =:\"'\\".contains(&text::byte(text, at + 2)) => false,
            Rule::Name(keyword) => names::read(text, at, keyword).is_some(),
            Rule::Command(command) => commands::read(text, at, command).is_some(),
            Rule::Url | Rule::PrivateKey => true,
        }
    }

    #[test]
    fn no_keyword_that_its_check_accepts_is_passed_over() {
        let befores = ["", " ", "a", "7", "_", "é", "\\n", "\\u003d", "%3D", "\x1b[1;31m", "\x1b[K", "1234567"];
        let alphabets = ["0123456789abcdef", "ABCDEFGHJKQZ0123456789", "abcdefghjkqzABCDEFGHJKQZ0123456789_-.~+/="];
        let mut rng = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..100 {
            for (keyword, rule) in INDEX.rules {
                let padding = rng.choice([0, BATCH - 70]).unwrap() + rng.usize(..80);
                let mut text = " ".repeat(padding).into_bytes();
                text.extend(rng.choice(befores).unwrap().bytes());
                let at = text.len();
                let capitals = if matches!(rule, Rule::Name(_)) { rng.choice([0, 1, usize::MAX]).unwrap() } else { 0 };
                text.extend(keyword.bytes());
                text[at..].iter_mut().take(capitals).for_each(u8::make_ascii_uppercase);
                let alphabet = rng.choice(alphabets).unwrap().as_bytes();
                let len = if let Rule::Format(format) = rule { format.after } else { 0 };
                text.extend((0..len).map(|_| rng.choice(alphabet).unwrap()));
                text.extend(rng.choice(["", " ", "=1", "s", " -pW1nter9 -P W1nter9 -u a:W1nter9"]).unwrap().bytes());
                if !is_accepted(&text, at, rule) {
                    continue;
                }
                let mut is_found = false;
                for_each(&text, |offset, found| is_found |= offset == at && is_accepted(&text, at, found));
                assert!(is_found, "{:?} at {at}", String::from_utf8_lossy(&text));
                accepted += 1;
            }
        }
        assert!(accepted > 2_500, "{accepted}");
    }
}
