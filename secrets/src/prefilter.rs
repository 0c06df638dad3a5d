//! Finds with SIMD the few offsets at which a keyword may give a credential.
//!
//! It is the Teddy algorithm with two additions that let it serve some 200 keywords: most count only at the start of a
//! word, and a provider's prefix counts only at the start of a long token.

use fearless_simd::{Level, dispatch, mask8x32, prelude::*, u8x16, u8x32};

/// How many offsets one mask covers.
pub(crate) const BLOCK: usize = 64;
/// The length of the shortest credential that starts with a provider's prefix.
pub(crate) const MIN_TOKEN: usize = 15;
/// How many bytes of a keyword are compared.
const WIDTH: usize = 4;
const LANES: usize = 32;
/// How many bytes are read before a block: the length of the escape `\u003d`.
const BEHIND: usize = 6;
/// How many bytes are read for a block, with those before and after it.
const WINDOW: usize = BEHIND + BLOCK + LANES;

/// Where a keyword must be to count.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Anywhere,
    /// At the start of a word, or at a capital.
    Word,
    /// At the start of a word that has at least [`MIN_TOKEN`] characters of a token.
    Token,
}

/// The keywords of each [`Place`].
pub(crate) struct Prefilter([Buckets; 3]);

impl Prefilter {
    pub(crate) const EMPTY: Prefilter = Prefilter([const { Buckets([[[0; 16]; 2]; WIDTH]) }; 3]);

    pub(crate) const fn add(&mut self, keyword: &[u8], place: Place, ignores_case: bool) {
        self.0[place as usize].add(keyword, ignores_case);
    }

    /// Fills in a mask for each block from `start` on. Its bits include every offset at which a keyword counts.
    pub(crate) fn scan(&self, text: &[u8], start: usize, masks: &mut [u64]) {
        dispatch!(Level::new(), simd => self.scan_with(simd, text, start, masks));
    }

    #[inline(always)]
    fn scan_with<S: Simd>(&self, simd: S, text: &[u8], start: usize, masks: &mut [u64]) {
        for (index, mask) in masks.iter_mut().enumerate() {
            let at = start + index * BLOCK;
            let padded;
            let window = match text.get(at.wrapping_sub(BEHIND)..).and_then(<[u8]>::first_chunk) {
                Some(window) => window,
                None => {
                    padded = pad(text, at);
                    &padded
                }
            };
            let mut keywords = 0;
            let mut prefixes = 0;
            let mut tokens = u128::from(token_bytes(load(simd, window, BEHIND + BLOCK))) << BLOCK;
            for offset in [0, LANES] {
                let at = BEHIND + offset;
                let [anywhere, word, token] = &self.0;
                let bytes = load(simd, window, at);
                let starts = word_starts(simd, window, at);
                let words = word.matches(simd, window, at) & (starts | between(bytes, b'A', b'Z').to_bitmask());
                keywords |= (anywhere.matches(simd, window, at) | words) << offset;
                prefixes |= (token.matches(simd, window, at) & starts) << offset;
                tokens |= u128::from(token_bytes(bytes)) << offset;
            }
            for shift in [1, 2, 4, MIN_TOKEN - 8] {
                tokens &= tokens >> shift;
            }
            *mask = keywords | (prefixes & tokens as u64);
        }
    }
}

/// Keywords in eight buckets. For each byte of a keyword, each half of it and each value of that half, one bit for
/// every bucket that allows the value.
struct Buckets([[[u8; 16]; 2]; WIDTH]);

impl Buckets {
    /// Puts a keyword in the bucket where it lets the fewest other strings through.
    const fn add(&mut self, keyword: &[u8], ignores_case: bool) {
        let mut best = 0;
        let mut least = u64::MAX;
        let mut bucket = 0;
        while bucket < 8 {
            let mut trial = Buckets(self.0);
            trial.insert(keyword, ignores_case, bucket);
            let growth = trial.size(bucket) - self.size(bucket);
            if growth < least {
                least = growth;
                best = bucket;
            }
            bucket += 1;
        }
        self.insert(keyword, ignores_case, best);
    }

