//! Finding where JSON values start and end, in one pass and without decoding them.
//!
//! Most of a transcript's bytes are strings that nobody asked for. A general parser stops at each of their escapes.
//! This scanner looks only for the closing quote, 32 bytes at a time. It checks all of JSON's grammar except what
//! follows a backslash, which is left to whoever decodes the string.

use wide::{u8x16, u8x32};

use super::Json;

/// How deeply the grammar is checked. Below this only brackets are counted, which keeps the stack small.
pub const MAX_DEPTH: u32 = 256;
const BLOCK: usize = 32;

/// The text is not JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

/// A position in a JSON text, which moves forward one value at a time.
#[derive(Clone, Debug)]
pub struct Scanner<'a> {
    text: &'a str,
    at: usize,
    depth: u32,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Scanner<'a> {
        Scanner { text, at: 0, depth: 0 }
    }

    /// How many bytes have been passed.
    pub(super) fn offset(&self) -> usize {
        self.at
    }

    /// The text that has not been passed.
    pub(super) fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Advances past whitespace and returns the next byte, or `None` at the end of the text.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.as_bytes().get(self.at)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    /// Advances past `byte` if it comes next.
    #[inline]
    pub(super) fn accept(&mut self, byte: u8) -> bool {
        // The agents write no whitespace, so the first test nearly always decides.
        if self.text.as_bytes().get(self.at) == Some(&byte) || self.peek() == Some(byte) {
            self.at += 1;
            return true;
        }
        false
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<(), Malformed> {
        if self.accept(byte) { Ok(()) } else { Err(Malformed) }
    }

    /// Advances past the next value and returns it undecoded.
    #[inline(always)]
    pub fn value(&mut self) -> Result<Json<'a>, Malformed> {
        let is_null = self.peek() == Some(b'n');
        let start = self.at;
        self.skip()?;
        Ok(if is_null { Json::default() } else { Json::from_scanned(&self.text[start..self.at]) })
    }

    /// Advances past the next value.
    #[inline(always)]
    pub fn skip(&mut self) -> Result<(), Malformed> {
        match self.peek() {
            Some(b'"') => {
                self.at += 1;
                self.pass_string()
            }
            _ => self.skip_other(),
        }
    }

    fn skip_other(&mut self) -> Result<(), Malformed> {
        match self.peek().ok_or(Malformed)? {
            b'{' => self.object(|_, scanner| scanner.skip()),
            b'[' => self.array(Scanner::skip),
            b't' => self.pass_literal(b"true"),
            b'f' => self.pass_literal(b"false"),
            b'n' => self.pass_literal(b"null"),
            _ => self.pass_number(),
        }
    }

    /// Advances past an object. `each` gets every key as it is spelled, and must advance past that key's value.
    #[inline]
    pub fn object(
        &mut self,
        mut each: impl FnMut(&'a [u8], &mut Scanner<'a>) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.sequence(b'{', b'}', |scanner| {
            scanner.expect(b'"')?;
            let start = scanner.at;
            scanner.pass_string()?;
            let key = &scanner.text.as_bytes()[start..scanner.at - 1];
            scanner.expect(b':')?;
            each(key, scanner)
        })
    }

    /// Advances past an array. `each` is called before every item, and must advance past it.
    #[inline]
    pub(super) fn array(
        &mut self,
        each: impl FnMut(&mut Scanner<'a>) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.sequence(b'[', b']', each)
    }

    #[inline]
    fn sequence(
        &mut self,
        open: u8,
        close: u8,
        mut each: impl FnMut(&mut Scanner<'a>) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.expect(open)?;
        if self.depth == MAX_DEPTH {
            return self.pass_brackets();
        }
        if self.accept(close) {
            return Ok(());
        }
        self.depth += 1;
        loop {
            each(self)?;
            if !self.accept(b',') {
                break;
            }
        }
        self.depth -= 1;
        self.expect(close)
    }

    /// Moves from just inside an opening bracket to just after the one that balances it.
    #[cold]
    fn pass_brackets(&mut self) -> Result<(), Malformed> {
        let mut open = 1usize;
        while open > 0 {
            let byte = self.peek().ok_or(Malformed)?;
            self.at += 1;
            match byte {
                b'"' => self.pass_string()?,
                b'[' | b'{' => open += 1,
                b']' | b'}' => open -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    /// Moves from just inside a string's opening quote to just after its closing one.
    #[inline(always)]
    fn pass_string(&mut self) -> Result<(), Malformed> {
        let bytes = self.text.as_bytes();
        // Most strings are keys, which end within 16 bytes and hold no escape.
        if let Some(block) = bytes[self.at..].first_chunk() {
            let block = u8x16::from_array(*block);
            let quotes = block.simd_eq(u8x16::splat(b'"')).to_bitmask();
            let backslashes = block.simd_eq(u8x16::splat(b'\\'));
            let controls = block.min(u8x16::splat(0x1f)).simd_eq(block);
            let end = quotes.trailing_zeros();
            if end < (backslashes | controls).to_bitmask().trailing_zeros() {
                self.at += end as usize + 1;
                return Ok(());
            }
        }
        self.pass_long_string()
    }

    #[inline(never)]
    fn pass_long_string(&mut self) -> Result<(), Malformed> {
        let bytes = self.text.as_bytes();
        let mut block_start = self.at;
        // Whether each of the two bytes before the block is a backslash.
        let mut carried = 0;
        while block_start < bytes.len() {
            let Masks { quotes, backslashes, controls } = classify(&bytes[block_start..]);
            // Bit `n` is for the byte two before the block's byte `n`.
            let two_before = u64::from(backslashes) << 2 | carried;
            let after_one_backslash = (two_before >> 1 & !two_before) as u32;
            let mut stops = controls | (quotes & !after_one_backslash);
            while stops != 0 {
                let stop = block_start + stops.trailing_zeros() as usize;
                if bytes[stop] != b'"' {
                    self.at = stop;
                    return Err(Malformed);
                }
                if bytes[stop - 1] != b'\\' || !is_escaped(&bytes[..stop]) {
                    self.at = stop + 1;
                    return Ok(());
                }
                stops &= stops - 1;
            }
            carried = two_before >> BLOCK;
            block_start += BLOCK;
        }
        self.at = bytes.len();
        Err(Malformed)
    }

    #[inline]
    fn pass_literal(&mut self, literal: &[u8]) -> Result<(), Malformed> {
        if !self.text.as_bytes()[self.at..].starts_with(literal) {
            return Err(Malformed);
        }
        self.at += literal.len();
        Ok(())
    }

    fn pass_number(&mut self) -> Result<(), Malformed> {
        self.pass_one_of(b"-");
        if !self.pass_one_of(b"0") {
            self.pass_digits()?;
        }
        if self.pass_one_of(b".") {
            self.pass_digits()?;
        }
        if self.pass_one_of(b"eE") {
            self.pass_one_of(b"+-");
            self.pass_digits()?;
        }
        Ok(())
    }

    #[inline]
    fn pass_one_of<const N: usize>(&mut self, choices: &[u8; N]) -> bool {
        let next = self.text.as_bytes().get(self.at);
        let is_next = choices.iter().any(|choice| Some(choice) == next);
        self.at += usize::from(is_next);
        is_next
    }

    fn pass_digits(&mut self) -> Result<(), Malformed> {
        let count = self.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count > 0 { Ok(()) } else { Err(Malformed) }
    }
}

/// A bit for each byte of a block that is of that kind.
struct Masks {
    quotes: u32,
    backslashes: u32,
    /// Control characters, which no string may hold.
    controls: u32,
}

/// The masks of the first 32 bytes.
#[inline(always)]
fn classify(bytes: &[u8]) -> Masks {
    let block = u8x32::from_array(match bytes.first_chunk() {
        Some(block) => *block,
        None => padded(bytes),
    });
    Masks {
        quotes: block.simd_eq(u8x32::splat(b'"')).to_bitmask(),
        backslashes: block.simd_eq(u8x32::splat(b'\\')).to_bitmask(),
        controls: block.min(u8x32::splat(0x1f)).simd_eq(block).to_bitmask(),
    }
}

#[inline(never)]
fn padded(bytes: &[u8]) -> [u8; BLOCK] {
    let mut block = [b' '; BLOCK];
    block[..bytes.len()].copy_from_slice(bytes);
    block
}

/// Whether the byte after `before` is escaped, which it is after an odd number of backslashes.
#[inline]
fn is_escaped(before: &[u8]) -> bool {
    before.iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1
}
