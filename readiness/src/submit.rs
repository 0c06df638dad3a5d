//! Typing one prompt: make room in the composer, paste, press Enter, and see the agent take it.
//!
//! Each call does one stage's step. A stage ends only when the screen shows that its write had the intended effect.

use threadline_core::{Code, Error, Finding, Result};

use crate::{
    BlockedReason, DraftPolicy, InputWrite, Readiness, State, Status, SubmitOptions,
    composer::{ComposerView, Recipient},
    input,
    rules::Phase,
    status::not_ready,
    typing::{self, Typing},
};

/// Agents take an Enter that follows a paste too closely as part of the paste.
const ENTER_DELAY_MS: u64 = 300;
/// How much longer Enter waits for a live composer that shows the prompt.
const ENTER_LIMIT_MS: u64 = 3_000;
/// How often a waiting stage looks at the screen.
const POLL_MS: u64 = 50;
/// How long the agent gets to draw the effect of editing keys.
const EDIT_DELAY_MS: u64 = 150;
/// How long clearing a draft, or moving to its end, may take.
const EDIT_LIMIT_MS: u64 = 5_000;
/// How long after Enter the agent has to take the prompt.
const DELIVERY_LIMIT_MS: u64 = 5_000;
/// How long a slash command must be gone from the composer, so that a message which rejects it has been drawn.
const COMMAND_DELAY_MS: u64 = 300;
/// How long after Enter an idle composer is taken for the old screen, unless the agent is seen to react.
const REACTION_LIMIT_MS: u64 = 3_000;
/// No agent replaces a paste of one line and up to this many bytes with a label.
const SHORT_PASTE_BYTES: usize = 500;
/// How much of the composer's text an error quotes.
const MAX_QUOTE_CHARS: usize = 200;

/// How far the typing of a prompt has come.
#[derive(Debug, Default)]
pub(crate) struct Submission {
    active: Option<PendingPrompt>,
    /// The last prompt that failed after its paste, and so may still be in the composer.
    unsent: Option<PendingPrompt>,
    /// When Enter was pressed, if the screen has not left `ready` since.
    entered_at: Option<u64>,
    /// The agent has been seen working since Enter was last pressed.
    worked: bool,
}

/// A prompt that is being typed.
#[derive(Debug)]
struct PendingPrompt {
    text: String,
    /// What the composer should hold after the paste: the text, after any draft that is kept.
    expected: String,
    /// The end of the screen before anything was typed. Empty if there was a draft.
    screen_before: String,
    stage: Stage,
    /// When the stage began.
    since: u64,
    /// The earliest time for the next step.
    due_at: u64,
}

#[derive(Debug)]
enum Stage {
    /// Deleting a draft.
    Clearing,
    /// Moving the cursor to the end of a draft, whose visible text was `shown` at the last step.
    Seeking { shown: String, rows_left: usize },
    /// Waiting to press Enter. `before` is the draft that the paste must change, and `spaced` says that a space
    /// follows the text.
    Pasted { before: String, spaced: bool },
    /// Waiting for the agent to take the prompt, which has been gone from the screen since `gone_since`.
    Entered { was_idle: bool, gone_since: Option<u64> },
}

