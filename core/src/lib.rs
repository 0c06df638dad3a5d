//! What every Threadline crate shares.
//!
//! - Shared types: [`Agent`], [`Stores`], [`Place`], [`Time`], and [`Finding`] and [`Error`] with their stable [`Code`].
//! - [`jsonl`]: bounded reading of files that other programs are writing and may have damaged.
//! - [`file`](mod@file), [`durable`] and [`Lock`]: opening files, replacing them atomically, and locking.
//!
//! Most programs want the `threadline` crate, which re-exports the shared types.
//!
//! ```
//! use threadline_core::{Code, Error};
//!
//! let error = Error::new(Code::Missing, "no conversation has that id");
//! assert_eq!(error.finding().code.as_str(), "missing");
//! ```

mod agent;
mod code;
pub mod durable;
pub mod file;
mod finding;
pub mod fork;
pub mod jsonl;
mod lock;
pub mod parallel;
mod place;
mod process;
mod progress;
mod repository;
mod stores;
pub mod text;
mod time;
pub mod windows_path;

pub use agent::Agent;
pub use code::{Code, Severity};
pub use finding::{Error, Finding, IoContext, Optional, Result};
pub use lock::{Lock, free_space};
pub use place::{Place, Places};
pub use process::{Namespace, Process};
pub use progress::Progress;
pub use repository::Repository;
pub use stores::{ChosenBy, Location, StoreOptions, Stores};
pub use time::Time;
