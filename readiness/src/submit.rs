//! Typing one prompt: a paste, and later Enter.

use threadline_core::Result;

use crate::{InputWrite, Readiness, State, Status, input, rules::Phase, status::not_ready};

/// Agents take an Enter that follows a paste too closely as part of the paste.
const ENTER_DELAY_MS: u64 = 300;
/// How much longer Enter waits for a live composer.
const ENTER_LIMIT_MS: u64 = 3_000;
/// How often it looks for one.
const ENTER_RETRY_MS: u64 = 50;
/// How long after Enter an idle composer is taken for the old screen, unless the agent is seen to react.
const REACTION_LIMIT_MS: u64 = 3_000;

/// How far the typing of a prompt has come.
#[derive(Debug, Default)]
pub(crate) struct Submission {
    unsent: Option<Unsent>,
    /// When Enter was pressed, if the screen has not left `ready` since.
    entered_at: Option<u64>,
}

/// A prompt that was pasted and has not had its Enter.
#[derive(Debug)]
struct Unsent {
    paste: String,
    enter_at: u64,
}

impl Submission {
    /// Takes in the composer's phase at a sample of the screen. `None` means that there is no composer.
    pub(crate) fn observe(&mut self, phase: Option<Phase>) {
        if phase != Some(Phase::Idle) {
            self.entered_at = None;
        }
    }

    /// The screen's status, or `busy` if the screen is still the one from before Enter.
    pub(crate) fn amend(&self, status: Status, now: u64) -> Status {
        if let Some(limit) = self.entered_at.map(|at| at.saturating_add(REACTION_LIMIT_MS))
            && status.state == State::Ready
            && now < limit
        {
            return Status::new(State::Busy, "submitted", None).until(limit);
        }
        status
    }
}

impl Readiness {
    /// The next step of typing `text` as one prompt: a paste, and later Enter. Make the write, go on feeding output,
    /// and call again with the same text until [`again_in_ms`](InputWrite::again_in_ms) is `None`.
    ///
    /// Control characters other than tabs and line ends are removed, so the text cannot end the paste or press keys.
    /// Empty text gives only Enter. After Enter the state is `busy` until the agent has reacted.
    ///
    /// # Errors
    ///
    /// `too-large` for text over 1 MiB. `not-ready` unless the state is `ready`, and if Enter has waited too long for
    /// a live composer. The paste is then remembered: the same text or none gives only Enter, and any other is refused.
    pub fn submit(&mut self, text: &str, at_ms: u64) -> Result<InputWrite> {
        let now = self.now(at_ms);
        match (input::paste(text)?, &self.submission.unsent) {
            (Some(paste), None) => {
                self.require_ready(now)?;
                self.submission.unsent =
                    Some(Unsent { paste: paste.clone(), enter_at: now.saturating_add(ENTER_DELAY_MS) });
                Ok(InputWrite { data: paste, again_in_ms: Some(ENTER_DELAY_MS) })
            }
            (Some(paste), Some(unsent)) if paste != unsent.paste => {
                let remedy = "Submit that prompt again, or empty text, to send what the composer holds.";
                Err(not_ready("an earlier prompt was pasted and not sent", remedy).into())
            }
            _ => self.enter(now),
        }
    }

    /// Enter, once it can reach nothing but the composer. A frame that is still open may be drawing a dialog.
    fn enter(&mut self, now: u64) -> Result<InputWrite> {
        let wait = |ms| Ok(InputWrite { data: String::new(), again_in_ms: Some(ms) });
        let obstacle = self.require_ready(now).err().or_else(|| {
            self.is_drawing().then(|| not_ready("it is drawing a frame", "Submit the prompt again.").into())
        });
        let enter_at = self.submission.unsent.as_ref().filter(|_| !self.has_exited()).map(|unsent| unsent.enter_at);
        match (enter_at, obstacle) {
            (Some(at), _) if now < at => wait(at - now),
            (Some(at), Some(_)) if now - at < ENTER_LIMIT_MS => wait(ENTER_RETRY_MS),
            (_, Some(obstacle)) => Err(obstacle),
            (_, None) => {
                (self.submission.unsent, self.submission.entered_at) = (None, Some(now));
                Ok(InputWrite { data: "\r".to_owned(), again_in_ms: None })
            }
        }
    }
}
