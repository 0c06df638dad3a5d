//! Decides which bytes reach the emulator, and when.
//!
//! The filter holds a synchronized frame back until it ends, so the emulator always shows a finished one. It drops
//! colours and all styles but dim, which no rule reads and which are over a quarter of the output, and it bounds the
//! sequences that would cost the emulator unbounded memory or time. What it lets through does not depend on how the
//! input was split.

const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;
const ESC: u8 = 0x1b;
const DEL: u8 = 0x7f;
const CONTROL_START: &[u8] = b"\x1b[";

/// The part of an escape sequence that is kept. A string, such as a title, is cut here; any other is dropped.
const MAX_SEQUENCE_BYTES: usize = 512;
/// A frame that grows past this is let through unfinished.
const MAX_FRAME_BYTES: usize = 1 << 20;
/// What replaces a longer count in "repeat the last character".
const MAX_REPEAT: &[u8] = b"\x1b[999b";

/// Where in the escape-sequence grammar the last byte left off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum ParseState {
    #[default]
    Text,
    Escape,
    Control,
    String,
}

/// A synchronized frame (`CSI ?2026 h`) that has not ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OpenFrame {
    pub(crate) opened_at: u64,
    /// It was too large to hold back, so the screen is half drawn.
    pub(crate) spilled: bool,
    /// Where it starts in the held bytes.
    start: usize,
}

#[derive(Debug, Default)]
pub(crate) struct OutputFilter {
    held: Vec<u8>,
    state: ParseState,
    /// Where the unfinished sequence starts in the held bytes.
    sequence: usize,
    frame: Option<OpenFrame>,
    saw_paste_mode: bool,
    saw_style: bool,
    /// The emulator was last told to draw dim text.
    dim: bool,
}

impl OutputFilter {
    pub(crate) fn open_frame(&self) -> Option<OpenFrame> {
        self.frame
    }

    /// Whether bracketed paste was ever switched. Some Windows consoles never pass the switch on.
    pub(crate) fn saw_paste_mode(&self) -> bool {
        self.saw_paste_mode
    }

    /// Whether a colour or a style was ever set.
    pub(crate) fn saw_style(&self) -> bool {
        self.saw_style
    }

    /// Stops waiting for the end of the open frame.
    pub(crate) fn abandon_frame(&mut self) {
        self.frame = None;
    }

    /// Takes output in. Call [`OutputFilter::release`] between pieces to keep memory bounded.
    pub(crate) fn push(&mut self, mut bytes: &[u8], at_ms: u64) {
        while !bytes.is_empty() {
            if self.state == ParseState::Text {
                bytes = self.push_common(bytes);
            }
            let (run, rest) = bytes.split_at(self.run_length(bytes));
            let room = match self.state {
                ParseState::Text => run.len(),
                _ => MAX_SEQUENCE_BYTES.saturating_sub(self.held.len() - self.sequence),
            };
            self.held.extend_from_slice(&run[..run.len().min(room)]);
            let Some((&byte, rest)) = rest.split_first() else { break };
            self.step(byte, at_ms);
            bytes = rest;
        }
        self.spill_large_frame();
    }

    /// Hands over everything up to the first unfinished frame, sequence or character.
    pub(crate) fn release(&mut self, render: impl FnOnce(&[u8])) {
        let end = match (self.frame, self.state) {
            (Some(frame), _) if !frame.spilled => frame.start,
            (_, ParseState::Text) => self.held.len(),
            _ => self.sequence,
        };
        let end = end - unfinished_character(&self.held[..end]);
        if end == 0 {
            return;
        }
        replace_emoji_selectors(&mut self.held[..end]);
        render(&self.held[..end]);
        self.held.drain(..end);
        self.sequence = self.sequence.saturating_sub(end);
        if let Some(frame) = &mut self.frame {
            frame.start = frame.start.saturating_sub(end);
        }
    }

