//! What Claude Code and Codex have done, and whether it can be picked up again.
//!
//! [`History`] is the way in. It lists [`Session`]s from the agents' stores, a host's registry and kept records,
//! verifies a resume, and gives a conversation as [`Event`]s, as [`Turn`]s or as a [`Briefing`].
//!
//! ```
//! use threadline_core::{Agent, Stores};
//! use threadline_history::{History, Query, Wanted};
//!
//! # let home = tempfile::tempdir()?;
//! let history = History::new(Stores::in_home(home.path())?);
//! for session in history.list(&Query::in_dir(".").agent(Agent::Codex))?.sessions {
//!     let prompts = history.events(&session.id, Wanted::PROMPTS)?.count();
//!     println!("{:?}: {prompts} prompts", session.title);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each of these folders uses only those before it: model, read, agents, records, catalog, brief.
mod agents;
mod brief;
mod catalog;
mod model;
mod read;
mod records;

pub use brief::{BriefOptions, Briefing};
pub use catalog::{Drift, History, Kept, Verification, VerifiedFiles};
pub use model::{
    Continuation, ConversationId, Ending, Event, EventKind, FileAction, FileChange, Header, Listing, Note, Prompt,
    Query, Reason, Record, Selector, Sender, Session, SessionKind, SessionSource, StoreKind, StoreReport, Task, Title,
    Tokens, ToolCall, ToolResult, ToolStatus, Transcript, Turn, TurnToolCall, Usage, Wanted,
};
pub use read::{Cursor, Events};
pub use records::RegistryRow;
pub use threadline_secrets as secrets;

/// What the audit and the launcher build on. The `threadline` crate does not export it, and it may change in any release.
pub mod plumbing {
    pub use crate::{
        catalog::StoreFiles,
        model::{Findings, Joined, LoggedPrompt, Outline, Responses, TranscriptFile, briefing_reference},
        read::{Input, TextFilter},
    };
}
