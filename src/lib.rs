//! Knows what Claude Code and Codex have done, and what state they are in.
//!
//! | Feature | Gives |
//! |---|---|
//! | `history` | [`History`]: listing, verification, events, transcripts, briefings and kept records |
//! | `context-file` | [`context_file`]: a host's files under `<cwd>/.sapiom/` |
//! | `readiness` | [`readiness`]: whether typing into an agent's terminal is safe |
//! | `audit` | [`audit`]: tables, token usage and search |
//! | `launch` | [`launch`]: plans, leases, attempts, the doctor and repair |
//! | `cli` (default) | All of the above, and the command |
//!
//! Everything is synchronous. What cannot be read is a [`Finding`] beside the result; an [`Error`] is for a
//! request that cannot be answered at all. Both carry a stable [`Code`].

#[cfg(feature = "bridge")]
#[doc(hidden)]
pub mod bridge;
#[cfg(feature = "cli")]
pub mod cli;

#[cfg(feature = "audit")]
pub use threadline_audit as audit;
#[cfg(feature = "context-file")]
pub use threadline_context_file as context_file;
pub use threadline_core::{
    Agent, ChosenBy, Code, Error, Finding, Location, Progress, Result, Severity, StoreOptions, Stores, Time,
};
#[cfg(feature = "history")]
pub use threadline_history::{
    BriefOptions, Briefing, Continuation, ConversationId, Cursor, Drift, Ending, Event, EventKind, Events, FileAction,
    FileChange, Header, History, Kept, Listing, Note, Prompt, Query, Reason, Record, RegistryRow, Selector, Sender,
    Session, SessionKind, SessionSource, StoreKind, StoreReport, Task, Title, Tokens, ToolCall, ToolResult, ToolStatus,
    Transcript, Turn, TurnToolCall, Usage, Verification, VerifiedFiles, Wanted, secrets,
};
#[cfg(feature = "launch")]
pub use threadline_launch as launch;
#[cfg(feature = "readiness")]
pub use threadline_readiness as readiness;

/// Runs the manual's Rust examples.
#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../docs/rust.md")]
struct Manual;
