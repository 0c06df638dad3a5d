//! The one pass over the text, which finds every rule's keyword.
//!
//! At each offset that passes the prefilter, three bytes are hashed into a table that the compiler builds. There are too
//! many keywords for Aho-Corasick's SIMD searcher, and its automaton is slower and would be built anew by every process.

use crate::{
    prefilter::{BLOCK, MIN_TOKEN, Place, Prefilter},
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
/// How many blocks are scanned at a time: one for each bit of a `u64`.
const BATCH: usize = 64;

struct Index {
    rules: [(&'static str, Rule); COUNT],
    /// For each hash, the number of the first rule that has it, counted from 1.
    first: [u8; 1 << HASH_BITS],
    /// For each rule, the number of the next one with the same hash.
    next: [u8; COUNT],
}

static INDEX: Index = {
    assert!(COUNT <= u8::MAX as usize);
    let mut index = Index { rules: [FIXED[0]; COUNT], first: [0; 1 << HASH_BITS], next: [0; COUNT] };
    let mut number = 0;
    while number < COUNT {
        index.rules[number] = rule(number);
        let keyword = index.rules[number].0.as_bytes();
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
    let mut prefilter = Prefilter::EMPTY;
    let mut number = 0;
    while number < COUNT {
        let (keyword, rule) = rule(number);
        prefilter.add(keyword.as_bytes(), place(rule), matches!(rule, Rule::Name(_)));
        number += 1;
    }
    prefilter
};

/// Where a rule's keyword must be for its check to accept it.
const fn place(rule: Rule) -> Place {
    match rule {
        Rule::Format(format) if format.before == 0 && !matches!(format.alphabet, Alphabet::Path) => {
            assert!(format.marker.len() + format.after >= MIN_TOKEN);
            Place::Token
        }
        Rule::Name(Keyword { joins: false, .. }) | Rule::Command(_) => Place::Word,
        _ => Place::Anywhere,
    }
}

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
    let mut masks = [0; BATCH];
    for start in (0..text.len()).step_by(BATCH * BLOCK) {
        let masks = &mut masks[..BATCH.min((text.len() - start).div_ceil(BLOCK))];
        PREFILTER.scan(text, start, masks);
        // One loop over all the bits is predicted better than a loop for each mask.
        let mut blocks = masks.iter().rev().fold(0, |blocks, mask| blocks << 1 | u64::from(*mask != 0));
        while blocks != 0 {
            let block = blocks.trailing_zeros() as usize;
            let mask = &mut masks[block];
            let at = start + block * BLOCK + mask.trailing_zeros() as usize;
            *mask &= *mask - 1;
            blocks ^= u64::from(*mask == 0) << block;
            for_each_at(text, at, &mut each);
        }
    }
}

/// Calls `each` for every keyword at `at`.
#[inline]
fn for_each_at(text: &[u8], at: usize, each: &mut impl FnMut(usize, Rule)) {
    let rest = text::rest(text, at);
    let bytes = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| text::byte(rest, at)));
    let mut number = usize::from(INDEX.first[hash(u32::from_le_bytes(bytes))]);
    while number != 0 {
        let (keyword, rule) = INDEX.rules[number - 1];
        if matches(rest, keyword.as_bytes(), rule) {
            each(at, rule);
        }
        number = usize::from(INDEX.next[number - 1]);
    }
}

/// Whether `text` starts with `keyword`. Only names match in any case.
#[inline]
fn matches(text: &[u8], keyword: &[u8], rule: Rule) -> bool {
    let fold = if matches!(rule, Rule::Name(_)) { 0x20 } else { 0 };
    text.len() >= keyword.len() && keyword.iter().zip(text).all(|(wanted, byte)| byte | fold == *wanted)
}
