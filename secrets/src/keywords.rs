//! The one pass over the text, which finds every rule's keyword.
//!
//! Each three bytes are hashed into a table that the compiler builds. There are too many keywords for Aho-Corasick's
//! SIMD searcher, and its automaton is slower than this and would be built anew by every process.

use crate::rules::{COMMANDS, Command, FORMATS, Format, KEYWORDS, Keyword};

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
const BLOCK: usize = 64;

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

/// Calls `each` with the offset and the rule of every keyword, in order. Only names match in any case.
pub(crate) fn for_each(text: &[u8], mut each: impl FnMut(usize, Rule)) {
    for start in (0..text.len()).step_by(BLOCK) {
        let rest = &text[start..];
        let numbers = match rest.first_chunk() {
            Some(block) => look_up(block),
            None => {
                let mut padded = [0; BLOCK + 3];
                padded[..rest.len()].copy_from_slice(rest);
                look_up(&padded)
            }
        };
        let mut hits = nonzero(&numbers);
        while hits != 0 {
            let offset = hits.trailing_zeros() as usize;
            hits &= hits - 1;
            let candidate = rest.get(offset..).unwrap_or_default();
            let mut number = usize::from(numbers[offset]);
            while number != 0 {
                let (keyword, rule) = INDEX.rules[number - 1];
                if matches(candidate, keyword.as_bytes(), rule) {
                    each(start + offset, rule);
                }
                number = usize::from(INDEX.next[number - 1]);
            }
        }
    }
}

/// The first rule's number for each offset of a block. It has no branches.
#[inline]
fn look_up(block: &[u8; BLOCK + 3]) -> [u8; BLOCK] {
    let mut numbers = [0; BLOCK];
    for (at, number) in numbers.iter_mut().enumerate() {
        let bytes = u32::from_le_bytes([block[at], block[at + 1], block[at + 2], block[at + 3]]);
        *number = INDEX.first[hash(bytes)];
    }
    numbers
}

/// One bit for each byte that is not zero, computed eight bytes at a time.
#[inline]
fn nonzero(numbers: &[u8; BLOCK]) -> u64 {
    const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let mut bits = 0;
    for (index, bytes) in numbers.as_chunks().0.iter().enumerate() {
        let word = u64::from_le_bytes(*bytes);
        let high_bits = (((word & LOW) + LOW) | word) & !LOW;
        bits |= (high_bits.wrapping_mul(GATHER) >> 56) << (8 * index);
    }
    bits
}

#[inline]
fn matches(text: &[u8], keyword: &[u8], rule: Rule) -> bool {
    let fold = if matches!(rule, Rule::Name(_)) { 0x20 } else { 0 };
    text.len() >= keyword.len() && keyword.iter().zip(text).all(|(wanted, byte)| byte | fold == *wanted)
}