    const fn insert(&mut self, keyword: &[u8], ignores_case: bool, bucket: u8) {
        let mut at = 0;
        while at < WIDTH {
            let [low, high] = &mut self.0[at];
            let mut half = 0;
            while half < 16 {
                let is_free = at >= keyword.len();
                if is_free || half == keyword[at] & 15 {
                    low[half as usize] |= 1 << bucket;
                }
                if is_free || half == keyword[at] >> 4 || (ignores_case && half | 2 == keyword[at] >> 4) {
                    high[half as usize] |= 1 << bucket;
                }
                half += 1;
            }
            at += 1;
        }
    }

    /// How many strings of ASCII a bucket allows.
    const fn size(&self, bucket: u8) -> u64 {
        const ONES: u128 = u128::MAX / 255;
        let mut size = 1;
        let mut at = 0;
        while at < WIDTH {
            let [low, high] = self.0[at];
            size *= ((u128::from_le_bytes(low) >> bucket) & ONES).count_ones() as u64;
            size *= (((u128::from_le_bytes(high) >> bucket) & ONES) as u64).count_ones() as u64;
            at += 1;
        }
        size
    }

    /// One bit for each offset from `at` on whose bytes some bucket allows.
    #[inline(always)]
    fn matches<S: Simd>(&self, simd: S, window: &[u8; WINDOW], at: usize) -> u64 {
        let mut buckets = u8x32::splat(simd, u8::MAX);
        for (index, [low, high]) in self.0.iter().enumerate() {
            let bytes = load(simd, window, at + index);
            buckets &= u8x32::block_splat(u8x16::from_slice(simd, low)).swizzle_dyn_within_blocks(bytes & 15);
            buckets &= u8x32::block_splat(u8x16::from_slice(simd, high)).swizzle_dyn_within_blocks(bytes >> 4);
        }
        buckets.simd_ne(0).to_bitmask()
    }
}

/// The window of the block at `at`, with zeros where the text has no bytes.
fn pad(text: &[u8], at: usize) -> [u8; WINDOW] {
    let mut window = [0; WINDOW];
    let part = &text[at.saturating_sub(BEHIND)..text.len().min(at + WINDOW - BEHIND)];
    window[BEHIND.saturating_sub(at)..][..part.len()].copy_from_slice(part);
    window
}

#[inline(always)]
fn load<S: Simd>(simd: S, window: &[u8; WINDOW], at: usize) -> u8x32<S> {
    u8x32::from_slice(simd, &window[at..at + LANES])
}

#[inline(always)]
fn between<S: Simd>(bytes: u8x32<S>, first: u8, last: u8) -> mask8x32<S> {
    (bytes - first).simd_le(last - first)
}

/// One bit for each offset from `at` on that [`crate::text::starts_word`] may accept.
#[inline(always)]
fn word_starts<S: Simd>(simd: S, window: &[u8; WINDOW], at: usize) -> u64 {
    let last = load(simd, window, at - 1);
    let is_inside = between(last | 0x20, b'a', b'z') | between(last, b'0', b'9');
    let is_after_colour = last.simd_eq(b'm') | last.simd_eq(b'K');
    let is_after_escape = load(simd, window, at - 2).simd_eq(b'\\')
        | load(simd, window, at - 3).simd_eq(b'%')
        | load(simd, window, at - BEHIND).simd_eq(b'\\');
    (!is_inside | is_after_colour | is_after_escape).to_bitmask()
}

/// One bit for each byte that may be part of a token.
#[inline(always)]
fn token_bytes<S: Simd>(bytes: u8x32<S>) -> u64 {
    (between(bytes, b'+', b'~') & bytes.simd_ne(b'\\')).to_bitmask()
}
