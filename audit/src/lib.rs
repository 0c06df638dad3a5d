//! What the agents ran, changed, leaked and spent, across any number of homes.
//!
//! An [`Audit`] reads the transcripts afresh each time it is asked. It keeps no index and starts no daemon.
//!
//! - Six streamed [`Table`]s: [`sessions`](Audit::sessions), [`prompts`](Audit::prompts),
//!   [`tool_calls`](Audit::tool_calls), [`files`](Audit::files), [`responses`](Audit::responses) and
//!   [`secrets`](Audit::secrets).
//! - [`usage`](Audit::usage) adds up tokens, and [`search`](Audit::search) finds text.
//! - Every answer has a [`Coverage`], which says what was read and what could not be.
//!
//! ```
//! use threadline_audit::{Audit, AuditOptions, Home};
//! use threadline_core::Stores;
//!
//! # let laptop = tempfile::tempdir()?;
//! let options = AuditOptions { since: Some("7d".parse()?), ..AuditOptions::default() };
//! let audit = Audit::new([Home::new("laptop", Stores::in_home(laptop.path())?)], &options)?;
//! let mut calls = audit.tool_calls();
//! for call in &mut calls {
//!     println!("{:?}", call?.command);
//! }
//! assert_eq!(calls.coverage().damaged_lines, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod coverage;
mod dedup;
mod order;
mod passages;
mod pipeline;
mod prefilter;
mod request;
mod rows;
mod search;
mod secrets;
mod sources;
mod table;
mod tables;
mod time_bound;
mod usage;

pub use audit::{Audit, AuditOptions, Home};
pub use coverage::Coverage;
pub use passages::Role;
pub use request::{AuditRequest, HomePaths};
pub use rows::{
    Cell, CellKind, Column, FileRow, PromptRow, PromptSource, Row, SecretRow, SessionRow, ToolCallRow, UsageRow,
};
pub use search::{Hit, SearchOptions, SearchResult};
pub use table::Table;
pub use time_bound::TimeBound;
pub use usage::{GroupBy, UsageGroup, UsageReport};
