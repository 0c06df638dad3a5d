//! The emulated terminal: its size, its screen, and what the agent announces beside the screen.

use std::{fmt, num::NonZeroU16};

use crate::{
    BlockedReason,
    filter::{OpenFrame, OutputFilter},
    screen::{Announced, ReportedState, RowCache, Screen},
};

/// Output is rendered in pieces of this size, so that one huge chunk is never copied whole.
const PIECE_BYTES: usize = 64 << 10;
const MAX_COLS: u32 = 10_000;
const MAX_ROWS: u32 = 1_000;
/// Rows are given up to keep a screen under this. A cell takes 32 bytes.
const MAX_CELLS: u32 = 500_000;
/// Lines kept above the screen for the exit tail.
const SCROLLBACK_ROWS: usize = 50;

pub(crate) struct Terminal {
    filter: OutputFilter,
    emulator: vt100::Parser<Announced>,
    rows: RowCache,
}

impl Terminal {
    pub(crate) fn new(cols: u32, rows: u32) -> Terminal {
        let (rows, cols) = bounded_size(cols, rows);
        let emulator = vt100::Parser::new_with_callbacks(rows, cols, SCROLLBACK_ROWS, Announced::default());
        Terminal { filter: OutputFilter::default(), emulator, rows: RowCache::default() }
    }

    pub(crate) fn feed(&mut self, bytes: &[u8], at_ms: u64) {
        for piece in bytes.chunks(PIECE_BYTES) {
            self.filter.push(piece, at_ms);
            self.render();
        }
    }

    pub(crate) fn resize(&mut self, cols: u32, rows: u32) {
        let (rows, cols) = bounded_size(cols, rows);
        self.emulator.set_size(rows, cols);
        self.rows = RowCache::default();
    }

    /// Shows the open frame as far as it got.
    pub(crate) fn abandon_frame(&mut self) {
        self.filter.abandon_frame();
        self.render();
    }

    pub(crate) fn open_frame(&self) -> Option<OpenFrame> {
        self.filter.open_frame()
    }

    /// The last finished frame.
    pub(crate) fn screen(&self) -> Screen<'_> {
        Screen::new(self.emulator.screen(), &self.rows, self.emulator.callbacks(), &self.filter)
    }

    /// The lines above the screen and on it, with wrapped ones joined.
    pub(crate) fn text(&self) -> String {
        let mut screen = self.emulator.screen().clone();
        let mut text = String::new();
        for above in (1..=screen.scrollback_len()).rev() {
            screen.set_scrollback(above);
            text.extend(screen.rows(0, u16::MAX).next());
            if !screen.row_wrapped(0) {
                text.push('\n');
            }
        }
        screen.set_scrollback(0);
        text + &screen.contents()
    }

    fn render(&mut self) {
        self.filter.release(|bytes| {
            self.emulator.process(bytes);
            self.rows = RowCache::default();
        });
    }
}

impl fmt::Debug for Terminal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Terminal").field("size", &self.emulator.screen().size()).finish_non_exhaustive()
    }
}

/// Rows and columns within the limits. Programs draw for 80 by 24 when a terminal reports a size of 0.
fn bounded_size(cols: u32, rows: u32) -> (NonZeroU16, NonZeroU16) {
    let bounded = |size: u32, most: u32, default: NonZeroU16| {
        let size = if size == 0 { default.get().into() } else { size };
        // The emulator needs room for one double-width character.
        u16::try_from(size.clamp(2, most)).ok().and_then(NonZeroU16::new).unwrap_or(default)
    };
    let cols = bounded(cols, MAX_COLS, vt100::Parser::DEFAULT_COLS);
    (bounded(rows, MAX_ROWS.min(MAX_CELLS / u32::from(cols.get())), vt100::Parser::DEFAULT_ROWS), cols)
}

impl vt100::Callbacks for Announced {
    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.title.clear();
        self.title.push_str(&String::from_utf8_lossy(title));
        self.is_reliable |= self.working().is_some();
    }

    fn unhandled_osc(&mut self, screen: &mut vt100::Screen, params: &[&[u8]]) {
        match params {
            // A title that holds a semicolon arrives in parts.
            [b"0" | b"2", title @ ..] => self.set_window_title(screen, &title.join(&b';')),
            [b"9", b"4", progress, ..] => self.progress = matches!(*progress, b"1" | b"3"),
            [b"7501", report, ..] => {
                let field = |name: &[u8]| report.split(|&byte| byte == b':').find_map(|pair| pair.strip_prefix(name));
                self.activity = match (field(b"state="), field(b"kind=")) {
                    (None, _) => self.activity,
                    (Some(b"working"), _) => ReportedState::Working,
                    (Some(b"blocked"), Some(b"permission")) => ReportedState::Blocked(BlockedReason::Permission),
                    (Some(b"blocked"), _) => ReportedState::Blocked(BlockedReason::Other),
                    (Some(_), _) => ReportedState::Idle,
                };
            }
            _ => {}
        }
        self.is_reliable |= self.working().is_some();
    }
}
