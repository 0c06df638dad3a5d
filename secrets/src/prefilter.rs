//! Finds with SIMD the few offsets at which a keyword may give a credential.
//!
//! It is the Teddy algorithm, with one addition that lets it serve some 200 keywords: providers' prefixes, which are
//! most of them, have buckets of their own and count only at the start of a long token.

use fearless_simd::{Level, dispatch, mask8x32, prelude::*, u8x16, u8x32};

/// How many offsets one mask covers.
const BLOCK: usize = 64;
/// How many bytes are scanned at a time. It keeps [`Offsets`], which every call clears, under 2 KB.
pub(crate) const BATCH: usize = 15 * BLOCK;
/// How many offsets are written without a branch on whether there are so many.
const GROUP: usize = 4;
/// The length of the shortest credential that starts with a provider's prefix.
pub(crate) const MIN_TOKEN: usize = 15;
/// How many bytes of a keyword are compared.
const WIDTH: usize = 4;
const LANES: usize = 32;
/// How many bytes are read before a block: the length of the escape `\u003d`.
const BEHIND: usize = 6;
/// How many bytes are read for a block, with those before and after it.
const WINDOW: usize = BEHIND + BLOCK + WIDTH - 1;

/// Room for the offsets of one batch.
pub(crate) type Offsets = [u16; BATCH + GROUP];

/// The first bytes of all keywords.
pub(crate) struct Prefilter {
    /// Keywords that count anywhere.
    pub(crate) keywords: Buckets,
    /// Keywords that count only at the start of a word that has at least [`MIN_TOKEN`] characters of a token.
    pub(crate) prefixes: Buckets,
}

impl Prefilter {
    /// Lists offsets from `start`, among them all in that batch at which a keyword counts, and returns their number.
    pub(crate) fn scan(&self, text: &[u8], start: usize, offsets: &mut Offsets) -> usize {
        dispatch!(Level::new(), simd => self.scan_with(simd, text, start, offsets))
    }

    #[inline(always)]
    fn scan_with<S: Simd>(&self, simd: S, text: &[u8], start: usize, offsets: &mut Offsets) -> usize {
        let mut blocks = [Masks::default(); BATCH / BLOCK + 1];
        let count = BATCH.min(text.len() - start).div_ceil(BLOCK);
        let mut padded = [0; WINDOW];
        for (index, block) in blocks[..count].iter_mut().enumerate() {
            let at = start + index * BLOCK;
            let window = match text.get(at.wrapping_sub(BEHIND)..).and_then(<[u8]>::first_chunk) {
                Some(window) => window,
                None => pad(text, at, &mut padded),
            };
            let low = self.masks(simd, window, BEHIND);
            let high = self.masks(simd, window, BEHIND + LANES);
            block.keywords = low.keywords | high.keywords << LANES;
            block.prefixes = low.prefixes | high.prefixes << LANES;
            block.tokens = low.tokens | high.tokens << LANES;
        }
        // A token may go on after the batch.
        blocks[count].tokens = u64::MAX;
        let mut len = 0;
        for (index, [block, next]) in blocks[..=count].array_windows().enumerate() {
            let low = long_runs(block.tokens);
            let high = long_runs(block.tokens >> LANES | next.tokens << LANES);
            let mask = block.keywords | (block.prefixes & (low | high << LANES));
            len += list_bits(mask, index * BLOCK, &mut offsets[len..]);
        }
        len
    }

    #[inline(always)]
    fn masks<S: Simd>(&self, simd: S, window: &[u8; WINDOW], at: usize) -> Masks {
        let bytes = load(simd, window, at);
        Masks {
            keywords: self.keywords.matches(simd, window, at),
            prefixes: self.prefixes.matches(simd, window, at) & word_starts(simd, window, at).to_bitmask(),
            tokens: (between(bytes, b'+', b'~') & bytes.simd_ne(b'\\')).to_bitmask(),
        }
    }
}

/// One bit for each offset of a block.
#[derive(Clone, Copy, Default)]
struct Masks {
    /// A keyword that needs no token may start here.
    keywords: u64,
    /// A provider's prefix may start here.
    prefixes: u64,
    /// The byte may be part of a token.
    tokens: u64,
}

/// The bits that start a run of [`MIN_TOKEN`] bits.
#[inline(always)]
fn long_runs(bits: u64) -> u64 {
    [1, 2, 4, MIN_TOKEN - 8].into_iter().fold(bits, |bits, shift| bits & bits >> shift)
}

/// Writes `base` plus the position of each bit to `offsets`, and returns the number of bits.
#[inline(always)]
fn list_bits(mut bits: u64, base: usize, offsets: &mut [u16]) -> usize {
    let count = bits.count_ones() as usize;
    for group in offsets.as_chunks_mut::<GROUP>().0 {
        for offset in group {
            *offset = base as u16 + bits.trailing_zeros() as u16;
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}

/// Keywords in eight buckets. For each byte of a keyword, each half of it and each value of that half, one bit for
/// every bucket that allows the value.
pub(crate) struct Buckets([[[u8; 16]; 2]; WIDTH]);

impl Buckets {
    pub(crate) const EMPTY: Buckets = Buckets([[[0; 16]; 2]; WIDTH]);

    /// Puts a keyword in the bucket where it lets the fewest other strings through.
    pub(crate) const fn add(&mut self, keyword: &[u8], ignores_case: bool) {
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
        buckets.simd_eq(0).to_bitmask() ^ u64::from(u32::MAX)
    }
}

/// The window of the block at `at`, with zeros where the text has no bytes.
fn pad<'a>(text: &[u8], at: usize, window: &'a mut [u8; WINDOW]) -> &'a [u8; WINDOW] {
    window.fill(0);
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

/// The offsets from `at` on that [`crate::text::starts_word`] may accept.
#[inline(always)]
fn word_starts<S: Simd>(simd: S, window: &[u8; WINDOW], at: usize) -> mask8x32<S> {
    let last = load(simd, window, at - 1);
    let is_inside = between(last | 0x20, b'a', b'z') | between(last, b'0', b'9');
    let is_after_colour = last.simd_eq(b'm') | last.simd_eq(b'K');
    let is_after_escape = load(simd, window, at - 2).simd_eq(b'\\')
        | load(simd, window, at - 3).simd_eq(b'%')
        | load(simd, window, at - BEHIND).simd_eq(b'\\');
    !is_inside | is_after_colour | is_after_escape
}
