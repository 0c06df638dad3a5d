//! What an attempt's transcript shows of its work.

use std::path::Path;

use serde::Serialize;
use threadline_core::text;
use threadline_history::{
    Ending, Event, EventKind, History, Selector, Sender, Wanted, plumbing::Joined, secrets::mask,
};

use crate::{AttemptOutcome, agents::driver, launch_folder::StoredAttempt};

/// How many characters of a prompt are shown.
const MAX_PROMPT: usize = 120;

/// What a transcript has gained since an attempt began. It is shown to a person, and never sets the outcome.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AttemptProgress {
    /// The prompts from a person.
    pub prompts: u32,
    /// The start of the last prompt, with credentials masked.
    pub last_prompt: Option<String>,
    /// The tool calls.
    pub tool_calls: u32,
    /// The tool calls that have no result, and so may or may not have run.
    pub unanswered_calls: u32,
    /// Whether the agent finished its last turn.
    pub turn_ended: bool,
}

impl AttemptProgress {
    /// The progress since `entry` began. `None` if the transcript is unknown or cannot be read.
    pub(crate) fn since(entry: &StoredAttempt, history: &History) -> Option<AttemptProgress> {
        let mut progress = AttemptProgress::default();
        let mut ending = Ending::default();
        for event in new_events(entry, history)? {
            ending.apply(&event.kind);
            match event.kind {
                EventKind::Prompt(prompt) if prompt.sender == Sender::Person => {
                    progress.prompts += 1;
                    progress.last_prompt = Some(text::one_line(&mask(&prompt.text), MAX_PROMPT));
                }
                EventKind::ToolCall(call) => {
                    progress.tool_calls += 1;
                    progress.unanswered_calls += u32::from(call.result.is_none());
                }
                _ => {}
            }
        }
        Some(AttemptProgress { turn_ended: ending == Ending::Completed, ..progress })
    }
}

/// How the first turn of an attempt went, if its transcript shows that the turn was not finished.
pub(crate) fn unfinished_outcome(entry: &StoredAttempt, history: &History) -> Option<AttemptOutcome> {
    let is_prompt = |event: &Event| matches!(&event.kind, EventKind::Prompt(prompt) if prompt.sender == Sender::Person);
    let mut events = new_events(entry, history)?.skip_while(|event| !is_prompt(event));
    events.next()?;
    let mut ending = Ending::default();
    let mut ends_in_reply = false;
    for event in events {
        // A prompt that is typed while the agent works joins the turn.
        if is_prompt(&event) && ending != Ending::Open {
            break;
        }
        ending.apply(&event.kind);
        match event.kind {
            EventKind::Reply(_) => ends_in_reply = true,
            EventKind::ToolCall(_) | EventKind::Prompt(_) => ends_in_reply = false,
            _ => {}
        }
    }
    match ending {
        Ending::Completed => None,
        Ending::Open if ends_in_reply && driver(entry.target.agent).facts().may_omit_turn_end => None,
        Ending::Failed(_) => Some(AttemptOutcome::Failed),
        _ => Some(AttemptOutcome::Cancelled),
    }
}

/// The main agent's events since an attempt began.
fn new_events<'a>(
    StoredAttempt { target, host, .. }: &'a StoredAttempt,
    history: &History,
) -> Option<impl Iterator<Item = Event> + use<'a>> {
    let conversation = Selector::new(target.id.as_ref()?).agent(target.agent);
    let events = history.events(conversation, Wanted::PROMPTS | Wanted::REPLIES | Wanted::TOOLS).ok()?;
    // If the file is not the one that was measured, as after its decompression, events are chosen by time.
    let is_new = move |event: &Event| match target.path.as_deref().map(Path::new) {
        Some(measured) if *event.path == *measured => event.offset >= target.length,
        _ => event.at >= Some(host.since),
    };
    Some(Joined::new(events.filter(move |event| is_new(event) && !event.by_subagent)))
}
