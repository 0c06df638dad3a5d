//! Plain records, and the folds over events that need no I/O: events, sessions and turns.

mod ending;
mod event;
mod file;
mod findings;
mod handover;
mod hash;
mod join;
mod note;
mod query;
mod reason;
mod responses;
mod rewinds;
mod session;
mod title;
mod tools;
mod turn;
mod version;

pub use self::{
    ending::Ending,
    event::{
        Event, EventKind, FileAction, FileChange, Header, Prompt, Record, Sender, Title, Tokens, ToolCall, ToolResult,
        ToolStatus, Usage, Wanted,
    },
    file::{LoggedPrompt, Outline, TranscriptFile},
    findings::Findings,
    handover::briefing_reference,
    join::Joined,
    note::{Note, Task},
    query::{Query, Selector},
    reason::Reason,
    responses::Responses,
    session::{Continuation, ConversationId, Listing, Session, SessionKind, SessionSource, StoreKind, StoreReport},
    turn::{Transcript, Turn, TurnToolCall},
};
pub(crate) use self::{
    event::Base,
    handover::{BRIEFING_HEADING, SOURCE_LABEL, briefing_source, conversation_id},
    hash::stable_hash,
    note::MAX_TASKS,
    rewinds::PromptCount,
    title::{title, title_from},
    tools::{USER_SHELL, between, first_text, text_of},
    turn::TurnBuilder,
    version::is_before,
};
