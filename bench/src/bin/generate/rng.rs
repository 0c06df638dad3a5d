//! Random choices that a seed fixes for good, whatever the versions of our dependencies.

const HEX: &[u8] = b"0123456789abcdef";
const ALPHANUMERIC: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/// Maps a `rank` from 0 to 1 onto `low..=high`, with most results near `low`, as sizes are. `low` must not be 0.
pub(crate) fn size_at(rank: f64, low: usize, high: usize) -> usize {
    (low as f64 * (high as f64 / low as f64).powf(rank.powf(2.5))) as usize
}

/// SplitMix64.
pub(crate) struct Rng(u64);

impl Rng {
    pub(crate) fn new(seed: u64) -> Rng {
        Rng(seed)
    }

    pub(crate) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub(crate) fn below(&mut self, end: usize) -> usize {
        (self.next() % end as u64) as usize
    }

    pub(crate) fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    /// A size at a random rank; see [`size_at`].
    pub(crate) fn size(&mut self, low: usize, high: usize) -> usize {
        size_at((self.next() >> 11) as f64 / (1u64 << 53) as f64, low, high)
    }

    pub(crate) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub(crate) fn string(&mut self, alphabet: &[u8], length: usize) -> String {
        (0..length).map(|_| char::from(self.pick(alphabet))).collect()
    }

    pub(crate) fn hex(&mut self, length: usize) -> String {
        self.string(HEX, length)
    }

    /// An id such as `msg_4fQ…`.
    pub(crate) fn id(&mut self, prefix: &str, length: usize) -> String {
        format!("{prefix}{}", self.string(ALPHANUMERIC, length))
    }

    /// A random UUID, as Claude Code makes them.
    pub(crate) fn uuid(&mut self) -> String {
        let head = self.next();
        self.uuid_with(head, 4)
    }

    /// A UUID that starts with its time, as Codex makes them.
    pub(crate) fn uuid_at(&mut self, time: jiff::Timestamp) -> String {
        self.uuid_with(time.as_millisecond() as u64, 7)
    }

    fn uuid_with(&mut self, head: u64, version: u8) -> String {
        let (high, low) = ((head >> 16) as u32, head as u16);
        format!("{high:08x}-{low:04x}-{version}{}-a{}-{}", self.hex(3), self.hex(3), self.hex(12))
    }
}
