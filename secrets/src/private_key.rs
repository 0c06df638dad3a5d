//! The body of a private key, whatever stands before each of its lines and wherever it is cut.

use std::ops::Range;

use crate::{
    Secret, shape,
    text::{self, REACH, byte, rest},
};

/// The shortest run of base64 that is taken for a line of a key.
const MIN_LINE: usize = 16;
/// How many line breaks may come before the first line, which leaves room for headers.
const MAX_HEADERS: usize = 5;

/// Remembers how far keys have been read, so that none is read twice.
#[derive(Default)]
pub(crate) struct Reader {
    read_to: usize,
}

impl Reader {
    /// The key after the `BEGIN` marker at `at`, or before an `END` marker that has no `BEGIN`.
    pub(crate) fn read(&mut self, text: &[u8], at: usize) -> Option<Secret> {
        if at < self.read_to {
            return None;
        }
        let label =
            text::skip_back(text, at, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
        let marker_end = text::skip(text, at, |byte| byte.is_ascii_uppercase() || byte == b' ');
        let body = text::skip(text, marker_end, |byte| byte == b'-');
        let range = if text::contains(&text[label..at], "END ") {
            let range = backward(&text[..label], self.read_to);
            self.read_to = marker_end;
            range?
        } else if text::contains(&text[label..at], "BEGIN ") || text[at + 1] == b'r' {
            forward(text, body)?
        } else {
            return None;
        };
        self.read_to = self.read_to.max(range.end);
        Some(Secret { kind: "private-key", range, is_doubtful: false, public: 0 })
    }
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

fn is_key_line(run: &[u8]) -> bool {
    let has_both_cases = run.iter().any(u8::is_ascii_uppercase) && run.iter().any(u8::is_ascii_lowercase);
    run.len() >= MIN_LINE && has_both_cases && (shape::is_random(run) || text::contains(run, "AAAA"))
}

fn forward(text: &[u8], start: usize) -> Option<Range<usize>> {
    let mut body: Option<Range<usize>> = None;
    // The last run on the line after the body, which is the key's short last line if it has one.
    let mut tail = 0..0;
    let mut breaks = 0;
    let mut at = start;
    while at < text.len() && at < body.as_ref().map_or(start, |body| body.end) + 3 * REACH {
        if rest(text, at).starts_with(b"---")
            && rest(text, text::skip(text, at, |byte| byte == b'-' || byte == b' ')).starts_with(b"END")
        {
            let mut body = body?;
            if breaks != 1 {
                body.end = body.end.max(tail.end);
            }
            return Some(body);
        }
        if let Some(next) = text::line_break(text, at) {
            breaks += 1;
            if breaks > if body.is_some() { 2 } else { MAX_HEADERS } {
                break;
            }
            at = next;
            continue;
        }
        let end = at + text[at..].iter().take_while(|byte| is_base64(**byte)).count();
        if is_key_line(&text[at..end]) {
            body = Some(body.map_or(at, |body| body.start)..end);
            breaks = 0;
        } else if end > at && breaks <= 1 {
            tail = at..end;
        }
        let is_escape = byte(text, at) == b'\\' && byte(text, at + 1) == b't';
        at = end.max(at + 1 + usize::from(is_escape));
    }
    let mut body = body?;
    if tail.start > body.end && shape::is_random(&text[tail.clone()]) {
        body.end = tail.end;
    }
    Some(body)
}

/// The lines of a key at the end of `text`, no earlier than `floor`.
fn backward(text: &[u8], floor: usize) -> Option<Range<usize>> {
    let mut start = None;
    let mut at = text.len();
    let mut breaks = 0;
    while at > floor && at + 2 * REACH > start.unwrap_or(text.len()) && breaks <= 2 {
        let run = text::word_start(text, at, is_base64).max(floor);
        if run < at && is_key_line(&text[run..at]) {
            start = Some(run);
            breaks = 0;
        }
        let next = run.min(at - 1);
        breaks += usize::from(text[next] == b'\n' || text[next..].starts_with(b"\\n"));
        at = next;
    }
    forward(text, start?).map(|body| {
        let last_break = (body.end..text.len()).rfind(|at| text::line_break(text, *at).is_some());
        body.start..last_break.unwrap_or(body.end)
    })
}
