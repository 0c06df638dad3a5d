//! A judgement from the end of the output alone.

use threadline_core::Agent;

use crate::{State, Status, rules::Rules, terminal::Terminal};

/// Only this much of a longer tail is read.
const MAX_TAIL_BYTES: usize = 32 << 10;
/// The real size is not known, so the tail is drawn on a screen that most terminals fit in.
const COLS: u32 = 320;
const ROWS: u32 = 120;
/// A hidden cursor in the middle of the screen: the tail must show the cursor itself, and may move up or down.
const ORIGIN: &[u8] = b"\x1b[?25l\x1b[60H";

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
    let mut terminal = Terminal::new(COLS, ROWS);
    terminal.feed(ORIGIN, 0);
    terminal.feed(&tail[tail.len().saturating_sub(MAX_TAIL_BYTES)..], 0);
    match Rules::of(agent).judge(&terminal.screen(), false) {
        Some(status) if status.state == State::Ready && terminal.open_frame().is_some() => {
            Status::new(State::Unknown, "unfinished-frame", None)
        }
        Some(status) => status,
        None => Status::new(State::Unknown, "no-composer", None),
    }
}