    /// Takes in text, styles and the control sequences that pass unchanged, with one copy from each style to the next.
    /// Returns the rest, which starts at a sequence that is unfinished or needs [`OutputFilter::step`].
    fn push_common<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let mut copied = 0;
        let mut next = 0;
        loop {
            next += bytes[next..].iter().position(|&byte| byte == ESC).unwrap_or(bytes.len() - next);
            let Some((parameters, last)) = control_sequence(&bytes[next..]) else { break };
            let end = next + CONTROL_START.len() + parameters.len() + 1;
            match last {
                b'b' | b'h' | b'l' => break,
                b'm' => {
                    if copied < next {
                        self.held.extend_from_slice(&bytes[copied..next]);
                    }
                    self.push_style(Style::parse(parameters));
                    copied = end;
                }
                _ => {}
            }
            next = end;
        }
        self.held.extend_from_slice(&bytes[copied..next]);
        &bytes[next..]
    }

    /// How many of these bytes only lengthen the current text or sequence.
    fn run_length(&self, bytes: &[u8]) -> usize {
        let end = match self.state {
            ParseState::Text => bytes.iter().position(|&byte| byte == ESC),
            ParseState::Escape => Some(0),
            ParseState::Control => bytes.iter().position(|byte| !(b' '..=b'?').contains(byte)),
            ParseState::String => bytes.iter().position(|byte| matches!(*byte, BEL | CAN | SUB | ESC)),
        };
        end.unwrap_or(bytes.len())
    }

    /// Handles the byte that ends a run.
    fn step(&mut self, byte: u8, at_ms: u64) {
        match (self.state, byte) {
            (ParseState::String, _) => {
                self.held.extend_from_slice(b"\x1b\\");
                self.state = ParseState::Text;
            }
            (ParseState::Text, _) => {}
            (_, CAN | SUB | ESC) => {
                self.held.truncate(self.sequence);
                self.state = ParseState::Text;
            }
            (_, ..b' ' | DEL..) => {}
            (ParseState::Escape, _) => {
                self.held.push(byte);
                self.state = match byte {
                    b'[' => ParseState::Control,
                    b']' | b'P' | b'X' | b'^' | b'_' => ParseState::String,
                    _ => ParseState::Text,
                };
            }
            (ParseState::Control, _) => self.end_control(byte, at_ms),
        }
        if byte == ESC {
            self.sequence = self.held.len();
            self.held.push(ESC);
            self.state = ParseState::Escape;
        }
    }

    fn end_control(&mut self, last: u8, at_ms: u64) {
        self.state = ParseState::Text;
        let sequence = &self.held[self.sequence..];
        if sequence.len() >= MAX_SEQUENCE_BYTES {
            self.held.truncate(self.sequence);
            return;
        }
        if last == b'm' {
            let style = Style::parse(&sequence[CONTROL_START.len()..]);
            self.held.truncate(self.sequence);
            self.push_style(style);
            return;
        }
        if last == b'b' && sequence.len() >= MAX_REPEAT.len() {
            self.held.truncate(self.sequence);
            self.held.extend_from_slice(MAX_REPEAT);
            return;
        }
        if let (b'h' | b'l', Some(modes)) = (last, sequence.strip_prefix(b"\x1b[?")) {
            for mode in modes.split(|&byte| byte == b';') {
                match (mode, last) {
                    (b"2004", _) => self.saw_paste_mode = true,
                    (b"2026", b'h') => {
                        self.frame.get_or_insert(OpenFrame { opened_at: at_ms, spilled: false, start: self.sequence });
                    }
                    (b"2026", _) => self.frame = None,
                    _ => {}
                }
            }
        }
        self.held.push(last);
    }

    /// Passes on only what a style sequence does to dimness, which is usually nothing.
    fn push_style(&mut self, style: Style) {
        self.saw_style |= style != Style::Private;
        match style {
            Style::Dim => {
                self.held.extend_from_slice(b"\x1b[2m");
                self.dim = true;
            }
            Style::NotDim if self.dim => {
                self.held.extend_from_slice(b"\x1b[m");
                self.dim = false;
            }
            _ => {}
        }
    }

    fn spill_large_frame(&mut self) {
        if let Some(frame) = &mut self.frame {
            frame.spilled |= self.held.len() - frame.start > MAX_FRAME_BYTES;
        }
    }
}

/// The parameters and the final byte of the control sequence that `bytes` starts with, if it is whole and not too long.
fn control_sequence(bytes: &[u8]) -> Option<(&[u8], u8)> {
    let rest = bytes.strip_prefix(CONTROL_START)?;
    let length = rest.iter().position(|byte| !(b' '..=b'?').contains(byte))?;
    let is_valid = (b'@'..DEL).contains(&rest[length]) && CONTROL_START.len() + length < MAX_SEQUENCE_BYTES;
    is_valid.then_some((&rest[..length], rest[length]))
}

/// What a sequence that ends in `m` does to dimness.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Dim,
    NotDim,
    Unchanged,
    /// The sequence sets a keyboard mode or the like, and no style.
    Private,
}

impl Style {
    fn parse(parameters: &[u8]) -> Style {
        if parameters.first().is_some_and(|first| *first > b';') {
            return Style::Private;
        }
        let mut style = Style::Unchanged;
        let mut parameters = parameters.split(|&byte| byte == b';');
        while let Some(parameter) = parameters.next() {
            match parameter {
                b"2" => style = Style::Dim,
                b"" | b"0" | b"00" | b"22" => style = Style::NotDim,
                // A colour is `2;red;green;blue` or `5;index`.
                b"38" | b"48" | b"58" => {
                    let last = if matches!(parameters.next(), Some(b"2")) { 2 } else { 0 };
                    parameters.nth(last);
                }
                _ => {}
            }
        }
        style
    }
}

/// Puts a zero-width space in place of each U+FE0F. vt100 0.18 panics when one widens a character in the last column.
fn replace_emoji_selectors(mut bytes: &mut [u8]) {
    const SELECTOR: &[u8] = "\u{fe0f}".as_bytes();
    while let Some(start) = memchr::memchr(SELECTOR[0], bytes) {
        if bytes[start..].starts_with(SELECTOR) {
            bytes[start..][..SELECTOR.len()].copy_from_slice("\u{200b}".as_bytes());
        }
        bytes = &mut bytes[start + 1..];
    }
}

/// How many bytes at the end are the start of a UTF-8 character. The emulator's parser can lose the byte that follows
/// a character split across two calls.
fn unfinished_character(bytes: &[u8]) -> usize {
    let lead = bytes.iter().rev().zip(1..=3).find(|(byte, _)| byte.leading_ones() != 1);
    lead.filter(|(byte, present)| byte.leading_ones() as usize > *present).map_or(0, |(_, present)| present)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_input_is_not_held() {
        let piece = [b'1'; 64 << 10];
        for (opening, most) in [("\x1b]0;", MAX_SEQUENCE_BYTES), ("\x1b[", MAX_SEQUENCE_BYTES), ("\x1b[?2026h", 0)] {
            let mut filter = OutputFilter::default();
            filter.push(opening.as_bytes(), 0);
            for _ in 0..=MAX_FRAME_BYTES / piece.len() {
                filter.push(&piece, 0);
                filter.release(|_| {});
            }
            assert!(filter.held.len() <= most, "{opening:?} holds {}", filter.held.len());
        }
    }
}