impl Submission {
    /// Takes in the composer's phase at a sample of the screen. `None` means that there is no composer.
    pub(crate) fn observe(&mut self, phase: Option<Phase>) {
        if phase != Some(Phase::Idle) {
            self.entered_at = None;
        }
        self.worked |= phase == Some(Phase::Working);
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

impl PendingPrompt {
    fn begin(&mut self, stage: Stage, now: u64) {
        self.stage = stage;
        self.since = now;
    }

    /// A write, and the pause after it.
    fn write(&mut self, data: String, pause_ms: u64, now: u64) -> InputWrite {
        self.due_at = now.saturating_add(pause_ms);
        InputWrite { data, again_in_ms: Some(pause_ms) }
    }

    /// Another look at the screen, or `error` once the stage has lasted `limit_ms`.
    fn wait_or(&self, error: Error, limit_ms: u64, now: u64) -> Result<InputWrite> {
        if now.saturating_sub(self.since) >= limit_ms {
            return Err(error);
        }
        Ok(wait(POLL_MS))
    }

    /// Pastes the text after `draft`.
    fn paste(&mut self, draft: &str, typing: &Typing, now: u64) -> InputWrite {
        self.expected = format!("{draft}{}", self.text);
        // A space inside a paste that becomes a label would reach the model, so a long paste gets its space later.
        let is_short = self.text.len() <= SHORT_PASTE_BYTES && !self.text.contains('\n');
        // A space after a command's name can open a list of its arguments, so that one is typed only if needed.
        let is_bare_command = typing::bare_command(&self.expected).is_some();
        let spaced = is_short && !is_bare_command && typing.needs_space(&self.expected);
        let space = if spaced { " " } else { "" };
        self.begin(Stage::Pasted { before: draft.to_owned(), spaced }, now);
        self.write(input::paste(&format!("{}{space}", self.text)), ENTER_DELAY_MS, now)
    }
}

impl Readiness {
    /// The next step of typing `text` as one prompt, with the default [`SubmitOptions`]. Make the write, go on feeding
    /// output, and call again with the same text until [`again_in_ms`](InputWrite::again_in_ms) is `None`. The agent
    /// has then been seen to take the prompt, and the state is `busy` until it has reacted.
    ///
    /// Control characters other than tabs and line ends are removed, so the text cannot end the paste or press keys.
    /// Empty text gives only Enter, which sends what the composer holds.
    ///
    /// # Errors
    ///
    /// - Before anything is typed: `too-large` for text over 1 MiB, `invalid-argument` for blank text,
    ///   `unsafe-prompt`, `not-ready` and `draft-present`.
    /// - After the paste: `not-ready` or `not-delivered`. If the text is still in the composer, submitting it again
    ///   gives only Enter.
    /// - After Enter: `not-delivered`, or `delivery-unknown` if the screen does not show what happened.
    pub fn submit(&mut self, text: &str, at_ms: u64) -> Result<InputWrite> {
        self.submit_with(text, SubmitOptions::default(), at_ms)
    }

    /// The next step of [`Readiness::submit`], with options for a draft and for a busy agent.
    ///
    /// # Errors
    ///
    /// Those of [`Readiness::submit`]. `draft-present` also means that a draft could not be cleared.
    pub fn submit_with(&mut self, text: &str, options: SubmitOptions, at_ms: u64) -> Result<InputWrite> {
        let now = self.now(at_ms);
        let mut prompt = self.prompt_for(input::sanitize(text, self.typing())?, options, now)?;
        let step = self.step(&mut prompt, options, now);
        let was_pasted = matches!(prompt.stage, Stage::Pasted { .. } | Stage::Entered { .. });
        match &step {
            Ok(InputWrite { again_in_ms: Some(_), .. }) => self.submission.active = Some(prompt),
            Err(_) if was_pasted => self.submission.unsent = Some(prompt),
            _ => self.submission.unsent = None,
        }
        step
    }

    /// Gives up the prompt that is being typed. Text that was pasted stays in the composer, and submitting it again
    /// gives only Enter.
    ///
    /// Returns `false`, and changes nothing, if Enter was already given. Go on calling [`Readiness::submit`] then.
    pub fn cancel_submit(&mut self) -> bool {
        match self.submission.active.as_ref().map(|prompt| &prompt.stage) {
            Some(Stage::Entered { .. }) => return false,
            Some(Stage::Pasted { .. }) => self.submission.unsent = self.submission.active.take(),
            _ => self.submission.active = None,
        }
        true
    }

    /// The visible text in the composer, with a line end after each row but the last. `None` if there is none.
    pub fn draft_text(&self) -> Option<String> {
        self.composer().map(|composer| composer.text).filter(|text| !text.is_empty())
    }

    /// The prompt that is being typed if it has this text, or else a new one.
    fn prompt_for(&mut self, text: String, options: SubmitOptions, now: u64) -> Result<PendingPrompt> {
        if let Some(prompt) = self.submission.active.take_if(|prompt| prompt.text == text) {
            return Ok(prompt);
        }
        if self.submission.active.as_ref().is_some_and(|prompt| now < prompt.due_at) {
            return Err(not_ready("an earlier prompt is being typed", "Finish submitting that prompt first.").into());
        }
        self.submission.active = None;
        if text.is_empty() && options.draft == DraftPolicy::Clear {
            return Err(Error::new(Code::InvalidArgument, "empty text sends the draft, so it cannot also clear it"));
        }

        let draft = self.live_composer(options, now)?.text;
        let typing = self.typing();
        let is_retry = |unsent: &mut PendingPrompt| unsent.text == text && typing.shows(&draft, &unsent.expected);
        let retried = self.submission.unsent.take_if(|unsent| options.draft != DraftPolicy::Clear && is_retry(unsent));
        let already_pasted = Stage::Pasted { before: String::new(), spaced: false };
        if let Some(unsent) = retried {
            return Ok(PendingPrompt { stage: already_pasted, since: now, due_at: now, ..unsent });
        }
        let stage = match options.draft {
            _ if text.is_empty() => already_pasted,
            _ if draft.is_empty() => Stage::Clearing,
            DraftPolicy::Clear => Stage::Clearing,
            DraftPolicy::Append => Stage::Seeking { shown: String::new(), rows_left: 0 },
            DraftPolicy::Refuse => return Err(self.failure(Code::DraftPresent, "nothing was typed")),
        };
        // A list that is open now belongs to the draft, so it must count as new if it stays.
        let screen_before = if draft.is_empty() { self.exit_tail().unwrap_or_default() } else { String::new() };
        Ok(PendingPrompt { text, expected: draft, screen_before, stage, since: now, due_at: now })
    }

    fn step(&mut self, prompt: &mut PendingPrompt, options: SubmitOptions, now: u64) -> Result<InputWrite> {
        if now < prompt.due_at && !self.has_exited() {
            return Ok(wait(prompt.due_at - now));
        }
        let limit_ms = match prompt.stage {
            Stage::Entered { .. } => return self.confirm(prompt, now),
            Stage::Pasted { .. } => ENTER_DELAY_MS + ENTER_LIMIT_MS,
            Stage::Clearing | Stage::Seeking { .. } => EDIT_LIMIT_MS,
        };
        let composer = match self.live_composer(options, now) {
            Ok(composer) => composer,
            Err(error) if self.has_exited() => return Err(error),
            Err(error) => return prompt.wait_or(self.with_leftover(&error), limit_ms, now),
        };
        // A frame that is still open may be drawing a dialog.
        if self.is_drawing() {
            let error = not_ready("it is drawing a frame", "Submit the prompt again.").into();
            return prompt.wait_or(self.with_leftover(&error), limit_ms, now);
        }
        match prompt.stage {
            Stage::Pasted { .. } => self.enter(prompt, &composer, limit_ms, now),
            _ => self.make_room(prompt, &composer.text, now),
        }
    }

    /// The composer, if keys would reach it and it leads to the main agent.
    fn live_composer(&self, options: SubmitOptions, now: u64) -> Result<ComposerView> {
        let readiness = self.require_ready(now);
        let Some(composer) = self.composer().filter(|composer| composer.recipient == Recipient::MainAgent) else {
            readiness?;
            return Err(not_ready("its composer does not lead to the main agent", "Look at the terminal.").into());
        };
        let is_live = matches!(composer.phase, Phase::Idle | Phase::Working);
        let can_queue = options.queue && is_live && self.status(now).state == State::Busy;
        let can_edit = composer.completing && (composer.phase == Phase::Idle || options.queue && is_live);
        if !can_queue && !can_edit {
            readiness?;
        }
        Ok(composer)
    }

    /// Clears the draft or moves to its end, and then pastes.
    fn make_room(&self, prompt: &mut PendingPrompt, draft: &str, now: u64) -> Result<InputWrite> {
        if draft.is_empty() {
            return Ok(prompt.paste(draft, self.typing(), now));
        }
        let mut keys = typing::DELETE_ROW;
        if let Stage::Seeking { shown, rows_left } = &mut prompt.stage {
            // A draft that scrolled has more rows to pass.
            if shown != draft {
                draft.clone_into(shown);
                *rows_left = draft.split('\n').count() + 1;
            }
            if *rows_left == 0 {
                return Ok(prompt.paste(draft, self.typing(), now));
            }
            *rows_left = rows_left.saturating_sub(typing::ROWS_PER_WRITE);
            keys = typing::NEXT_ROW_END;
        } else if prompt.expected.is_empty() {
            // The composer was empty at the first step, so nobody asked for this text to be deleted.
            return Err(self.failure(Code::DraftPresent, "nothing was typed"));
        }
        if now.saturating_sub(prompt.since) >= EDIT_LIMIT_MS {
            return Err(self.failure(Code::DraftPresent, "the draft could not be edited, and the prompt was not typed"));
        }
        Ok(prompt.write(keys.repeat(typing::ROWS_PER_WRITE), EDIT_DELAY_MS, now))
    }

    /// Presses Enter, once it would send the prompt and nothing else.
    fn enter(
        &mut self,
        prompt: &mut PendingPrompt,
        composer: &ComposerView,
        limit_ms: u64,
        now: u64,
    ) -> Result<InputWrite> {
        let Stage::Pasted { before, spaced } = &prompt.stage else { return Ok(wait(POLL_MS)) };
        let has_changed = prompt.text.is_empty() || composer.text != *before;
        let is_bare_enter = prompt.expected.is_empty() && composer.text.is_empty();
        if !(is_bare_enter || has_changed && self.typing().shows(&composer.text, &prompt.expected)) {
            let why = "Enter was not pressed, because the composer does not show the prompt alone";
            return prompt.wait_or(self.failure(Code::NotDelivered, why), limit_ms, now);
        }
        let screen = self.exit_tail().unwrap_or_default();
        let bare_command = typing::bare_command(&prompt.expected);
        let listed = bare_command.and_then(|_| self.typing().first_listed_command(&prompt.screen_before, &screen));
        let is_selected = listed.is_some() && listed == bare_command;
        let is_list_in_the_way = !is_selected && (composer.completing || listed.is_some());
        let has_trigger = self.typing().needs_space(&prompt.expected) && !self.typing().ends_in_label(&composer.text);
        if !spaced && !is_selected && (has_trigger || is_list_in_the_way) {
            prompt.begin(Stage::Pasted { before: before.clone(), spaced: true }, now);
            return Ok(prompt.write(input::paste(" "), ENTER_DELAY_MS, now));
        }
        if is_list_in_the_way {
            let why = "Enter was not pressed, because it would choose from a list of completions";
            return prompt.wait_or(self.failure(Code::NotDelivered, why), limit_ms, now);
        }
        self.submission.entered_at = Some(now);
        self.submission.worked = false;
        let was_idle = composer.phase == Phase::Idle;
        let queue_key = if was_idle { None } else { self.typing().queue_key(&screen, &composer.text) };
        prompt.begin(Stage::Entered { was_idle, gone_since: None }, now);
        Ok(prompt.write(queue_key.unwrap_or("\r").to_owned(), POLL_MS, now))
    }

    /// Ends the submission once the screen shows whether the agent took the prompt.
    fn confirm(&mut self, prompt: &mut PendingPrompt, now: u64) -> Result<InputWrite> {
        let command = typing::command(&prompt.expected);
        let Stage::Entered { was_idle, gone_since } = &mut prompt.stage else { return Ok(wait(POLL_MS)) };
        let composer = self.composer();
        let status = self.status(now);
        self.submission.worked |= composer.as_ref().is_some_and(|composer| composer.phase == Phase::Working);
        let turn_started = *was_idle && (self.submission.worked || status.reason == Some(BlockedReason::Permission));
        let is_held = composer.as_ref().is_some_and(|composer| self.typing().shows(&composer.text, &prompt.expected));
        let is_gone = match &composer {
            Some(composer) if composer.text.is_empty() => turn_started || !prompt.expected.is_empty(),
            Some(_) => turn_started && !is_held,
            // A command may open a dialog or end the agent. After any other prompt, a dialog may have taken the Enter.
            None => turn_started || command.is_some(),
        };
        *gone_since = if is_gone { gone_since.or(Some(now)) } else { None };

        if let Some(command) = command
            && self.exit_tail().is_some_and(|screen| self.typing().rejects_command(&screen, command))
        {
            self.submission.entered_at = None;
            return Err(self.failure(Code::NotDelivered, &format!("the agent has no command {command}")));
        }
        // One look is not enough without a turn: a redraw can empty the composer for a moment.
        let delay_ms = match command {
            Some(_) => COMMAND_DELAY_MS,
            None if turn_started => 0,
            None => POLL_MS,
        };
        match *gone_since {
            Some(since) if now.saturating_sub(since) >= delay_ms => {
                Ok(InputWrite { data: String::new(), again_in_ms: None })
            }
            Some(_) => Ok(wait(POLL_MS)),
            None if self.has_exited() => Err(self.failure(Code::DeliveryUnknown, "the agent exited after Enter")),
            None if is_held || prompt.expected.is_empty() => {
                let error = self.failure(Code::NotDelivered, "the agent took no prompt after Enter");
                prompt.wait_or(error, DELIVERY_LIMIT_MS, now)
            }
            None => {
                let why = format!("the agent was not seen to take the prompt, and its state is {}", status.state);
                prompt.wait_or(self.failure(Code::DeliveryUnknown, &why), DELIVERY_LIMIT_MS, now)
            }
        }
    }

    /// An error that says what is left in the composer.
    fn failure(&self, code: Code, why: &str) -> Error {
        Error::new(code, format!("{why}; {}", self.leftover()))
    }

    /// `error`, with what is left in the composer.
    fn with_leftover(&self, error: &Error) -> Error {
        let finding = error.finding();
        let message = format!("{}; Enter was not pressed, and {}", finding.message, self.leftover());
        Finding::new(finding.code, message).with_remedy(finding.remedy).into()
    }

    fn leftover(&self) -> String {
        let Some(ComposerView { text, .. }) = self.composer() else { return "no composer is on the screen".to_owned() };
        if text.is_empty() {
            return "the composer is empty".to_owned();
        }
        // Masking comes first, because a credential that was cut short would not be recognised.
        let message = Finding::new(Code::DraftPresent, text).message;
        let quote: String = message.chars().take(MAX_QUOTE_CHARS).collect();
        let ellipsis = if quote.len() < message.len() { "…" } else { "" };
        format!("the composer holds \"{quote}{ellipsis}\"")
    }
}

fn wait(ms: u64) -> InputWrite {
    InputWrite { data: String::new(), again_in_ms: Some(ms) }
}
