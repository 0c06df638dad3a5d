//! A judgement from the end of the output alone.

use threadline_core::Agent;

use crate::{State, Status, rules::Rules, terminal::Terminal};

/// Only this much of a longer tail is read.
const MAX_TAIL_BYTES: usize = 32 << 10;
/// The real size is not known, so the tail is drawn on a screen that most terminals fit in.
const COLS: u32 = 320;
const ROWS: u32 = 120;
/// The middle of the screen, since the tail may move up or down from where it starts.
const ORIGIN: &[u8] = b"\x1b[60H";
const HIDE_CURSOR: &[u8] = b"\x1b[?25l";
const CLEAR: &[u8] = b"\x1b[2J";
const FRAME_MODE: &[u8] = b"\x1b[?2026";

/// Judges raw output that starts anywhere, such as a host's last 4 KB, by the same rules as
/// [`Readiness`](crate::Readiness).
///
/// Agents redraw only what changes, so a tail often lacks the composer or the dialog that is on the screen. The state
/// is then `unknown`. No timer applies. Prefer one `Readiness` for each terminal, which sees everything.
///
/// ```
/// use threadline_core::Agent;
/// use threadline_readiness::{State, judge_tail};
///
/// assert_eq!(judge_tail(Agent::Codex, b"Do you trust the contents of this directory?").state, State::Blocked);
/// assert_eq!(judge_tail(Agent::Codex, b"$ codex\r\n").state, State::Unknown);
/// ```
pub fn judge_tail(agent: Agent, tail: &[u8]) -> Status {
    let tail = &tail[tail.len().saturating_sub(MAX_TAIL_BYTES)..];
    // Once the tail names a row, it is clear that what it drew before went to the wrong rows.
    let placed = first_position(tail);
    let status = judge_from(agent, tail, placed.unwrap_or(0));
    match (placed, cut_frame_end(tail)) {
        // The lost part of that frame may have drawn a status line, so the composer must be drawn again after it.
        (Some(placed), Some(end)) if placed < end && status.state == State::Ready => judge_from(agent, tail, end),
        _ => status,
    }
}

/// Judges what is drawn from `start` on. Modes and titles count wherever they are.
fn judge_from(agent: Agent, tail: &[u8], start: usize) -> Status {
    let mut terminal = Terminal::new(COLS, ROWS);
    let rules = Rules::of(agent);
    let cursor = if rules.hides_cursor_once { HIDE_CURSOR } else { b"" };
    for bytes in [cursor, ORIGIN, &tail[..start], CLEAR, &tail[start..]] {
        terminal.feed(bytes, 0);
    }
    let screen = terminal.screen();
    match rules.judge(&screen, false).or_else(|| rules.judge_wording(&screen)) {
        Some(status) if status.state == State::Ready && terminal.open_frame().is_some() => {
            Status::new(State::Unknown, "unfinished-frame", None)
        }
        Some(status) if status.state == State::Ready && rules.may_hide_work(&screen) => {
            Status { draft: status.draft, ..Status::new(State::Unknown, "hint-hidden", None) }
        }
        Some(status) => status,
        None => Status::new(State::Unknown, "no-composer", None),
    }
}

/// Where a synchronized frame ends whose start is not in the tail.
fn cut_frame_end(tail: &[u8]) -> Option<usize> {
    let first = memchr::memmem::find(tail, FRAME_MODE)?;
    (tail.get(first + FRAME_MODE.len()) == Some(&b'l')).then_some(first)
}

/// Where the first sequence starts that moves the cursor to a given row (`CSI row ; col H`).
fn first_position(tail: &[u8]) -> Option<usize> {
    (0..tail.len()).find(|&start| {
        let parameters = tail[start..].strip_prefix(b"\x1b[").unwrap_or_default();
        parameters.iter().find(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'H')
    })
}
