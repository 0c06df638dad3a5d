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

mod brief;
mod chain;
mod claude;
mod codex;
mod digest;
mod drift;
mod ending;
mod event;
mod files;
mod history;
mod input;
mod join;
mod kept;
mod memory;
mod note;
mod reader;
mod responses;
mod rewinds;
mod session;
mod sink;
mod store;
mod studio;
mod tools;
mod transcript;
mod union;
mod verify;

pub use brief::{BriefOptions, Briefing};
pub use chain::briefing_reference;
pub use drift::Drift;
pub use ending::Ending;
pub use event::{
    Event, EventKind, FileAction, FileChange, Header, Prompt, Record, Sender, Title, Tokens, ToolCall, ToolResult,
    ToolStatus, Usage, Wanted,
};
pub use files::{LoggedPrompt, Outline, TranscriptFile};
pub use history::History;
pub use input::Input;
pub use join::Joined;
pub use kept::Kept;
pub use note::{Note, Task};
pub use reader::{Events, Findings};
pub use responses::Responses;
pub use session::{
    Continuation, ConversationId, Listing, Query, Selector, Session, SessionKind, SessionSource, StoreKind, StoreReport,
};
pub use studio::RegistryRow;
pub use threadline_secrets as secrets;
pub use transcript::{Transcript, Turn, TurnToolCall};
pub use verify::{Evidence, Verification};
