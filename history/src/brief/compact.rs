//! Making events fit to be passed on: credentials masked first, so that no cut can hide one from the detector.

use threadline_core::text;

use crate::{Event, EventKind, secrets::mask};

/// The most characters kept of a prompt or a reply, of a command, and of any other tool input.
const MAX_TEXT: usize = 4000;
const MAX_COMMAND: usize = 120;
const MAX_INPUT: usize = 200;
pub(super) const CUT: &str = "…[truncated]";

/// The event, masked and clipped. A call keeps only what it acted on, and no output.
pub(crate) fn compact(mut event: Event) -> Event {
    let clean = |text: &str| clip(&text::inert(&mask(text)), MAX_TEXT);
    let line = |text: &str, chars| text::inert(&text::one_line(&mask(text), chars)).into_owned();
    match &mut event.kind {
        EventKind::Prompt(prompt) => prompt.text = clean(&prompt.text),
        EventKind::Reply(text) => *text = clean(text),
        EventKind::ToolCall(call) => {
            call.input = line(&call.target(), MAX_INPUT);
            call.name = line(&call.name, MAX_COMMAND);
            // A patch that came through the shell is told of by its files.
            call.command =
                call.command.take().filter(|_| call.files.is_empty()).map(|command| line(&command, MAX_COMMAND));
            call.files.iter_mut().for_each(|file| file.path = line(&file.path, MAX_TEXT));
            call.result.iter_mut().for_each(|result| result.output = None);
        }
        _ => {}
    }
    event
}

/// At most `chars` characters, and a mark if that is not all.
pub(super) fn clip(text: &str, chars: usize) -> String {
    let kept = text::head(text, chars);
    if kept.len() == text.len() { text.to_owned() } else { format!("{kept}{CUT}") }
}
